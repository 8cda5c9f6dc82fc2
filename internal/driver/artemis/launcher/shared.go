package launcher

import (
	_ "embed"
	"os"
	"path/filepath"
	"strings"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/outfile"
)

// It takes the blocks that it has in common with lab's own broker from etc/broker.xml.
//
//go:embed shared.txt
var sharedTemplate string

// SharedConfig is what an administrator adds to an Artemis that a class shares.
func SharedConfig() (string, error) {
	templates, err := parseEtc("")
	if err == nil {
		templates, err = templates.New("shared").Parse(sharedTemplate)
	}
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = templates.Execute(&text, Version)
	return text.String(), err
}

// ExportPlugin writes the plug-in's class under a folder, readable by the user that the broker runs as.
func ExportPlugin(etc string) (path string, err error) {
	if info, err := os.Stat(etc); err != nil || !info.IsDir() {
		return "", exit.Errorf(exit.Usage,
			"%q is not a folder. Give --write-plugin the one that holds the broker's broker.xml.", etc)
	}
	if path, err = writePlugin(etc); err != nil {
		return "", exit.Errorf(exit.Failure,
			"The plug-in cannot be written (%w). Name another folder, and copy its acklab folder into the broker's etc.", err)
	}
	return path, nil
}

// Artemis puts etc on its class path, so the plug-in needs no jar.
func writePlugin(etc string) (path string, err error) {
	path = filepath.Join(etc, "acklab", "LabPlugin.class")
	return path, outfile.Replace(path, pluginClass, 0o644)
}
