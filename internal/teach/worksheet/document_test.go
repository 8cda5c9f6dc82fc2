package worksheet

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const clean = "# T\n```console\n$ lab s05 produce --id \"é 1\" &\nSEND businessId=\"é 1\"\n...\n[17]\n$ wait\n```\n"

func meaning(doc *Document) string {
	var out strings.Builder
	for _, c := range doc.Commands() {
		fmt.Fprintf(&out, "%q %v %v %d", c.Args, c.Background, c.Wait, c.Code)
		for _, expected := range c.Expected {
			fmt.Fprint(&out, expected.Skip, expected.Event)
		}
	}
	return out.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	encoded := func(e encoding.Encoding) string {
		text, _ := e.NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		return text
	}
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	want, _ := Parse([]byte(clean))
	for name, text := range map[string]string{
		"BOM": encoded(unicode.UTF8BOM), "CR": swap("\n", "\r"),
		"UTF-16":      encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16 BE":   encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"stray space": swap("\n", " \t\n\n", "s05 ", "s05  \u00a0"),
		"indented":    swap("\n", "\n        "), "quoted": swap("\n", "\n> "), "tildes": swap("```", "~~~~"),
		"PowerShell": swap("$ lab", `PS C:\my lab> .\scripts\lab.cmd`, "$ wait", "PS> wait"),
		"cmd":        swap("$ lab", `C:\lab>scripts\lab.cmd`), "bash": swap("$ lab", "ann@box:~/lab$ ./scripts/lab"),
		"pasted":           swap("SEND businessId=\"é", "\x1b[1;36mSEND\x1b[0m businessId=\"e\u0301"),
		"no last line end": strings.TrimSpace(clean), "braces": swap("console", "{.console}"),
		"capital": swap("console", " Console"), "ellipsis": swap("...", "…"),
		"shown only": clean + "````md\n```console\n$ lab x\n```\n````\n```console norun\n$ git status | less\nanything\n```",
	} {
		doc, err := Parse([]byte(text))
		if err != nil || meaning(doc) != meaning(want) {
			t.Errorf("%s: %v", name, err)
		} else if again, _ := doc.Rewritten(nil); !bytes.Equal(again, []byte(text)) {
			t.Errorf("%s is written back as %q", name, again)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for body, want := range map[string]string{
		"$ lab a\n```console\n$ lab b": "1: This code fence is never closed",
		"lab version":                  "2: This command has no prompt",
		"SEND":                         "2: This output comes before",
		"$ lab a | less":               "2: This command uses a pipe",
		"$ lab a 2>&1":                 "2: This command uses a pipe",
		"$ lab a --id \"x":             "2: This command has an unclosed",
		"$ lab a \\":                   "2: This command goes on",
		"$ laboratory":                 "2: \"laboratory\" is not a lab command",
		"$ lab a\nNote: hello":         "3: \"Note: hello\" does not start with an event name",
		"$ lab a\nSEND id":             "3: \"id\" is not key=value",
		"$ lab a\n[1]\nSEND":           "4: This line follows the exit code",
		"$ lab a\x00":                  "2: This line is not UTF-8",
		"$ lab a --id café\n# \xa3":    "3: This line is not UTF-8 text. Save the file as UTF-8.",
		strings.Repeat("x", MaxSize):   "1: The file is larger",
	} {
		if _, err := Parse([]byte("```console\n" + body + "\n```")); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.30q gave %v", body, err)
		}
	}
}

// Any input parses or names a line; and what parses can be updated without changing its commands.
func FuzzParse(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte("> ~~~console unordered\r> PS> lab a 'b c' # d\r> X y=\"z\"\r> ~~~"))
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := Parse(data)
		if err != nil {
			if fault, ok := errors.AsType[*Error](err); !ok || fault.Line < 1 {
				t.Fatal(err)
			}
			return
		}
		fresh := map[*Command][]string{}
		for _, command := range doc.Commands() {
			if !command.Wait {
				fresh[command] = []string{"SEND a=1", "[3]"}
			}
		}
		written, err := doc.Rewritten(fresh)
		if err != nil {
			return // The encoding cannot hold what it was read as; the file is left alone.
		}
		if again, err := Parse(written); err != nil || len(again.Commands()) != len(doc.Commands()) {
			t.Fatalf("%q became %q: %v", data, written, err)
		}
	})
}
