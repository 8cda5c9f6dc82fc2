package stomp

import (
	"net"
	"os"
	"strings"
	"testing"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
)

func TestEachFailureToConnectHasItsOwnWords(t *testing.T) {
	for phrase, cause := range map[string]error{
		"cannot be looked up": &net.DNSError{Err: "no such host"},
		"timed out":           os.ErrDeadlineExceeded,
		"nothing listens":     os.NewSyscallError("connect", proc.ErrConnectionRefused),
		"cannot be reached":   os.ErrPermission,
	} {
		err := explainDial(Loopback(1, "", ""), &net.OpError{Op: "dial", Err: cause})
		if !strings.Contains(err.Error(), phrase) || exit.CodeOf(err) != exit.NoBroker {
			t.Errorf("%v gave %v", cause, err)
		}
	}
}
