package drill

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

// copiesPath has a line for each letter of which a copy was saved: its business ID.
func copiesPath(h home.Home, namespace order.Namespace) string {
	return filepath.Join(h.NamespaceDir(string(namespace)), "drill-saved.txt")
}

// CopyNotes returns what tells a namespace's drill that copies were saved; nil if it has no drill.
func CopyNotes(h home.Home, namespace order.Namespace) func([]event.Subject) error {
	if _, err := os.Stat(recordPath(h, namespace)); err != nil {
		return nil
	}
	return func(saved []event.Subject) error {
		lines := []byte{'\n'} // The last writer may have died in mid-line.
		for _, subject := range saved {
			lines = append(lines, subject.BusinessID+"\n"...)
		}
		file, err := os.OpenFile(copiesPath(h, namespace), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err == nil {
			_, err = file.Write(lines)
			err = errors.Join(err, file.Close())
		}
		if err != nil {
			return cannotSave(err)
		}
		return nil
	}
}

// thrownAwayUnsaved finds the business IDs that `queue discard` or `queue consume` removed, with no copy ever saved.
func thrownAwayUnsaved(h home.Home, namespace order.Namespace) (map[string]bool, error) {
	unsaved := map[string]bool{}
	err := evidence.EachLog(h, namespace, math.MaxInt64, func(_ string, log []event.Event) {
		byHand := event.As[event.LogStart](log[0]).Via == "queue consume"
		for _, e := range log {
			if e.Is(event.MessageDiscarded{}) || (byHand && e.Is(event.Commit{}, event.Ack{})) {
				unsaved[event.As[event.Subject](e).BusinessID] = true
			}
		}
	})
	if err != nil {
		return nil, err
	}
	saved, err := os.ReadFile(copiesPath(h, namespace))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for id := range strings.SplitSeq(string(saved), "\n") {
		delete(unsaved, id)
	}
	return unsaved, nil
}
