package remote

import (
	"cmp"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// DefaultPort is STOMP's customary port.
const DefaultPort = 61613

// scheme is how a URL names a protocol.
type scheme struct {
	amqp, tls bool
	port      int
}

var schemes = map[string]scheme{
	"stomp": {false, false, DefaultPort}, "stomp+ssl": {false, true, DefaultPort},
	"amqp": {true, false, 5672}, "amqps": {true, true, 5671},
}

// DefaultReplyTimeout applies to an Endpoint that sets none.
const DefaultReplyTimeout = 10 * time.Second

// Why ParseURL failed.
var (
	ErrURL     = errors.New("not a stomp://, stomp+ssl://, amqp:// or amqps:// URL")
	ErrURLPort = errors.New("the URL's port is not from 1 to 65535")
)

// Endpoint says where a broker is and how to talk to it.
type Endpoint struct {
	Host           string // host:port
	User, Password string
	TLS            bool
	AMQP           bool           // the port may speak nothing else
	AnyMessage     bool           // the client works with whatever others sent, and so prefers AMQP
	Roots          *x509.CertPool // nil trusts the system's authorities
	ReplyTimeout   time.Duration  // bounds each wait for an answer; DefaultReplyTimeout when zero
	HeartBeat      time.Duration  // 10 s when zero
	Guest          bool           // the broker is not this lab home's, so its owner cannot read this home's logs
}

// Loopback is a broker on this machine.
func Loopback(port int, user, password string) Endpoint {
	return Endpoint{Host: net.JoinHostPort("127.0.0.1", strconv.Itoa(port)), User: user, Password: password}
}

// ParseURL reads stomp://user:password@host:port. Its errors never repeat the
// text, which may hold a password.
func ParseURL(text string) (Endpoint, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return Endpoint{}, ErrURL
	}
	protocol, known := schemes[u.Scheme]
	if !known {
		return Endpoint{}, ErrURL
	}
	port := cmp.Or(u.Port(), strconv.Itoa(protocol.port))
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return Endpoint{}, ErrURLPort
	}
	password, _ := u.User.Password()
	return Endpoint{
		Host: net.JoinHostPort(u.Hostname(), port),
		User: u.User.Username(), Password: password,
		TLS: protocol.tls, AMQP: protocol.amqp,
	}, nil
}

// String is the URL without the login: the only form fit for output and logs.
func (e Endpoint) String() string { return e.url().String() }

var passwordPattern = regexp.MustCompile(`(://[^\s:/@]*:)\S*@`)

// HidePasswords masks the password of each URL in a text, but for the word that stands for one in advice.
func HidePasswords(text string) string {
	return passwordPattern.ReplaceAllStringFunc(text, func(login string) string {
		if login == "://user:password@" || strings.HasSuffix(login, "}@") { // or for a variable
			return login
		}
		return passwordPattern.ReplaceAllString(login, "$1***@")
	})
}

// URLWithLogin is the URL that another STOMP client needs.
func (e Endpoint) URLWithLogin() string {
	u := e.url()
	if e.User != "" {
		u.User = url.UserPassword(e.User, e.Password)
	}
	return u.String()
}

func (e Endpoint) url() *url.URL { return &url.URL{Scheme: e.Scheme(e.TLS), Host: e.Host} }

// Scheme names the endpoint's protocol, with TLS or without.
func (e Endpoint) Scheme(tls bool) (name string) {
	for candidate, protocol := range schemes {
		if protocol.amqp == e.AMQP && protocol.tls == tls {
			name = candidate
		}
	}
	return name
}

// Patience bounds each wait for an answer.
func (e Endpoint) Patience() time.Duration { return cmp.Or(e.ReplyTimeout, DefaultReplyTimeout) }
