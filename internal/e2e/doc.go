// Package e2e tests the built lab binary against real brokers. Tests behind
// the "full" build tag need more than Go, and fail when it is missing.
package e2e
