//go:build full

package e2e

var engines = []string{"builtin", "artemis"}
