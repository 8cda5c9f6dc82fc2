package course_test

import (
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestProvisionMakesAndRemovesAClass(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		me, other := l.Prefix, l.Prefix+"-b"
		l.Exec("provision --roster", e2e.WriteTemp(l.T, "class.txt", me+"\nBo Li\n")).
			Refuses(exit.Usage, "class.txt:2", "Bo Li")
		l.OK("namespaces").Says("no namespace yet")

		class := e2e.WriteTemp(l.T, "class.txt", "\ufeff"+me+"\r\n\r\n"+other+"\r\n"+me+"\r\n")
		l.Exec("provision --roster", class).Is(exit.OK, "PROVISIONED prefix="+me+" namespaces=5 queues=20 created=20",
			"PROVISIONED prefix="+other, "PROVISION students=2 queues=40 created=40").Says("more than once")
		l.OK("s05 produce --namespace hello")
		l.OK("provision "+me, "PROVISIONED created=0", "PROVISION created=0")

		l.Exec("provision --remove --roster", class).Is(exit.Failure).Says("still holds 1", "--force")
		l.OK("provision --remove --station dead-letters "+me, "UNPROVISIONED namespaces=4 messages=0", "UNPROVISION")
		l.Exec("provision --remove --force --roster", class).Is(exit.OK, "UNPROVISIONED namespaces=1 messages=1",
			"UNPROVISIONED namespaces=5 messages=0", "UNPROVISION students=2 namespaces=6 messages=1")
		l.With("LAB_PREFIX=" + other).OK("namespaces").Says("no namespace yet")
	})
}

func TestACAFileThatCannotServe(t *testing.T) {
	t.Parallel()
	l, notPEM := e2e.OnShared(t, "builtin"), e2e.WriteTemp(t, "ca.der", "0\x82\x03")
	plain, secure := l.Endpoint(), l.Endpoint()
	secure.TLS = true
	l.Exec("namespaces --broker", secure.String(), "--ca-file", notPEM+".gone").Refuses(exit.Usage, "cannot be read")
	l.With("LAB_CA_FILE="+notPEM).Exec("namespaces --broker", secure.String()).Refuses(exit.Usage, "no PEM certificate")
	l.Exec("namespaces --broker", plain.String(), "--ca-file", notPEM).Refuses(exit.Usage, "stomp+ssl://")
	l.With("LAB_CA_FILE=" + notPEM).OK("namespaces") // The variable is not meant for one's own broker.
}
