//go:build full

package e2e

const (
	JavaWorker       = "src/main/java/shop/Worker.java"
	SpringListener   = "src/main/java/shop/OrderListener.java"
	SpringProperties = "src/main/resources/application.properties"
)

// HasOnlyFailure skips the events of a watched trial.
func (o Outcome) HasOnlyFailure(fields string) {
	o.Lab.Helper()
	if failures := o.Named("FAIL"); len(failures) != 1 || !o.Matches(failures[0], "FAIL "+fields) {
		o.Lab.Fatalf("want one FAIL %s:\n%s", fields, o)
	}
}
