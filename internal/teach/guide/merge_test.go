package guide

import "testing"

func TestMergingLosesNeitherTabsText(t *testing.T) {
	for name, c := range map[string]struct{ base, kept, typed, want string }{
		"one tab":                    {"a", "a", "b\n\n\n\nb ", "b\n\n\n\nb "},
		"one tab empties it":         {"a", "a", "", ""},
		"both began with nothing":    {"", "one", "two", "one\n\ntwo"},
		"the other typed nothing":    {"", "one", "", "one"},
		"both went on":               {"so", "so one", "so two", "so one\n\nso two"},
		"typing went on meanwhile":   {"two", "one\n\ntwo", "2", "one\n\n2"},
		"sent twice":                 {"", "one\n\ntwo", "two", "one\n\ntwo"},
		"sent again, longer":         {"", "tw", "two", "two"},
		"each changed a paragraph":   {"a\n\nb", "x\n\nb", "a\n\ny", "x\n\ny"},
		"one starts as another does": {"a", "a\n\nc", "ab\n\na", "a\n\nc\n\nab"},
		"the other emptied it":       {"a", "", "a and b", "a and b"},
		"emptied under new writing":  {"a", "a and b", "", "a and b"},
	} {
		if got := merged(c.base, c.kept, c.typed); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
