package artemis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"acklab/internal/amqp"
	"acklab/internal/broker/policy"
	"acklab/internal/messaging"
	"acklab/internal/remote"
)

// ServerName is what Artemis calls itself over STOMP, before its version.
const ServerName = "ActiveMQ-Artemis"

// ConnectOverAMQP speaks to Artemis on a port that may have no STOMP.
func ConnectOverAMQP(ctx context.Context, endpoint remote.Endpoint, naming policy.Naming) (messaging.Broker, error) {
	conn, err := amqp.Dial(ctx, endpoint)
	if err != nil {
		return nil, remote.Explain(endpoint, err)
	}
	product := amqp.Text(conn.Peer.Get("product"))
	if !strings.Contains(strings.ToLower(product), "artemis") {
		conn.Close()
		return nil, fmt.Errorf("The broker at %s is %q, which lab does not know. "+
			"Use ActiveMQ Artemis, or run `lab broker start`.", endpoint, cmp.Or(product, "unnamed"))
	}
	a, err := newDialect(endpoint, ServerName+"/"+amqp.Text(conn.Peer.Get("version")), naming)
	if err != nil {
		conn.Close()
		return nil, err
	}
	a.amqp, conn.ReplyTimeout = conn, a.endpoint.ReplyTimeout
	return &amqpConsumer{dialect: a, held: map[*messaging.Delivery]amqpHold{}}, nil
}

var errNoAMQP = errors.New("this port does not speak AMQP")

// overAMQP returns the AMQP connection, which is opened beside a STOMP one on first use, or else errNoAMQP.
func (a *dialect) overAMQP(ctx context.Context) (*amqp.Conn, error) {
	if a.lacksAMQP {
		return nil, errNoAMQP
	}
	if a.amqp != nil {
		return a.amqp, nil
	}
	samePort := a.endpoint
	samePort.AMQP, samePort.ReplyTimeout = true, a.patience // An answer may never come.
	conn, err := amqp.Probe(ctx, samePort)
	if errors.Is(err, remote.ErrProtocol) {
		a.lacksAMQP = true
		if !a.saysItHasAMQP(ctx) { // A proxy before a slow broker may have ended the probe.
			return nil, errNoAMQP
		}
		a.lacksAMQP = false
		conn, err = amqp.Dial(ctx, samePort)
	}
	if err != nil {
		return nil, remote.Explain(samePort, err)
	}
	a.amqp, conn.ReplyTimeout = conn, a.endpoint.ReplyTimeout
	return conn, nil
}

type acceptor struct{ Params map[string]jsonText }

func (c acceptor) speaks(protocol string) bool {
	protocols := string(c.Params["protocols"])
	return c.Params["port"] != "" && (protocols == "" || strings.Contains(protocols, protocol))
}

// acceptors is empty for a login that may not ask.
func (a *dialect) acceptors(ctx context.Context) (all []acceptor) {
	_ = a.manage(ctx, operation("broker", "getAcceptorsAsJSON").intoEmbedded(&all))
	return all
}

// saysItHasAMQP is true if every acceptor that we could have come by has it.
func (a *dialect) saysItHasAMQP(ctx context.Context) bool {
	ours := slices.DeleteFunc(a.acceptors(ctx), func(c acceptor) bool { return !c.speaks("STOMP") })
	return len(ours) > 0 && !slices.ContainsFunc(ours, func(c acceptor) bool { return !c.speaks("AMQP") })
}

// amqpAdvice names an acceptor of the broker that speaks AMQP.
func (a *dialect) amqpAdvice(ctx context.Context) string {
	host, _, _ := net.SplitHostPort(a.endpoint.Host)
	var best *remote.Endpoint
	for _, c := range a.acceptors(ctx) {
		if c.speaks("AMQP") && (best == nil || best.TLS != a.endpoint.TLS) {
			address := net.JoinHostPort(host, string(c.Params["port"]))
			best = &remote.Endpoint{Host: address, AMQP: true, TLS: c.Params["sslEnabled"] == "true"}
		}
	}
	if best == nil {
		return "add AMQP to the protocols of this acceptor, or give --broker the amqp:// URL of another"
	}
	withLogin := url.URL{Scheme: best.Scheme(best.TLS), User: url.UserPassword("user", "password"), Host: best.Host}
	return "use --broker " + withLogin.String()
}

// sender keeps one link for each address.
func (a *dialect) sender(ctx context.Context, to route) (*amqp.Sender, error) {
	if sender := a.senders[to]; sender != nil {
		return sender, nil
	}
	conn, err := a.overAMQP(ctx)
	if err != nil {
		return nil, err
	}
	sender, err := conn.NewSender(ctx, to.destination, to.capability())
	if err == nil {
		a.senders[to] = sender
	}
	return sender, err
}
