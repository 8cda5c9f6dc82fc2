package handin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"acklab/internal/teach/record"
)

// Found is a hand-in among a class's files, or a file that is none.
type Found struct {
	Path string // through any ZIPs, as if they were folders
	Err  error  // why it cannot be marked

	Cover   Cover
	record  []byte
	sources func() ([]member, error)
}

var (
	errOther = errors.New("It is no hand-in. Ask for the file that `lab handin` writes.")
	errNotes = errors.New("It is Markdown, as the guide's notes download is, and cannot be marked. " +
		"Read it yourself, or ask for the file that `lab handin` writes.")
	errLoose = errors.New("It is only a part of a hand-in. Give the whole ZIP, or the folder that it was unzipped to.")
)

func damaged(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("It cannot be read (%w). Download it again, or ask for a new one.", err)
}

// MayBeReceipt reports whether this is plain text or an index page, as learning platforms put beside the hand-ins.
func (f Found) MayBeReceipt() bool {
	name := strings.ToLower(filepath.Base(f.Path))
	return errors.Is(f.Err, errOther) && (filepath.Ext(name) == ".txt" || name == "index.html")
}

type finder struct {
	ctx   context.Context
	visit func(Found)
}

// Find visits what is in some files, folders and ZIPs, always in the same order.
// It goes by content, so names do not matter.
func Find(ctx context.Context, paths []string, visit func(Found)) error {
	f := finder{ctx, visit}
	for _, given := range paths {
		if info, err := os.Stat(given); err == nil && info.IsDir() {
			f.inFolder(given)
		} else {
			f.inFile(given, diskMember(filepath.Base(given), given), 0)
		}
	}
	return ctx.Err()
}

// ownNames are all that a hand-in has at its top. Whatever lies beside an unzipped one may be somebody else's.
var ownNames = []string{CoverFile, record.FileName, evidenceFolder, SourceFolder}

func (f finder) inFolder(folder string) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		f.visit(Found{Path: folder, Err: damaged(err)})
	}
	unzipped := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == CoverFile })
	if unzipped {
		f.visit(readFolder(folder))
	}
	for _, entry := range entries {
		switch inner := filepath.Join(folder, entry.Name()); {
		case f.ctx.Err() != nil, isClutter(entry.Name()), unzipped && slices.Contains(ownNames, entry.Name()):
		case entry.IsDir():
			f.inFolder(inner)
		default:
			f.inFile(inner, diskMember(entry.Name(), inner), 0)
		}
	}
}

func (f finder) inFile(where string, m member, depth int) {
	head, err := m.head(16)
	switch {
	case err != nil:
		err = damaged(err)
	case bytes.HasPrefix(head, []byte("PK")):
		err = f.inZIP(where, m, depth+1)
	case m.size == 0:
		err = damaged(errors.New("it is empty"))
	case strings.EqualFold(path.Ext(m.name), ".md") || bytes.HasPrefix(head, []byte("# ")):
		err = errNotes
	case slices.Contains(ownNames, path.Base(m.name)):
		err = errLoose
	default:
		err = errOther
	}
	if err != nil {
		f.visit(Found{Path: where, Err: err})
	}
}

func (f finder) inZIP(where string, m member, depth int) error {
	if depth > deepestZIP {
		return damaged(fmt.Errorf("ZIPs are nested more than %d deep", deepestZIP))
	}
	var content io.ReaderAt
	if m.onDisk != "" {
		file, err := os.Open(m.onDisk)
		if err != nil {
			return damaged(err)
		}
		defer file.Close()
		content = file
	} else {
		data, err := m.read(largestInnerZIP)
		if err != nil {
			return damaged(err)
		}
		content = bytes.NewReader(data)
	}
	members, err := membersOf(m, content)
	if err != nil {
		return damaged(err)
	}
	// A Word file is a ZIP too. One with nothing of ours in it is named once, and not for each of its files.
	var others []Found
	ours := false
	finder{f.ctx, func(found Found) {
		if errors.Is(found.Err, errOther) {
			others = append(others, found)
		} else {
			ours = true
			f.visit(found)
		}
	}}.amongMembers(where, members, depth)
	if !ours {
		return errOther
	}
	for _, other := range others {
		f.visit(other)
	}
	return nil
}

func (f finder) amongMembers(where string, members []member, depth int) {
	handIns := map[string][]member{} // by folder, with its slash
	var folders []string
	for _, m := range members {
		if folder, name := path.Split(m.name); name == CoverFile {
			handIns[folder], folders = nil, append(folders, folder)
		}
	}
	slices.Sort(folders)
	var loose []member
	for _, m := range members {
		if folder, owned := ownerOf(m.name, handIns); owned {
			m.name = m.name[len(folder):]
			handIns[folder] = append(handIns[folder], m)
		} else {
			loose = append(loose, m)
		}
	}
	for _, folder := range slices.Compact(folders) {
		if len(handIns[folder]) > 0 && f.ctx.Err() == nil { // Else that cover is among another hand-in's sources.
			f.visit(readMembers(filepath.Join(where, folder), handIns[folder]))
		}
	}
	for _, m := range loose {
		if f.ctx.Err() == nil {
			f.inFile(filepath.Join(where, m.name), m, depth)
		}
	}
}

// ownerOf finds the outermost hand-in that a file is part of.
func ownerOf(name string, handIns map[string][]member) (folder string, owned bool) {
	start := 0
	for part := range strings.SplitSeq(name, "/") {
		if slices.Contains(ownNames, part) {
			_, owned = handIns[name[:start]]
			if owned {
				return name[:start], true
			}
		}
		start += len(part) + 1
	}
	return "", false
}
