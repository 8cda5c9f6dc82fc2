// Package handin writes the one file that a student hands in. docs/formats.md describes it.
package handin

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/teach/course"
	"acklab/internal/teach/progress"
	"acklab/internal/teach/record"
)

// The version of a hand-in, and the names in its ZIP beside the record's.
const (
	Format       = 1
	CoverFile    = "handin.json"
	SourceFolder = "exercises"
)

// The limits of the exercise sources, in bytes.
const (
	LargestSource = 1 << 20
	MostSources   = 16 << 20
)

// mostEvidence is in bytes. The logs are for the instructor to read, and give no mark.
const mostEvidence = 16 << 20

// Cover says what a hand-in is. The student is in its record.
type Cover struct {
	Format int       `json:"format"`
	At     time.Time `json:"at"`
	Course string    `json:"course"` // its title

	OnlyChanged bool `json:"onlyChanged,omitempty"` // the exercises that are still their starters were left out
}

// Source is what a hand-in is made from.
type Source struct {
	Home      home.Home
	Prefix    string
	Course    *course.Course
	Exercises string // the student's folder; "" for none
}

// File is a hand-in.
type File struct {
	Name    string // to save it under
	Content []byte
	LeftOut []string // sources that are too large
	Thinned int      // runs that count for nothing, left out of a record that was too long

	began time.Time // of its record
}

// Make gathers the record, the evidence of the course's namespaces, and the exercise sources.
func Make(s Source) (f File, err error) {
	r, err := record.Read(s.Home)
	if err != nil {
		return f, err
	}
	if r.Student == nil {
		return f, exit.Errorf(exit.Usage, `There is no record to hand in. Start one with: `+
			`lab record start --name "YOUR NAME". It takes in the steps that the evidence still shows.`)
	}
	files := map[string][]byte{}
	if files[record.FileName], err = record.Bytes(s.Home); err != nil {
		return f, err
	}
	if err := s.addEvidence(files); err != nil {
		return f, err
	}
	if f.LeftOut, err = s.addSources(files); err != nil {
		return f, fmt.Errorf("Your exercises cannot be read (%w). Check that folder's permissions.", err)
	}
	cover := Cover{Format: Format, At: time.Now().UTC(), Course: s.Course.Title}
	if starters := s.Course.Starters(); len(starters) > 0 && s.Exercises != "" {
		cover.OnlyChanged = true
		dropUnchanged(files, starters)
	}
	files[CoverFile], _ = json.Marshal(cover)
	f.Name, f.began = FileStem(r.Student.Name, r.Student.ID)+"-handin.zip", r.Began
	if f.Content, err = packReadable(files); err == nil {
		return f, nil
	}
	counting := progress.Counting(s.Course, r)
	f.Thinned = len(r.Runs) - len(counting)
	files[record.FileName] = record.WithRuns(files[record.FileName], counting)
	if f.Content, err = packReadable(files); err != nil {
		return f, fmt.Errorf("No hand-in was written, as it could not be graded. Show your instructor %s, and this: %w",
			s.Home.Path(record.FileName), err)
	}
	return f, nil
}

// packReadable reads the ZIP back as `lab grade` will, so that the two cannot disagree about a limit.
func packReadable(files map[string][]byte) ([]byte, error) {
	if len(files[record.FileName]) > largestRecord {
		return nil, fmt.Errorf("The record is larger than %d MiB.", largestRecord>>20)
	}
	packed, err := pack(files)
	if err != nil {
		return nil, err
	}
	// As if it were inside a learning platform's ZIP, where the limits are the strictest.
	inner := member{size: int64(len(packed)), room: new(mostGrowth * int64(len(packed)))}
	if inner.size > largestInnerZIP {
		return nil, fmt.Errorf("The hand-in is larger than %d MiB.", largestInnerZIP>>20)
	}
	alone := member{size: inner.size, onDisk: "hand-in"}
	for _, outer := range []member{inner, alone} {
		members, err := membersOf(outer, bytes.NewReader(packed))
		if err == nil {
			err = readMembers("", members).Err
		}
		if err != nil {
			return nil, err
		}
	}
	return packed, nil
}

func (s Source) addEvidence(files map[string][]byte) error {
	room := mostEvidence
	for _, sheet := range s.Course.Stations {
		for _, name := range sheet.Namespaces() {
			namespace, err := order.NewNamespace(s.Prefix, name)
			if err != nil {
				continue // A shown-only command may have a placeholder there.
			}
			if err := evidence.EachLog(s.Home, namespace, progress.LongestLog, func(file string, events []event.Event) {
				var lines []byte
				for _, e := range events {
					lines = append(lines, e.JSONLine()...)
				}
				if len(lines) <= room {
					room -= len(lines)
					files[path.Join(evidenceFolder, namespace.Name(), file)] = lines
				}
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// buildFolders hold what tools made or fetched.
var buildFolders = []string{"node_modules", "target", "__pycache__", "venv"}

// addSources leaves out hidden files, which may hold secrets, and links, which may lead anywhere.
func (s Source) addSources(files map[string][]byte) (leftOut []string, err error) {
	if s.Exercises == "" {
		return nil, nil
	}
	folder, room, count := os.DirFS(s.Exercises), int64(MostSources), 0
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if entry.IsDir() && (hidden || slices.Contains(buildFolders, entry.Name())) {
			return fs.SkipDir
		}
		info, err := entry.Info()
		switch {
		case err != nil || hidden || !entry.Type().IsRegular():
		case info.Size() > min(LargestSource, room) || count == mostSourceFiles:
			leftOut = append(leftOut, path.Join(SourceFolder, name))
		default:
			room -= info.Size()
			count++
			files[path.Join(SourceFolder, name)], err = fs.ReadFile(folder, name)
		}
		return err
	})
	return leftOut, err
}

// dropUnchanged keeps a changed exercise whole, so that a recheck needs nothing but the hand-in.
func dropUnchanged(files map[string][]byte, starters course.Starters) {
	for project, digest := range starters {
		if folder := path.Join(SourceFolder, project); course.Digest(files, folder) == digest {
			maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.HasPrefix(name, folder+"/") })
		}
	}
}

func pack(files map[string][]byte) ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
		if err == nil {
			_, err = member.Write(files[name])
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}

// Supersedes reports whether a file is an earlier hand-in of the same record. Any other may be somebody's only copy.
func (f File) Supersedes(path string) bool {
	same, others := 0, 0
	_ = Find(context.Background(), []string{path}, func(found Found) {
		if r, err := found.Record(); err == nil && found.Err == nil && r.Began.Equal(f.began) {
			same++
		} else {
			others++
		}
	})
	return same == 1 && others == 0
}

// FileStem starts the name of a student's file. It keeps only letters and digits, so that no name is a path.
func FileStem(name, id string) string {
	words := strings.FieldsFunc(strings.ToLower(name+" "+id), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit)
	})
	return fmt.Sprintf("%.50s", cmp.Or(strings.Join(words, "-"), "student"))
}
