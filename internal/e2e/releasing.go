//go:build !release

package e2e

const releasing = false
