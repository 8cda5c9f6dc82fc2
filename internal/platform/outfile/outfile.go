// Package outfile writes every output file: whole or not at all, and never over something of the user's.
package outfile

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
	"acklab/internal/platform/scratch"
)

// Target is a file to write.
type Target struct {
	Path string
	Mode fs.FileMode

	// IsEarlier recognises what an earlier run wrote. That, or an empty file, is replaced. If nil, nothing is.
	IsEarlier func(path string) bool
	// Force replaces any plain file, as --force does.
	Force bool
}

// markerWithin is how far into a file its marker may stand.
const markerWithin = 1024

// Marked recognises a file by any of these texts near its start.
func Marked(markers ...string) func(path string) bool {
	return func(path string) bool {
		head, _ := proc.ReadAtMost(path, markerWithin)
		return slices.ContainsFunc(markers, func(marker string) bool { return bytes.Contains(head, []byte(marker)) })
	}
}

// Replace writes a file that is the lab's own, or one that the user asked to have rewritten.
func Replace(path string, content []byte, mode fs.FileMode) error {
	return Target{Path: path, Mode: mode, Force: true}.Write(content)
}

// Check says whether the file could be written now, so that a bad path costs no work. It makes a missing folder.
func (t Target) Check() error {
	draft, err := t.Create()
	if err == nil {
		draft.Discard()
	}
	return err
}

// Write writes the whole file.
func (t Target) Write(content []byte) error {
	draft, err := t.Create()
	if err != nil {
		return err
	}
	defer draft.Discard()
	if _, err := draft.Write(content); err != nil {
		return err
	}
	return draft.Commit()
}

// Draft is a file being written under a hidden name. Defer its Discard.
type Draft struct {
	target Target
	path   string // the target's, past any link
	space  *scratch.Space
	file   *os.File
}

// Create begins the file, making its folder if need be.
func (t Target) Create() (*Draft, error) {
	if _, err := t.vacancy(); err != nil {
		return nil, err
	}
	linked, _ := filepath.EvalSymlinks(t.Path)
	d := &Draft{target: t, path: cmp.Or(linked, t.Path)}
	err := os.MkdirAll(filepath.Dir(d.path), 0o755)
	if err == nil {
		d.space, err = scratch.In(filepath.Dir(d.path))
	}
	if err != nil {
		return nil, t.cannotWrite(exit.Usage, err)
	}
	d.file, err = os.OpenFile(d.space.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, t.Mode)
	if err != nil {
		d.Discard()
		return nil, t.cannotWrite(exit.Usage, err)
	}
	return d, nil
}

func (d *Draft) Write(content []byte) (int, error) {
	n, err := d.file.Write(content)
	return n, d.target.cannotWrite(exit.Failure, err)
}

// Commit gives the draft its name. It looks at the target again, since the work may have been long.
func (d *Draft) Commit() error {
	if err := errors.Join(d.file.Sync(), d.file.Close()); err != nil {
		return d.target.cannotWrite(exit.Failure, err)
	}
	if err := d.takeName(); err != nil {
		return err
	}
	if err := proc.Rename(d.space.Path, d.path); err != nil {
		return d.target.cannotWrite(exit.Failure, err)
	}
	proc.SyncFolder(filepath.Dir(d.path))
	return nil
}

// takeName lets only one of two commands at once have a name that nothing may replace.
func (d *Draft) takeName() error {
	t := d.target
	vacant, err := t.vacancy()
	if err != nil || !vacant || t.Force || t.IsEarlier != nil {
		return err
	}
	placeholder, err := os.OpenFile(d.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, t.Mode)
	if errors.Is(err, fs.ErrExist) {
		return t.taken()
	}
	if err == nil {
		err = placeholder.Close()
	}
	return t.cannotWrite(exit.Failure, err)
}

// Discard removes the draft, unless it was committed.
func (d *Draft) Discard() {
	_ = d.file.Close()
	_ = d.space.Remove() // The next run in this folder tries again.
}

// vacancy reports whether nothing is there yet, or why what is there must stay.
func (t Target) vacancy() (vacant bool, err error) {
	old, err := os.Stat(t.Path)
	switch {
	case t.Path == "" || os.IsPathSeparator(t.Path[len(t.Path)-1]):
		return false, exit.Errorf(exit.Usage, "%q names no file. Give a file's name.", t.Path)
	case errors.Is(err, fs.ErrNotExist):
		return true, nil
	case err != nil:
		return false, t.cannotWrite(exit.Usage, err)
	case !old.Mode().IsRegular():
		return false, exit.Errorf(exit.Usage, "%s is not a plain file. Name a file to write.", t.Path)
	case t.Force:
		return false, nil
	case t.IsEarlier != nil && (old.Size() == 0 || t.IsEarlier(t.Path)):
		return false, nil
	default:
		return false, t.taken()
	}
}

func (t Target) taken() error {
	why := ""
	if t.IsEarlier != nil {
		why = ", and holds something that this command did not write"
	}
	return exit.Errorf(exit.Usage,
		"%s is there already%s. It was left as it is: name another file, or add --force to replace it.", t.Path, why)
}

func (t Target) cannotWrite(code exit.Code, err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err // Its path is the draft's.
	}
	return exit.Errorf(code,
		"%s cannot be written (%w). Check that its folder may be written to and has room, and that no program has it open.",
		t.Path, err)
}
