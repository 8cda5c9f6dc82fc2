// Package e2e is what the end-to-end tests share: a built lab, its terminals and brokers, and checks on what it prints.
// The tests are in the folders below, one for each tool.
package e2e
