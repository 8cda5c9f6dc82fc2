// Package guide shows the worksheets as web pages, with a live picture of a namespace.
// It writes nothing but the student's record.
package guide

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"strings"

	"acklab/internal/teach/course"
	"acklab/internal/teach/worksheet"
)

//go:embed templates static
var assets embed.FS

// page is what the layout needs.
type page struct {
	Title    string
	Live     bool // a server is behind the page, so it can show evidence
	Course   []*worksheet.Sheet
	Sheet    *worksheet.Sheet
	Next     *worksheet.Sheet
	Sections []section
	IsMarked bool

	Languages []worksheet.Language // to switch between
	Language  worksheet.Language   // of an exercise that the lab has in only one
}

func parseTemplates() (*template.Template, error) {
	return template.New("").Funcs(template.FuncMap{
		"inline": inlineHTML, "inc": func(n int) int { return n + 1 }, "legend": func() string { return worksheet.Legend },
		"draft":   func() string { return draft },
		"program": func() string { return worksheet.UnixProgram },
		"words":   func(text string) []string { return strings.Split(text, " ") }, // so that no line breaks inside a --flag
	}).ParseFS(assets, "templates/*.html")
}

// buildSite renders every file that does not change, by name.
func buildSite(c *course.Course, templates *template.Template, live bool) (map[string][]byte, error) {
	var err error
	files := map[string][]byte{}
	render := func(file, name string, p page) {
		var out bytes.Buffer
		p.Live, p.Course, p.IsMarked = live, c.Stations, c.Marks != nil
		err = errors.Join(err, templates.ExecuteTemplate(&out, name, p))
		files[file] = out.Bytes()
	}
	render("index.html", "index.html", page{Title: c.Title})
	if live {
		render("live.html", "live.html", page{Title: "Live view"})
	}
	for i, sheet := range c.Stations {
		p := page{Title: sheet.Title, Sheet: sheet, Sections: sectionsOf(sheet, live)}
		p.Languages, p.Language = choiceOf(sheet), course.SoleLanguage(sheet)
		if i+1 < len(c.Stations) {
			p.Next = c.Stations[i+1]
		}
		render(sheet.Name+".html", "station.html", p)
	}
	static, _ := fs.ReadDir(assets, "static")
	for _, file := range static {
		files[file.Name()], _ = fs.ReadFile(assets, "static/"+file.Name())
	}
	return files, err
}
