// Package exit is the one list of exit codes, and the errors that carry them.
package exit

import (
	"context"
	"errors"
	"fmt"
)

// Code is a process exit status.
type Code int

// Scripts rely on these numbers; docs/events.md explains them.
const (
	OK          Code = 0
	Failure     Code = 1
	Usage       Code = 2
	Timeout     Code = 3
	NoBroker    Code = 4
	Crash       Code = 17
	Interrupted Code = 130
)

type codedError struct {
	error
	code Code
}

func (e codedError) Unwrap() error { return e.error }

// Errorf makes an error that ends the process with code. Its text is shown to
// the user as it is: give the cause, then what to type next.
func Errorf(code Code, format string, args ...any) error {
	return codedError{fmt.Errorf(format, args...), code}
}

// Silently ends the process with code and no further message.
func Silently(code Code) error { return codedError{errors.New(""), code} }

// CodeOf says how the process should end after err.
func CodeOf(err error) Code {
	var coded codedError
	switch {
	case err == nil:
		return OK
	case errors.As(err, &coded):
		return coded.code
	case errors.Is(err, context.Canceled):
		return Interrupted
	default:
		return Failure
	}
}
