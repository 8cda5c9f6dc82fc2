package ledger

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"acklab/internal/home"
)

func charge(h home.Home) error {
	l, err := Open(h, "n")
	if err != nil {
		return err
	}
	defer l.Close()
	_, err = l.Apply(Entry{BusinessID: "a"}, "")
	return err
}

func TestWorkersThatStartTogetherShareOneLedger(t *testing.T) {
	h := home.Home(t.TempDir())
	var workers errgroup.Group
	for range 8 {
		workers.Go(func() error { return charge(h) })
	}
	if err := workers.Wait(); err != nil {
		t.Fatal(err)
	}
	if entries, err := Read(h, "n"); len(entries) != 8 {
		t.Fatal(entries, err)
	}
}

func TestADamagedLedgerIsNamedAndLeftUntouched(t *testing.T) {
	for _, size := range []int64{0, 50, 4096, 10_000} {
		h := home.Home(t.TempDir())
		if err := charge(h); err != nil {
			t.Fatal(err)
		}
		file := path(h, "n")
		if err := os.Truncate(file, size); err != nil {
			t.Fatal(err)
		}
		_, readErr := Read(h, "n")
		for _, err := range []error{readErr, charge(h)} {
			if err == nil || !strings.Contains(err.Error(), file+" is damaged") {
				t.Errorf("at %d bytes: %v", size, err)
			}
		}
		if info, err := os.Stat(file); err != nil || info.Size() != size {
			t.Errorf("at %d bytes, it changed", size)
		}
	}
}
