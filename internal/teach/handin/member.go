package handin

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"strings"
)

// The limits of what is read. docs/grading.md states them.
const (
	largestCover     = 64 << 10
	largestRecord    = 64 << 20
	largestInnerZIP  = 64 << 20
	largestDirectory = 32 << 20 // a ZIP's list of its files
	deepestZIP       = 4
	mostGrowth       = 200 // times its packed size; a real record grows about tenfold
	freeGrowth       = 64 << 10
)

// member is a file in a folder or a ZIP.
type member struct {
	name string // with slashes
	size int64
	open func() (io.ReadCloser, error)

	listedChecksum uint32 // in a ZIP

	onDisk string // its path; "" in a ZIP
	room   *int64 // how much more may be unpacked from it, shared with all that is nested in it
}

func diskMember(name, file string) member {
	m := member{name: name, onDisk: file, room: new(int64(math.MaxInt64))}
	info, err := os.Stat(file)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is no plain file")
	} else if err == nil {
		m.size = info.Size()
	}
	m.open = func() (io.ReadCloser, error) {
		if err != nil {
			return nil, err
		}
		return os.Open(file)
	}
	return m
}

// head returns at most its first n bytes.
func (m member) head(n int64) ([]byte, error) {
	file, err := m.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, n))
}

// read can go by the stated size, as archive/zip fails a file that outgrows it.
func (m member) read(limit int64) ([]byte, error) {
	if m.size > limit {
		return nil, fmt.Errorf("it is larger than %d KiB", limit>>10)
	}
	*m.room -= m.size
	if *m.room < 0 {
		return nil, fmt.Errorf("it unpacks to over %d times its size", mostGrowth)
	}
	return m.head(m.size + 1) // Reading to the end is what checks a ZIP's checksum.
}

// meteredReader stops a huge list of files before archive/zip has built it in memory.
type meteredReader struct {
	io.ReaderAt
	left int64
}

func (r *meteredReader) ReadAt(p []byte, offset int64) (int, error) {
	r.left -= int64(len(p))
	if r.left < 0 {
		return 0, fmt.Errorf("its list of files is larger than %d MiB", largestDirectory>>20)
	}
	return r.ReaderAt.ReadAt(p, offset)
}

// membersOf lists the ZIP that is the content of outer. No name that it returns leads out of a folder.
func membersOf(outer member, content io.ReaderAt) (members []member, err error) {
	metered := &meteredReader{content, largestDirectory}
	archive, err := zip.NewReader(metered, outer.size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	metered.left = math.MaxInt64
	unclaimed := uint64(outer.size)
	for _, file := range archive.File {
		if file.CompressedSize64 > unclaimed {
			return nil, errors.New("its files overlap")
		}
		unclaimed -= file.CompressedSize64
		name := strings.ReplaceAll(file.Name, `\`, "/") // as Windows PowerShell writes them
		m := member{
			name: path.Clean("/" + name)[1:], size: int64(min(file.UncompressedSize64, math.MaxInt64)), open: file.Open,
			room: outer.room, listedChecksum: file.CRC32,
		}
		if outer.onDisk != "" { // A room for each, so that one student's file cannot use up the class's.
			m.room = new(freeGrowth + mostGrowth*int64(file.CompressedSize64))
		}
		if file.Flags&1 != 0 {
			m.open = func() (io.ReadCloser, error) { return nil, errors.New("it has a password") }
		}
		if file.Mode().IsRegular() && !strings.HasSuffix(name, "/") && !isClutter(m.name) {
			members = append(members, m)
		}
	}
	return members, nil
}

// isClutter knows what file managers and git leave beside people's files.
func isClutter(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		switch part {
		case "__MACOSX", ".DS_Store", ".git", "Thumbs.db", "desktop.ini":
			return true
		}
	}
	return strings.HasPrefix(path.Base(name), "._")
}
