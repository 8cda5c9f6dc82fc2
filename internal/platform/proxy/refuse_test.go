package proxy

import (
	"io"
	"net"
	"testing"
)

func TestRefuseTurnsClientsAwayAndThenLeadsToTheNewServer(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	go func() {
		if client, err := server.Accept(); err == nil {
			_, _ = io.WriteString(client, "hello")
			_ = client.Close()
		}
	}()
	p, err := Open("", func() Filter { return func(Direction, []byte) Verdict { return Pass } })
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()

	if err := p.Refuse(func() (string, error) {
		if client, err := net.Dial("tcp", p.Address()); err == nil {
			_ = client.Close()
			t.Error("a client was accepted")
		}
		return server.Addr().String(), nil
	}); err != nil {
		t.Fatal(err)
	}
	client, err := net.Dial("tcp", p.Address())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if said, err := io.ReadAll(client); string(said) != "hello" || p.Accepted() != 1 {
		t.Errorf("got %q, %v, after %d connections", said, err, p.Accepted())
	}
}
