package rabbitmq

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"acklab/internal/platform/exit"
	"acklab/internal/remote"
)

// management is the HTTP API. It is asked for definitions only: its counts are up to five seconds old.
type management struct {
	base           string
	user, password string
	client         *http.Client
}

func newManagement(broker remote.Endpoint, given string) (*management, error) {
	host, _, _ := net.SplitHostPort(broker.Host)
	base := &url.URL{Scheme: "http", Host: net.JoinHostPort(host, "15672")}
	if broker.TLS { // The password must not go in clear beside an encrypted broker.
		base = &url.URL{Scheme: "https", Host: net.JoinHostPort(host, "15671")}
	}
	if given != "" {
		var err error
		base, err = url.Parse(given)
		if err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Host == "" || base.User != nil {
			return nil, exit.Errorf(exit.Usage,
				"--management-url needs a URL such as http://localhost:15672, with no login: that of --broker is used.")
		}
	}
	return &management{
		base: strings.TrimSuffix(strings.TrimRight(base.String(), "/"), "/api"),
		user: broker.User, password: broker.Password,
		client: &http.Client{
			Timeout: patience,
			Transport: &http.Transport{
				TLSClientConfig:   &tls.Config{RootCAs: broker.Roots, MinVersion: tls.VersionTLS12},
				DisableKeepAlives: true, // The server closes an idle connection, even as a request sets out on it.
			},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

func pathOf(names ...string) (path string) {
	for _, name := range names {
		path += "/" + url.PathEscape(name)
	}
	return path
}

// call sends request as JSON, and reads the answer into answer. Either may be nil.
func (m *management) call(ctx context.Context, method, path string, request, answer any) error {
	var body bytes.Buffer
	if request != nil {
		if err := json.NewEncoder(&body).Encode(request); err != nil {
			return err
		}
	}
	asked, err := http.NewRequestWithContext(ctx, method, m.base+"/api"+path, &body)
	if err != nil {
		return err
	}
	asked.SetBasicAuth(m.user, m.password)
	asked.Header.Set("Content-Type", "application/json")
	response, err := m.client.Do(asked)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return m.absent(err)
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden:
		return exit.Errorf(exit.NoBroker, "RabbitMQ's management API at %s refused the user %q. Check the login in "+
			"--broker; to make a virtual host, it needs the administrator tag.", m.base, m.user)
	case response.StatusCode >= http.StatusMultipleChoices:
		said, _ := io.ReadAll(io.LimitReader(response.Body, 200))
		return exit.Errorf(exit.NoBroker, "%s answered %s %s with %s: %q. Is it RabbitMQ's management API?",
			m.base, method, asked.URL.Path, response.Status, said)
	case answer == nil:
		return nil
	}
	if err := json.NewDecoder(response.Body).Decode(answer); err != nil {
		return m.absent(fmt.Errorf("its answer is no JSON: %w", err))
	}
	return nil
}

func (m *management) absent(cause error) error {
	return exit.Errorf(exit.NoBroker, "RabbitMQ's management API does not answer at %s (%w). "+
		"Run `rabbitmq-plugins enable rabbitmq_management` there, or say where it is with --management-url.", m.base, cause)
}

func (m *management) checkLogin(ctx context.Context) error {
	return m.call(ctx, http.MethodGet, "/whoami", nil, &struct{}{})
}

func (m *management) removeVirtualHost(ctx context.Context, name string) error {
	return m.call(ctx, http.MethodDelete, pathOf("vhosts", name), nil, nil)
}
