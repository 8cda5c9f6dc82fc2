package bundle

import (
	_ "embed" // for the workflow
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"acklab/internal/platform/outfile"
	"acklab/internal/teach/course"
)

//go:embed repository/check.yml
var workflow string

// WorkflowFile is the workflow's place in a repository.
const WorkflowFile = ".github/workflows/check.yml"

// urlVariable stands in the workflow until an address takes its place.
const urlVariable = "${{ vars.LAB_ZIP_URL }}"

// IsDownloadURL reports whether an address is fit for the workflow, in which GitHub would evaluate a ${{.
func IsDownloadURL(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http") &&
		parsed.Host != "" && parsed.User == nil && !strings.ContainsAny(address, "{} ")
}

const ignored = "__pycache__/\nnode_modules/\ntarget/\nvenv/\n*-handin.zip\nreport.xml\n"

// WriteRepository writes what a student's repository starts with: a bundle's exercises, and the workflow that judges
// them. It holds no judge and no worksheet, since a student could edit those.
func WriteRepository(bundle []File, dir, zipURL string) error {
	text := workflow
	if zipURL != "" {
		text = strings.Replace(text, urlVariable, strconv.Quote(zipURL), 1)
	}
	files := []File{{WorkflowFile, []byte(text), Plain}, {".gitignore", []byte(ignored), Plain}}
	for _, f := range bundle {
		if strings.HasPrefix(f.Name, course.Exercises+"/") {
			files = append(files, f)
		}
	}
	for _, f := range files {
		target := outfile.Target{Path: filepath.Join(dir, f.Name), Mode: f.Mode}
		if err := target.Write(f.Content); err != nil {
			return err
		}
	}
	return nil
}
