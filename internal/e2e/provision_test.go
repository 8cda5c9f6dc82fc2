package e2e

import (
	"testing"

	"acklab/internal/platform/exit"
)

func TestProvisionMakesAndRemovesAClass(t *testing.T) {
	eachEngine(t, func(l lab) {
		me, other := l.prefix, l.prefix+"-b"
		l.run("provision --roster", writeTemp(l.T, "class.txt", me+"\nBo Li\n")).refuses(exit.Usage, "class.txt:2", "Bo Li")
		l.ok("namespaces").says("no namespace yet")

		class := writeTemp(l.T, "class.txt", "\ufeff"+me+"\r\n\r\n"+other+"\r\n"+me+"\r\n")
		l.run("provision --roster", class).is(exit.OK, "PROVISIONED prefix="+me+" namespaces=5 queues=20 created=20",
			"PROVISIONED prefix="+other, "PROVISION students=2 queues=40 created=40").says("more than once")
		l.ok("s05 produce --namespace hello")
		l.ok("provision "+me, "PROVISIONED created=0", "PROVISION created=0")

		l.run("provision --remove --roster", class).is(exit.Failure).says("still holds 1", "--force")
		l.ok("provision --remove --station dead-letters "+me, "UNPROVISIONED namespaces=4 messages=0", "UNPROVISION")
		l.run("provision --remove --force --roster", class).is(exit.OK, "UNPROVISIONED namespaces=1 messages=1",
			"UNPROVISIONED namespaces=5 messages=0", "UNPROVISION students=2 namespaces=6 messages=1")
		l.with("LAB_PREFIX=" + other).ok("namespaces").says("no namespace yet")
	})
}

func TestACAFileThatCannotServe(t *testing.T) {
	t.Parallel()
	l, notPEM := onShared(t, "builtin"), writeTemp(t, "ca.der", "0\x82\x03")
	plain, secure := l.endpoint(), l.endpoint()
	secure.TLS = true
	l.run("namespaces --broker", secure.String(), "--ca-file", notPEM+".gone").refuses(exit.Usage, "cannot be read")
	l.with("LAB_CA_FILE="+notPEM).run("namespaces --broker", secure.String()).refuses(exit.Usage, "no PEM certificate")
	l.run("namespaces --broker", plain.String(), "--ca-file", notPEM).refuses(exit.Usage, "stomp+ssl://")
	l.with("LAB_CA_FILE=" + notPEM).ok("namespaces") // The variable is not meant for one's own broker.
}
