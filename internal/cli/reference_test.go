package cli

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"acklab/internal/shop/order"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

func commandTree() *cobra.Command {
	root := (&app{streams: newStreams(nil)}).rootCommand()
	root.InitDefaultCompletionCmd()
	return root
}

func flagTable(flags *pflag.FlagSet, note func(*pflag.Flag) string) string {
	table, cell := "", strings.NewReplacer("|", `\|`).Replace
	flags.VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		if f.NoOptDefVal != "" && value != "" {
			value = "[=" + value + "]"
		} else if value != "" {
			value = " " + value
		}
		if !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		table += fmt.Sprintf("| `--%s%s` | %s%s |\n", f.Name, cell(value), cell(usage), note(f))
	})
	if table == "" {
		return ""
	}
	return "\n| flag | meaning |\n| --- | --- |\n" + table
}

// describe writes the scenarios' commands once, from s09, which has every flag, and notes how the others differ.
func describe(cmd *cobra.Command) string {
	if cmd.Name() == order.Acknowledgement || cmd.Name() == order.Retry {
		return ""
	}
	text, title := "", strings.TrimSuffix(cmd.UseLine(), " [flags]")
	var twins []*cobra.Command
	for _, scenario := range []string{order.Acknowledgement, order.Retry} {
		if twin, rest, _ := cmd.Root().Find([]string{scenario, cmd.Name()}); len(rest) == 0 && cmd.HasParent() &&
			cmd.Parent().Name() == order.OnceOnly {
			twins, title = append(twins, twin), strings.Replace(title, order.OnceOnly, scenario+"|"+order.OnceOnly, 1)
		}
	}
	if !cmd.HasSubCommands() || cmd.Name() == "completion" {
		return fmt.Sprintf("\n## `%s`\n\n%s.\n", title, cmd.Short) +
			flagTable(cmd.LocalFlags(), func(f *pflag.Flag) (note string) {
				for _, twin := range twins {
					if other := twin.Flags().Lookup(f.Name); other == nil {
						note += "; not in " + twin.Parent().Name()
					} else if other.DefValue != f.DefValue {
						note += "; " + other.DefValue + " by default in " + twin.Parent().Name()
					}
				}
				return note
			})
	}
	for _, child := range cmd.Commands() {
		text += describe(child)
	}
	return text
}

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/commands.md"
	root := commandTree()
	want := "# Commands\n\nGenerated from `lab`'s own help by `make docs`. " +
		"A `time` is milliseconds (`10000`) or a duration (`10s`).\n" +
		"[Events and exit codes](events.md) lists what the commands print, and the variables. " +
		"Every command takes these flags:\n" +
		flagTable(root.PersistentFlags(), func(*pflag.Flag) string { return "" }) + describe(root)
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, _ := os.ReadFile(path); strings.ReplaceAll(string(have), "\r\n", "\n") != want {
		t.Fatal("docs/commands.md is out of date: run `make docs`")
	}
}

var (
	mention     = regexp.MustCompile("(?m)(?:`|^(?:\\$ )?)(?:\\./scripts/lab|\\.\\\\scripts\\\\lab\\.cmd|lab) ([^`#\n]+)")
	commandWord = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	link        = regexp.MustCompile(`\]\(([^):#]+)[)#]`)
)

// Console blocks are also run, by the end-to-end tests. This covers prose, and blocks that are only shown.
func TestTheManualNamesOnlyWhatExists(t *testing.T) {
	top, _ := filepath.Glob("../../*.md")
	below, _ := filepath.Glob("../../*/*.md")
	root := commandTree()
	for _, path := range append(top, below...) {
		content, _ := os.ReadFile(path)
		content = bytes.ReplaceAll(content, []byte("| `VERSION` | `lab "), nil) // Its first field is called lab.
		for _, found := range mention.FindAllStringSubmatch(string(content), -1) {
			words := ownArgs(strings.Fields(found[1]))
			cmd, rest, _ := root.Find(words)
			if found[0][0] == 'l' && cmd == root {
				continue // A line of prose that begins with the word.
			}
			if cmd.HasSubCommands() && len(rest) > 0 && commandWord.MatchString(rest[0]) {
				t.Errorf("%s: no command in %q", path, found[0])
			}
			for _, word := range words {
				name, _, _ := strings.Cut(strings.TrimPrefix(word, "--"), "=")
				if strings.HasPrefix(word, "--") && name != "help" && cmd.Flag(name) == nil &&
					(cmd == root || !cmd.HasSubCommands()) {
					t.Errorf("%s: no flag %s in %q", path, word, found[0])
				}
			}
		}
		for _, target := range link.FindAllStringSubmatch(string(content), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), target[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
