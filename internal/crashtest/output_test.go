package crashtest

import "testing"

func TestTheFirstErrorIsShownAndNotItsStack(t *testing.T) {
	about := &Order{ID: "a-1", Name: "order-1"}
	for printed, want := range map[string]string{
		"starting\nready\n": "",
		"12:00 INFO 7 --- [main] a-1 has failed 0 times\n12:01 WARN 7 --- [main] Listener failed\n": "" +
			"12:01 WARN 7 --- [main] Listener failed",
		`{"level":"info","id":"a-1","error":null}` + "\nlevel=debug error=nil\ninfo: no error\n": "",
		"ERROR no INFO for a-1\n": "ERROR no INFO for a-1",
		"Traceback (most recent call last):\n  File \"w.py\"\n    raise Error\nKeyError: 'sum'\nready\n": "KeyError: 'sum'",
		"ERROR for a-2\nERROR for a-1\njava.lang.IllegalStateException: no\n\tat A.b\nCaused by: Closed\n\tat C.d\nok\n": "" +
			"ERROR for a-1\njava.lang.IllegalStateException: no\nCaused by: Closed",
	} {
		var o output
		_, _ = o.Write([]byte("ERROR of an earlier wave\n"))
		o.mark()
		_, _ = o.Write([]byte(printed))
		if got := o.firstError(about); got != want {
			t.Errorf("%q: %q", printed, got)
		}
	}
}
