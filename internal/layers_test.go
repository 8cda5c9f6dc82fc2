package internal

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// layers lists folders from the top down. A package may import its own layer, and those below.
var layers = [][]string{
	{"cmd", "tools", "exercises", "solutions", "scripts", "internal/e2e"},
	{"internal/cli"},
	{"internal/teach", "worksheets"},
	{"internal/kit", "internal/station"},
	{"internal/crashtest", "internal/queuetool"},
	{"internal/shop"},
	{"internal/host"},
	{"internal/driver"},
	{"internal/home"},
	{"internal/messaging"},
	{"internal/broker"},
	{"internal/stomp", "internal/amqp"},
	{"internal/remote"},
	{"internal/event"},
	{"internal/platform"},
}

// strangers are what each tool must not know, beyond the layers above it.
var strangers = map[string][]string{
	"internal/crashtest": {"internal/queuetool"},
	"internal/queuetool": {"internal/crashtest", "internal/shop"},
}

// mayNameABroker are the drivers, the commands and the front matter that are about one, and the tests and tools.
var mayNameABroker = []string{
	"internal/driver", "internal/cli/artemis.go", "internal/teach/worksheet/frontmatter.go", "internal/e2e", "tools",
}

var (
	shopWord     = regexp.MustCompile(`(?i)s0[569]|priorityClass`)
	notOurSource = []string{"testdata", "node_modules", "target"}
	shoplessCode = []string{
		"internal/queuetool", "internal/driver", "internal/messaging", "internal/broker", "internal/stomp",
	}
	brokerName = regexp.MustCompile(`(?i)^["\x60](activemq-)?(artemis|builtin|rabbitmq)/?["\x60]$`)
)

func within(file string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(file+"/", folder+"/") })
}

// depth is 0 for the top layer, and -1 for none.
func depth(file string) int {
	return slices.IndexFunc(layers, func(folders []string) bool { return within(file, folders...) })
}

// breaches reads the source itself: `go list` would miss other systems' files, and hide changes from the test cache.
func breaches(t *testing.T, tree fs.FS) (found []string, files int) {
	err := fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && file != "." &&
			(strings.HasPrefix(entry.Name(), ".") || slices.Contains(notOurSource, entry.Name()) || file == "dist"):
			return fs.SkipDir
		case path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go"):
			return nil
		}
		files++
		source, err := fs.ReadFile(tree, file)
		found = append(found, breachesIn(t, file, source)...)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found, files
}

func breachesIn(t *testing.T, file string, source []byte) (found []string) {
	if depth(file) < 0 {
		return []string{file + " belongs to no layer"}
	}
	if word := shopWord.Find(source); word != nil && within(file, shoplessCode...) {
		found = append(found, file+" names the shop's "+string(word))
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), file, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range parsed.Imports {
		switch imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "acklab/"); {
		case ours && depth(imported) < depth(file):
			found = append(found, file+" imports the higher "+imported)
		case ours && within(imported, strangers[path.Dir(file)]...):
			found = append(found, file+" imports the stranger "+imported)
		case ours && strings.HasPrefix(imported, "internal/driver/") && !within(file, mayNameABroker...):
			found = append(found, file+" imports the one broker's "+imported)
		case imported == "internal/platform/exit" && within(file, "internal/stomp"):
			found = append(found, file+" knows exit codes")
		}
	}
	for node := range ast.Preorder(parsed) {
		if name := brokerNamedBy(node); name != "" && !within(file, mayNameABroker...) {
			found = append(found, file+" asks for a broker by the name "+name)
		}
	}
	return found
}

func brokerNamedBy(node ast.Node) string {
	switch node := node.(type) {
	case *ast.BasicLit:
		return brokerName.FindString(node.Value)
	case *ast.SelectorExpr:
		name := types.ExprString(node)
		if name == "worksheet.Artemis" {
			return name
		}
	}
	return ""
}

func TestNoLayerKnowsAHigherOne(t *testing.T) {
	found, files := breaches(t, os.DirFS(".."))
	if files == 0 {
		t.Fatal("no source found")
	}
	for _, breach := range found {
		t.Error(breach)
	}
}

func TestEachKindOfBreachIsFound(t *testing.T) {
	found, _ := breaches(t, fstest.MapFS{
		"internal/broker/a.go":      {Data: []byte(`package p; import "acklab/internal/shop/order"`)},
		"internal/broker/a_test.go": {Data: []byte(`package p; import "acklab/internal/shop/order"`)},
		"internal/messaging/b.go":   {Data: []byte(`package p; const queue = "lab.x.s06.dlq"`)},
		"internal/shop/c.go":        {Data: []byte(`package p; import "acklab/internal/stomp"; const name = "s06"`)},
		"node_modules/x/x.go":       {Data: []byte(`package p`)},
		"internal/shopping/d.go":    {Data: []byte(`package p`)},
		"internal/stomp/e.go":       {Data: []byte(`package p; import "acklab/internal/platform/exit"`)},
		"internal/crashtest/f.go":   {Data: []byte(`package p; import "acklab/internal/queuetool"`)},
		"internal/crashtest/g.go":   {Data: []byte(`package p; import "acklab/internal/teach/course"`)},
		"internal/queuetool/h.go":   {Data: []byte(`package p; import "acklab/internal/shop/order"`)},
		"internal/teach/i.go":       {Data: []byte(`package p; var takesJMS = engine == "artemis"`)},
		"internal/teach/j.go":       {Data: []byte(`package p; import "acklab/internal/driver/artemis"`)},
	})
	want := []string{
		"internal/broker/a.go imports the higher internal/shop/order",
		"internal/crashtest/f.go imports the stranger internal/queuetool",
		"internal/crashtest/g.go imports the higher internal/teach/course",
		"internal/messaging/b.go names the shop's s06",
		"internal/queuetool/h.go imports the stranger internal/shop/order",
		"internal/shopping/d.go belongs to no layer",
		"internal/stomp/e.go knows exit codes",
		`internal/teach/i.go asks for a broker by the name "artemis"`,
		"internal/teach/j.go imports the one broker's internal/driver/artemis",
	}
	if !slices.Equal(found, want) {
		t.Fatalf("%q", found)
	}
}
