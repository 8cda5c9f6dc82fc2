package stomp

// Version is a release of the STOMP specification.
type Version string

// The versions.
const (
	V10 Version = "1.0"
	V11 Version = "1.1"
	V12 Version = "1.2"
)
