package bundle

import (
	"archive/zip"
	"bytes"
	"debug/buildinfo"
	"errors"
	"io/fs"
	"os"
	"runtime"
)

// Lab is what a course is packed with.
type Lab struct {
	Root    fs.FS  // a lab root
	Dir     string // where that is on disk; "" in a ZIP
	Binary  File
	ZIPName string
}

// Running is this binary, with the launchers and starters of a lab root.
func Running(root string) (Lab, error) {
	self, err := os.Executable()
	if err != nil {
		return Lab{}, err
	}
	content, err := os.ReadFile(self)
	return Lab{
		os.DirFS(root), root, File{BinaryName(runtime.GOOS), content, Executable}, Name(runtime.GOOS, runtime.GOARCH),
	}, err
}

// In is the lab in a student ZIP, for any platform.
func In(archive fs.FS) (Lab, error) {
	root, err := fs.Sub(archive, topFolder)
	if err != nil {
		return Lab{}, err
	}
	binaries, _ := fs.Glob(root, "bin/lab*")
	if len(binaries) != 1 {
		return Lab{}, errors.New("it has no " + topFolder + "/bin/lab")
	}
	content, err := readAtMost(root, binaries[0], mostBytes)
	if err != nil {
		return Lab{}, err
	}
	info, err := buildinfo.Read(bytes.NewReader(content))
	if err != nil {
		return Lab{}, err
	}
	built := map[string]string{}
	for _, setting := range info.Settings {
		built[setting.Key] = setting.Value
	}
	return Lab{root, "", File{binaries[0], content, Executable}, Name(built["GOOS"], built["GOARCH"])}, nil
}

// IsArchive reports whether a file is a student ZIP.
func IsArchive(path string) bool {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer archive.Close()
	binaries, _ := fs.Glob(archive, topFolder+"/bin/lab*")
	return len(binaries) == 1
}
