package remote

import (
	"errors"
	"net"
	"os"
	"testing"

	"acklab/internal/platform/proc"
)

func TestEachNetworkFailureHasItsOwnKind(t *testing.T) {
	for kind, cause := range map[error]error{
		ErrLookup:      &net.DNSError{Err: "no such host"},
		ErrDialTimeout: os.ErrDeadlineExceeded,
		ErrNoListener:  os.NewSyscallError("connect", proc.ErrConnectionRefused),
		ErrUnreachable: os.ErrPermission,
	} {
		if err := networkFailure(&net.OpError{Op: "dial", Err: cause}); !errors.Is(err, kind) {
			t.Errorf("%v gave %v", cause, err)
		}
	}
}
