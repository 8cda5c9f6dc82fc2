package event

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// declarations gives each declared event as the page writes it: "NAME key [optional] ...".
// It reads the source, since a list of the kinds could miss one.
func declarations(t *testing.T) (declared []string) {
	paths, _ := filepath.Glob("*.go")
	structs := map[string]*ast.StructType{}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				if fields, ok := spec.Type.(*ast.StructType); ok {
					structs[spec.Name.Name] = fields
				}
			}
		}
	}
	for _, s := range structs {
		if fields := s.Fields.List; len(fields) > 0 && tagOf(fields[0], "event") != "" {
			declared = append(declared, strings.Join(wordsOf(s, structs), " "))
		}
	}
	if len(declared) == 0 {
		t.Fatal("no declaration was found")
	}
	return declared
}

func wordsOf(s *ast.StructType, structs map[string]*ast.StructType) (words []string) {
	for _, field := range s.Fields.List {
		key, optional := strings.CutSuffix(tagOf(field, "key"), ",optional")
		_, pointer := field.Type.(*ast.StarExpr)
		switch {
		case tagOf(field, "event") != "":
			words = append(words, tagOf(field, "event"))
		case field.Names == nil:
			words = append(words, wordsOf(structs[field.Type.(*ast.Ident).Name], structs)...)
		case key == "":
			words = append(words, "...")
		case optional || pointer:
			words = append(words, "["+key+"]")
		default:
			words = append(words, key)
		}
	}
	return words
}

func tagOf(field *ast.Field, name string) string {
	if field.Tag == nil {
		return ""
	}
	return reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get(name)
}

// eventsPage is docs/events.md without its last section, whose variables look like event names.
func eventsPage(t *testing.T) string {
	content, err := os.ReadFile("../../docs/events.md")
	if err != nil {
		t.Fatal(err)
	}
	page, _, _ := strings.Cut(string(content), "## Variables")
	return page
}

func TestThePageHasExactlyOneRowForEachDeclaration(t *testing.T) {
	undocumented := declarations(t)
	row := regexp.MustCompile("(?m)^\\| `([A-Z_]+)` \\|([^|]*)\\|")
	for section := range strings.SplitSeq(eventsPage(t), "\n## ") {
		subject := " "
		if strings.HasPrefix(section, "Events about one order") {
			subject = " businessId order "
		}
		for _, cells := range row.FindAllStringSubmatch(section, -1) {
			documented := strings.TrimSpace(cells[1] + subject + strings.Trim(cells[2], " `"))
			if i := slices.Index(undocumented, documented); i >= 0 {
				undocumented = slices.Delete(undocumented, i, i+1)
			} else {
				t.Errorf("docs/events.md has a row that is not declared: %s", documented)
			}
		}
	}
	for _, declared := range undocumented {
		t.Errorf("docs/events.md lacks a row for: %s", declared)
	}
}

func TestThePagesProseNamesOnlyDeclaredEventsAndKeys(t *testing.T) {
	known := strings.FieldsFunc(strings.Join(declarations(t), " "), func(r rune) bool {
		return strings.ContainsRune(" []", r)
	})
	known = append(known, "NAME", "key", "JSON", "DLQ", "UTF") // The line's pattern, and abbreviations.
	// An event is in capitals. A key is in camel case, or stands before an equals sign.
	names := regexp.MustCompile(`\b(?:([A-Z][A-Z_]{2,})\b|((?:[a-z]+|JMS)[A-Z]\w+)|(\w+)=)`)
	for _, match := range names.FindAllStringSubmatch(eventsPage(t), -1) {
		if name := strings.Join(match[1:], ""); !slices.Contains(known, name) {
			t.Errorf("docs/events.md names %s, which is not declared", name)
		}
	}
}
