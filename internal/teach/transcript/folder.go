package transcript

import (
	"os"
	"path/filepath"
	"strings"

	"acklab/internal/host/home"
	"acklab/internal/teach/worksheet"
)

// folderFor is where a command runs: in a throwaway folder if it saves messages, or names a file
// that was saved there; else in the caller's, "", where the transcript's own files are.
func (p *play) folderFor(command *worksheet.Command, args []string) (string, error) {
	throwaway := p.box.Home.Path("files")
	if command.Is("queue", "export") || command.Is("queue", "discard") {
		return throwaway, home.MakeDir(throwaway)
	}
	for _, arg := range args {
		info, err := os.Stat(filepath.Join(throwaway, strings.TrimPrefix(arg, "--file=")))
		if err == nil && info.Mode().IsRegular() && command.Is("queue") {
			return throwaway, nil
		}
	}
	return "", nil
}
