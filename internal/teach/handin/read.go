package handin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"acklab/internal/teach/record"
)

const (
	evidenceFolder  = "evidence"
	mostSourceFiles = 10_000
)

func readFolder(folder string) Found {
	found := read(folder, diskMember(CoverFile, filepath.Join(folder, CoverFile)),
		diskMember(record.FileName, filepath.Join(folder, record.FileName)))
	found.sources = func() (sources []member, err error) {
		err = filepath.WalkDir(filepath.Join(folder, SourceFolder), func(file string, entry fs.DirEntry, err error) error {
			if name, _ := filepath.Rel(folder, file); err == nil && entry.Type().IsRegular() &&
				!isClutter(filepath.ToSlash(name)) {
				sources = append(sources, diskMember(filepath.ToSlash(name), file))
			}
			return err
		})
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return sources, err
	}
	return found
}

func readMembers(where string, members []member) Found {
	var parts []member
	for _, name := range []string{CoverFile, record.FileName} {
		named := func(m member) bool { return m.name == name }
		at := slices.IndexFunc(members, named)
		if at < 0 || slices.ContainsFunc(members[at+1:], named) {
			return Found{Path: where, Err: damaged(fmt.Errorf("it must have one %s", name))}
		}
		parts = append(parts, members[at])
	}
	found := read(where, parts[0], parts[1])
	found.sources = func() ([]member, error) {
		return slices.DeleteFunc(slices.Clone(members), func(m member) bool {
			return !strings.HasPrefix(m.name, SourceFolder+"/")
		}), nil
	}
	return found
}

func read(where string, cover, kept member) Found {
	f := Found{Path: where}
	text, err := cover.text(largestCover)
	if err == nil {
		err = json.Unmarshal(text, &f.Cover)
	}
	switch {
	case f.Cover.Format > Format: // Its other keys may have changed, so this comes before any error.
		f.Err = fmt.Errorf("It is in format %d, and this lab reads up to %d. Grade it with a newer lab.",
			f.Cover.Format, Format)
	case err != nil:
		f.Err = damaged(fmt.Errorf("%s: %w", CoverFile, err))
	case f.Cover.Format < 1 || f.Cover.At.IsZero():
		f.Err = damaged(fmt.Errorf("%s has no format or no time", CoverFile))
	default:
		if f.record, err = kept.text(largestRecord); err != nil {
			f.Err = damaged(fmt.Errorf("%s: %w", record.FileName, err))
		}
	}
	return f
}

// text reads the file also after Notepad has saved it.
func (m member) text(limit int64) ([]byte, error) {
	data, err := m.read(limit)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

// Record parses the hand-in's record, which has a student if there is no error.
func (f Found) Record() (record.Record, error) {
	r, err := record.Parse(f.record)
	switch {
	case err != nil:
		return r, fmt.Errorf("Its record cannot be read: %w. Grade it with a newer lab.", err)
	case r.Student == nil || !record.IsName(r.Student.Name) || !record.IsName(r.Student.ID) ||
		strings.TrimSpace(r.Student.Name) == "":
		return r, damaged(errors.New("its record names no student"))
	}
	return r, nil
}

// Unpack writes the hand-in's exercises folder into root, and nowhere else. It works only while Find is visiting it.
func (f Found) Unpack(root string) error {
	sources, err := f.sources()
	if err != nil {
		return err
	}
	folder, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer folder.Close()
	room := int64(MostSources)
	for _, source := range sources {
		room -= source.size
		if room < 0 || len(sources) > mostSourceFiles {
			return fmt.Errorf("its code is over %d MiB or %d files", MostSources>>20, mostSourceFiles)
		}
		content, err := source.head(source.size + 1)
		if err == nil {
			err = folder.MkdirAll(filepath.Dir(source.name), 0o700)
		}
		if err == nil {
			err = folder.WriteFile(source.name, content, 0o700) // A hand-in keeps no modes, and a script needs to run.
		}
		if err != nil {
			return err
		}
	}
	return nil
}
