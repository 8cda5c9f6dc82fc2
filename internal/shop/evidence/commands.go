package evidence

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/shop/order"
)

// EachLog visits the namespace's logs in the order in which their commands began. Each starts with its LOG line.
// It passes over those longer than limit bytes.
func EachLog(h home.Home, namespace order.Namespace, limit int64, visit func(name string, events []event.Event)) error {
	dir := logDir(h, namespace)
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err != nil || info.Size() > limit || filepath.Ext(file.Name()) != ".jsonl" {
			continue
		}
		var events []event.Event
		_, _, err := event.ReadLog(filepath.Join(dir, file.Name()), 0, func(e event.Event) { events = append(events, e) })
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // A clear may have taken it.
			return err
		}
		if len(events) > 0 && events[0].Is(event.LogStart{}) {
			visit(file.Name(), events)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
