package cli

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"acklab/internal/home"
	"acklab/internal/host/engine"
	"acklab/internal/messaging"
	"acklab/internal/remote"
	"acklab/internal/shop/order"
)

// settings are the flags that every command takes. Each falls back on a variable,
// read late so that --help never shows a password as a default.
type settings struct {
	namespaceFlag, prefixFlag, brokerFlag, caFileFlag, courseFlag string
	given                                                         func(flag string) bool
}

func (s *settings) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&s.namespaceFlag, "namespace", "", "the experiment's `name` (LAB_NAMESPACE, else default)")
	flags.StringVar(&s.prefixFlag, "prefix", "", "your `name` on a shared broker (LAB_PREFIX)")
	flags.StringVar(&s.brokerFlag, "broker", "", "`URL` of a broker other than your own (LAB_BROKER)")
	flags.StringVar(&s.caFileFlag, "ca-file", "",
		"PEM `file` of the authority that vouches for a stomp+ssl:// broker (LAB_CA_FILE)")
	flags.StringVar(&s.courseFlag, "course", "", "the `folder` of a course other than the lab's own (LAB_COURSE)")
	s.given = flags.Changed
}

// setting is a flag's value when it was given, even empty, else its variable's.
func (s *settings) setting(flag, value, variable, fallback string) string {
	if s.given(flag) {
		return value
	}
	return cmp.Or(os.Getenv(variable), fallback)
}

func (s *settings) prefix() string { return s.setting("prefix", s.prefixFlag, "LAB_PREFIX", "") }

func (s *settings) brokerURL() string { return s.setting("broker", s.brokerFlag, "LAB_BROKER", "") }

func (s *settings) caFile() string { return s.setting("ca-file", s.caFileFlag, "LAB_CA_FILE", "") }

func (s *settings) namespace() (order.Namespace, error) {
	return order.NewNamespace(s.prefix(), s.setting("namespace", s.namespaceFlag, "LAB_NAMESPACE", "default"))
}

// ownPrefix is the checked prefix, for commands that act on no one namespace.
func (s *settings) ownPrefix() (string, error) {
	namespace, err := order.NewNamespace(s.prefix(), "default")
	return namespace.Prefix(), err
}

func (s *settings) endpoint() (remote.Endpoint, error) {
	endpoint, err := s.address()
	// A LAB_CA_FILE left in the terminal must not bar the way back to one's own broker.
	if err == nil && s.caFile() != "" && (s.given("ca-file") || s.brokerURL() != "") {
		endpoint, err = trustCAFile(endpoint, s.caFile())
	}
	for variable, into := range map[string]*time.Duration{
		"LAB_PATIENCE": &endpoint.ReplyTimeout, "LAB_HEARTBEAT": &endpoint.HeartBeat,
	} {
		if text := os.Getenv(variable); text != "" && err == nil {
			if (*millis)(into).Set(text) != nil || *into < 100*time.Millisecond {
				err = usagef("%s=%q is not a time of at least 100 ms. Write it as 10000 or 10s, or unset it.", variable, text)
			}
		}
	}
	return endpoint, err
}

func (s *settings) address() (remote.Endpoint, error) {
	if url := s.brokerURL(); url != "" {
		endpoint, err := parseBrokerURL(url)
		endpoint.Guest = !isOwnLogin(endpoint)
		return endpoint, err
	}
	h, err := home.Locate()
	if err != nil {
		return remote.Endpoint{}, err
	}
	// A home that never ran a broker may use one that somebody else runs on the customary port.
	if record, err := h.Broker(); err == nil && record.Password == "" && record.Port != 0 {
		return record.Endpoint(), nil
	}
	return engine.Endpoint(h)
}

// isOwnLogin recognises this home's broker under any address, by the password that it generated.
func isOwnLogin(endpoint remote.Endpoint) bool {
	h, err := home.Locate()
	if err != nil {
		return false
	}
	record, _ := h.Broker() // A home that is broken has no broker.
	return record.Password != "" && record.Password == endpoint.Password
}

func (s *settings) connect(ctx context.Context) (messaging.Broker, error) {
	endpoint, err := s.endpoint()
	if err != nil {
		return nil, err
	}
	return order.Connect(ctx, endpoint)
}
