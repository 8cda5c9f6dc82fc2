//go:build full

package e2e

func (o Outcome) EndsOn(pattern string) bool {
	return o.Matches(o.Events[len(o.Events)-1], pattern)
}
