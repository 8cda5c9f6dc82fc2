package launcher

import (
	"bytes"
	"crypto/rand"
	"embed"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"text/template"
	"unicode"
	"unicode/utf16"
)

//go:generate go test -tags full -run TestPluginClassMatchesItsSource . -update

// The class is embedded ready-made, so that a JRE is enough to run it.
//
//go:embed plugin/LabPlugin.class
var pluginClass []byte

//go:embed etc
var etcTemplates embed.FS

// Engine is Artemis's name after --engine.
const Engine = "artemis"

// MinDiskFree is the room, in bytes, below which the broker refuses sends.
const MinDiskFree = 50 << 20

// settings fills the templates in etc.
type settings struct {
	Port            int
	User, Password  string
	ClusterPassword string
	MinDiskFree     uint64
}

func settingsFor(config Config) settings {
	return settings{
		Port:            config.Port,
		User:            config.User,
		Password:        config.Password,
		ClusterPassword: rand.Text(),
		MinDiskFree:     MinDiskFree,
	}
}

func parseEtc(etc string) (*template.Template, error) {
	return template.New("").Funcs(template.FuncMap{
		"property": escapeProperty,
		"etcURI":   func(name string) string { return fileURI(filepath.Join(etc, name)) },
	}).ParseFS(etcTemplates, "etc/*")
}

// HasData reports whether a broker has run in an instance's folder.
func HasData(instance string) bool {
	_, err := os.Stat(filepath.Join(instance, "data"))
	return err == nil
}

// writeEtc replaces the instance's configuration, and leaves its data alone.
func writeEtc(instance string, values settings) error {
	etc := filepath.Join(instance, "etc")
	templates, err := parseEtc(etc)
	if err != nil {
		return err
	}
	files, err := etcTemplates.ReadDir("etc")
	if err != nil {
		return err
	}
	if err := os.RemoveAll(etc); err != nil {
		return err
	}
	if err := os.MkdirAll(etc, 0o700); err != nil {
		return err
	}
	for _, file := range files {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, file.Name(), values); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(etc, file.Name()), text.Bytes(), 0o600); err != nil {
			return err
		}
	}
	_, err = writePlugin(etc)
	return err
}

func fileURI(absolute string) string {
	path := filepath.ToSlash(absolute)
	if !strings.HasPrefix(path, "/") { // It starts with a drive letter.
		path = "/" + path
	}
	return (&url.URL{Scheme: "file", Path: path}).String()
}

// escapeProperty makes any text one key or value of a Java properties file.
func escapeProperty(text string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if r := rune(unit); r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}
