//go:build full

package e2e

var Engines = []string{"builtin", "artemis"}
