//go:build full

package e2e

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"acklab/internal/remote"
)

// Production is an operator's terminal on a stock Artemis, which it reaches by amqp://.
type Production struct {
	Lab
	Admin              remote.Endpoint // on the port that has every protocol
	STOMPOnly, TLSOnly string          // two more ports; the second has only AMQP
	CAFile             string
	Pages              bool
}

// NewProduction starts a broker for one test. edit changes its etc folder.
func NewProduction(t *testing.T, edit func(etc string)) Production {
	return startProduction(t, t.TempDir(), t.Cleanup, edit).For(t)
}

var sharedProduction struct {
	sync.Once
	Production
}

// OnProduction is a terminal on the one broker that tests share. They keep apart by Prefix.
func OnProduction(t *testing.T) Production {
	sharedProduction.Do(func() {
		sharedProduction.Production = startProduction(t, filepath.Dir(Binary), AtExit, func(string) {})
	})
	if sharedProduction.CAFile == "" {
		t.Fatal("the shared Artemis did not start")
	}
	return sharedProduction.For(t)
}

func startProduction(t *testing.T, dir string, atEnd func(func()), edit func(etc string)) Production {
	l := InNewHome(t, "artemis")
	p := Production{STOMPOnly: FreeAddress(t), TLSOnly: FreeAddress(t), CAFile: filepath.Join(dir, "ca.pem")}
	caFile, serverFile := newCertificates(t)
	Must(t, os.Rename(caFile, p.CAFile))
	Must(t, os.Rename(serverFile, filepath.Join(dir, "server.pem")))
	p.Admin = startStock(l, dir, atEnd, func(etc string) {
		Rewrite(t, filepath.Join(etc, "broker.xml"), `\?protocols=STOMP</acceptor>`,
			`?supportAdvisory=false;suppressInternalManagementObjects=false</acceptor>
			<acceptor name="stomp-only">tcp://`+p.STOMPOnly+`?protocols=STOMP</acceptor>
			<acceptor name="amqps">tcp://`+p.TLSOnly+`?protocols=AMQP;sslEnabled=true;keyStoreType=PEM;keyStorePath=`+
				filepath.Join(dir, "server.pem")+`</acceptor>`)
		edit(etc)
	})
	for _, host := range []string{p.STOMPOnly, p.TLSOnly} {
		l.Eventually(host+" open", func() bool {
			conn, err := net.Dial("tcp", host)
			return err == nil && conn.Close() == nil
		})
	}
	return p
}

// For is a new terminal on the same broker, with a home, a working folder and a Prefix of its own.
func (p Production) For(t *testing.T) Production {
	p.Lab = InNewHome(t, "artemis")
	p.Prefix, p.Dir = fmt.Sprint("app", prefixes.Add(1)), t.TempDir()
	return p.Over("amqp", p.Admin.Host)
}

// Over is the terminal with another address for the broker.
func (p Production) Over(scheme, host string) Production {
	return p.at(scheme, host, url.UserPassword(p.Admin.User, p.Admin.Password))
}

// As is the terminal with another login.
func (p Production) As(user, password string) Production {
	return p.at("amqp", p.Admin.Host, url.UserPassword(user, password))
}

func (p Production) at(scheme, host string, login *url.Userinfo) Production {
	p.Lab = p.With("LAB_BROKER=" + (&url.URL{Scheme: scheme, Host: host, User: login}).String())
	return p
}
