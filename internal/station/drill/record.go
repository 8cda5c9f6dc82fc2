package drill

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"acklab/internal/home"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
	"acklab/internal/shop/order"
)

// recordFormat is the version of drill.json; docs/formats.md describes it.
const recordFormat = 1

// Drill is a staged incident, as the lab home keeps it. Its file is empty until every letter is in the DLQ.
type Drill struct {
	Format  int      `json:"format"`
	Seed    int      `json:"seed"`
	Letters []letter `json:"letters"`
}

func recordPath(h home.Home, namespace order.Namespace) string {
	return filepath.Join(h.NamespaceDir(string(namespace)), "drill.json")
}

func startAgain(namespace order.Namespace) string {
	return fmt.Sprintf("To begin again, run `lab clear --force --namespace %s`, then `lab drill start --namespace %[1]s`.",
		namespace.Name())
}

// claim makes the empty file, which only one of two starts can.
func claim(h home.Home, namespace order.Namespace) error {
	if err := home.MakeDir(h.NamespaceDir(string(namespace))); err != nil {
		return err
	}
	file, err := os.OpenFile(recordPath(h, namespace), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return inUse(namespace, "a drill")
	} else if err != nil {
		return cannotSave(err)
	}
	return file.Close()
}

func inUse(namespace order.Namespace, what string) error {
	return fmt.Errorf("The namespace %s already has %s, so nothing was started. Give another --namespace, "+
		"or throw that away first: lab clear --force --namespace %[1]s", namespace.Name(), what)
}

func cannotSave(err error) error {
	return fmt.Errorf("The drill cannot be saved (%w). Check LAB_HOME and its disk.", err)
}

func (d Drill) save(h home.Home, namespace order.Namespace) error {
	path := recordPath(h, namespace)
	data, err := json.Marshal(d)
	if err == nil {
		err = os.WriteFile(path+".new", data, 0o600)
	}
	if err == nil {
		err = proc.Rename(path+".new", path)
	}
	if err != nil {
		return cannotSave(err)
	}
	return nil
}

// Load reads the namespace's drill. It creates nothing.
func Load(h home.Home, namespace order.Namespace) (d Drill, err error) {
	path := recordPath(h, namespace)
	data, err := proc.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return d, exit.Errorf(exit.Usage, "The namespace %s has no drill. Check --namespace against `lab namespaces`, "+
			"or run `lab drill start --namespace %[1]s`.", namespace.Name())
	case err == nil && len(data) == 0:
		return d, fmt.Errorf("The drill in %s is still starting, or its start was cut short. %s",
			namespace.Name(), startAgain(namespace))
	case err == nil:
		err = json.Unmarshal(data, &d)
	}
	if d.Format > recordFormat {
		return d, fmt.Errorf("%s is in format %d, and this lab reads up to %d. Use the newer lab that wrote it.",
			path, d.Format, recordFormat)
	}
	if err == nil && len(d.Letters) == 0 {
		err = errors.New("it lists no letters")
	}
	if err != nil {
		return d, fmt.Errorf("%s cannot be read (%w). %s", path, err, startAgain(namespace))
	}
	return d, nil
}
