//go:build full

package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"acklab/internal/driver/rabbitmq"
)

// RabbitMQ is the engine's name.
const RabbitMQ = "rabbitmq"

// Rabbit is a running RabbitMQ with its stock settings, as a CI service is. The package's tests share it.
type Rabbit struct {
	rabbitmq.Running
	t *testing.T
}

var sharedRabbit = sync.OnceValues(func() (*rabbitmq.Running, error) {
	dir, err := os.MkdirTemp("", "acklab-rabbit-")
	if err != nil {
		return nil, err
	}
	server, err := rabbitmq.NewServer(dir)
	if err != nil {
		return nil, err
	}
	AtExit(func() {
		server.Kill()
		_ = os.RemoveAll(dir)
	})
	return server.Start(context.Background())
})

// OnRabbit starts the rabbitmq-server of the PATH, unless that has been done.
func OnRabbit(t *testing.T) Rabbit {
	t.Helper()
	running, err := sharedRabbit()
	Must(t, err)
	return Rabbit{*running, t}
}

// Flags point a check at it.
func (r Rabbit) Flags() []string {
	return []string{"--broker", r.Endpoint.URLWithLogin(), "--management-url", r.ManagementURL}
}

func (r Rabbit) request(method, path, body string) *http.Response {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.ManagementURL+"/api"+path, strings.NewReader(body))
	Must(r.t, err)
	request.SetBasicAuth(r.Endpoint.User, r.Endpoint.Password)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	Must(r.t, err)
	return response
}

// Has reports whether the HTTP API shows something at a path.
func (r Rabbit) Has(path string) bool {
	response := r.request(http.MethodGet, path, "")
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// Manage calls the HTTP API, and reads its answer into answer unless that is nil.
func (r Rabbit) Manage(method, path, body string, answer any) {
	r.t.Helper()
	response := r.request(method, path, body)
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		r.t.Fatalf("%s %s: %s", method, path, response.Status)
	}
	if answer != nil {
		Must(r.t, json.NewDecoder(response.Body).Decode(answer))
	}
}

// IsBefore4 tells the two lines of releases apart.
func (r Rabbit) IsBefore4() bool {
	var overview struct {
		Version string `json:"rabbitmq_version"`
	}
	r.Manage(http.MethodGet, "/overview", "", &overview)
	return strings.HasPrefix(overview.Version, "3.")
}
