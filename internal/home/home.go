// Package home is the lab home: the folder with a user's broker data, login, evidence and ledgers.
package home

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"acklab/internal/platform/outfile"
	"acklab/internal/platform/proc"
	"acklab/internal/remote"
)

// Home is the folder's absolute path.
type Home string

// Locate returns LAB_HOME, else the per-user folder. It creates nothing.
func Locate() (Home, error) {
	dir := os.Getenv("LAB_HOME")
	if dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", errors.New("You have no home folder. Set LAB_HOME to a folder for the lab's data.")
		}
		dir = filepath.Join(user, ".acklab")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// Cache is the folder for downloads and builds, which every lab home shares: LAB_CACHE, else one in the user's cache.
func Cache() (string, error) {
	if dir := os.Getenv("LAB_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	base, err := os.UserCacheDir()
	return filepath.Join(base, "acklab"), err
}

// Path names something inside the home.
func (h Home) Path(parts ...string) string {
	return filepath.Join(append([]string{string(h)}, parts...)...)
}

// Namespaces is the folder that holds one folder for each namespace.
func (h Home) Namespaces() string { return h.Path("namespaces") }

// namespaceDirPrefix keeps names such as "con" legal on Windows.
const namespaceDirPrefix = "ns-"

// NamespaceDir holds a namespace's evidence and ledger.
func (h Home) NamespaceDir(namespace string) string {
	return filepath.Join(h.Namespaces(), namespaceDirPrefix+namespace)
}

// NamespaceNames lists the names for which a NamespaceDir exists. It does not check that they are valid.
func (h Home) NamespaceNames() ([]string, error) {
	entries, err := os.ReadDir(h.Namespaces())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("The lab home cannot be read (%w). Check LAB_HOME, and that folder's permissions.", err)
	}
	var names []string
	for _, entry := range entries {
		if name, ours := strings.CutPrefix(entry.Name(), namespaceDirPrefix); ours && entry.IsDir() {
			names = append(names, name)
		}
	}
	return names, nil
}

// BrokerLog holds the events of the home's broker, as JSON Lines.
func (h Home) BrokerLog() string { return h.Path("broker-events.jsonl") }

// Trace is the folder with what the home's broker did for other clients.
func (h Home) Trace() string { return h.Path("trace") }

// MakeDir creates a private folder, explaining a failure in terms of LAB_HOME.
func MakeDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("The lab home cannot be written (%w). Set LAB_HOME to a folder that you may write to.", err)
	}
	return nil
}

// Broker is the record of the broker that this home runs, or ran last.
type Broker struct {
	Engine   string `json:"engine"`
	Port     int    `json:"port"`
	AnyPort  bool   `json:"anyPort,omitempty"` // Port was picked freely, and may be picked again
	User     string `json:"user"`
	Password string `json:"password"`
	Control  int    `json:"control,omitempty"`  // the port on which the `broker start` process takes stop and status
	PID      int    `json:"pid,omitempty"`      // of that process
	Starting bool   `json:"starting,omitempty"` // Port is still the last run's
}

// Endpoint is where the recorded broker listens.
func (b Broker) Endpoint() remote.Endpoint { return remote.Loopback(b.Port, b.User, b.Password) }

func (h Home) recordPath() string { return h.Path("broker.json") }

// Broker reads the record. A home that never ran one has the default port and no login.
func (h Home) Broker() (Broker, error) {
	record := Broker{Port: remote.DefaultPort}
	data, err := proc.ReadFile(h.recordPath())
	if errors.Is(err, fs.ErrNotExist) {
		return record, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err != nil {
		return record, fmt.Errorf(
			"%s cannot be read (%w). Check LAB_HOME, or delete that file: it holds only a port and a login.",
			h.recordPath(), err)
	}
	return record, nil
}

// SaveBroker replaces the record in one step.
func (h Home) SaveBroker(record Broker) error {
	if err := MakeDir(string(h)); err != nil {
		return err
	}
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return outfile.Replace(h.recordPath(), data, 0o600)
}
