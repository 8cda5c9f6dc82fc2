package guide

import (
	"maps"
	"path/filepath"
	"slices"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/outfile"
	"acklab/internal/teach/course"
)

// isEarlierExport goes by how the guide's files start. A page that merely mentions the guide is somebody else's.
var isEarlierExport = outfile.Marked(
	`<meta name="generator" content="acklab guide">`, "// acklab guide: ", "/* acklab guide: ",
	"<title>acklab guide</title><rect",
)

// Export writes the pages as a static site, and returns the number of files.
// Unless forced it replaces only an earlier export's, and writes none if another is in the way.
func Export(c *course.Course, dir string, force bool) (int, error) {
	if dir == "" {
		return 0, exit.Errorf(exit.Usage, "--export names no folder. Give it one, such as --export site.")
	}
	templates, err := parseTemplates()
	if err != nil {
		return 0, err
	}
	files, err := buildSite(c, templates, false)
	if err != nil {
		return 0, err
	}
	target := func(name string) outfile.Target {
		return outfile.Target{Path: filepath.Join(dir, name), Mode: 0o644, IsEarlier: isEarlierExport, Force: force}
	}
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if err := target(name).Check(); err != nil {
			return 0, err
		}
	}
	for _, name := range names {
		if err := target(name).Write(files[name]); err != nil {
			return 0, err
		}
	}
	return len(files), nil
}
