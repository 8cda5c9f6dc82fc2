package transcript

import (
	"os"
	"path/filepath"
	"strings"

	"acklab/internal/home"
	"acklab/internal/teach/worksheet"
)

// folderFor is where a command runs. One that saves messages gets a throwaway folder. Any other `queue` command
// runs where the file that it names is: there, in the run's folder, or beside the transcript.
func (p *play) folderFor(command *worksheet.Command, args []string) (string, error) {
	throwaway := p.box.Home.Path("files")
	if command.Is("queue", "export") || command.Is("queue", "discard") {
		return throwaway, home.MakeDir(throwaway)
	}
	for _, dir := range []string{throwaway, p.Dir, p.beside} {
		for _, arg := range args {
			info, err := os.Stat(filepath.Join(dir, strings.TrimPrefix(arg, "--file=")))
			if err == nil && info.Mode().IsRegular() && command.Is("queue") {
				return dir, nil
			}
		}
	}
	return p.Dir, nil
}
