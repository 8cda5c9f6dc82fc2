package queuetool

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

var letter = messaging.Stored{
	Message: messaging.Message{Content: messaging.Content{
		Headers: map[string]string{"tenant": "north", "k": "9", "retry": "false"},
		Body:    []byte(`{"sum":12.50,"urgent":true,"items":[{"sku":"a"},{"sku":"b"}]}`),
	}},
	Sent: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC),
}

func TestAFilterThatIsNoTestIsRefused(t *testing.T) {
	for text, advice := range map[string]string{
		`.headers.tenant="south"`:                    `.headers.tenant == "south"`,
		`.headers.tenant |= "south"`:                 "==",
		`.body.sum += 1`:                             "==",
		`.body.sum //= 1`:                            "==",
		`.size > 0 and (.headers.tenant = "south")`:  "==",
		`select(.headers.tenant = "south") | true`:   "==",
		`"\(.from = "a")" != ""`:                     "==",
		`def f: .from = "a"; f`:                      "==",
		`[]|.[500000000]=1`:                          "==",
		`del(.headers.tenant)`:                       "tests nothing",
		`[] | setpath([500000000]; 1)`:               "tests nothing",
		`.headers.tenant == "north" or "south"`:      "on each side",
		`.tenant != "north"`:                         ".headers.NAME",
		`select(.size > 0) | .header.tenant != "no"`: "no field .header",
	} {
		for _, purpose := range []Purpose{ToLook, ToChange} {
			_, err := ParseFilter(purpose, []string{text}, nil)
			if exit.CodeOf(err) != exit.Usage || !strings.Contains(err.Error(), advice) {
				t.Errorf("%s: %v", text, err)
			}
		}
	}
}

// verdictOn is "yes", "no", or why the filter is undecided.
func verdictOn(t *testing.T, m messaging.Stored, purpose Purpose, wheres, matches []string) string {
	t.Helper()
	filter, err := ParseFilter(purpose, wheres, matches)
	if err != nil {
		t.Fatal(err)
	}
	picked, err := filter.Matches(t.Context(), m)
	switch {
	case err != nil && (picked || !isUndecided(err)):
		t.Fatalf("%s: %v, %v", wheres, picked, err)
	case err != nil:
		return "undecided: " + err.Error()
	case picked:
		return "yes"
	}
	return "no"
}

func TestAFilterForAChangeMeansWhatItSeemsToSay(t *testing.T) {
	for want, texts := range map[string][]string{
		"yes": {
			`.headers.tenant == "north"`, `.body.sum == 12.5`, `(.headers.k | tonumber) * 2 < 100`, `.body.urgent`,
			`select(.headers.tenant == "north")`, `.body.items[] | select(.sku == "b")`,
			`any(.body.items[]; .sku == "b")`,
			`.headers.absent == null`, `.headers.absent != "x"`, `.body.absent | not`, `.body != "junk"`,
			`.headers.k > "1"`,
			`.sentAt > "2026"`, `.sentAt < "2026-03-04T06:00:00Z"`, `.headers.tenant | IN("north", "south")`,
			`def big: . > 10; .body.sum | big`, `.headers.tenant | test("^n")`, `.body.sum as $sum | $sum >= 12.5`,
		},
		"no": {
			`.headers.tenant != "north"`, `.body.absent`, `select(.body.sum > 100)`, `empty`,
			`.body.items | all(.sku == "a")`,
			`(.body.absent // 0) > 1`, `.body.absent != null and .body.absent < 1`, `.body.sum <= 12`,
		},
		"tonumber": {
			`.headers.k > 100`, `100 < .headers.k`, `.headers.k != 9`, `.headers.k == 9`, `.headers.k > "100"`,
			`.body.sum != "12.50"`, `.headers.k | IN(9) | not`, `.headers.k * 2 != "18"`, `select(.headers.k > 100)`,
			`[.headers.k] | any(. > 100)`, `if .headers.k > 100 then true else false end`,
		},
		"double quotes":       {`.headers.retry != false`, `.body.urgent != "true"`},
		"absent":              {`.body.absent < 100`, `.from < "z"`},
		"one type":            {`.body.items > 1`, `.headers > "z"`},
		"both true and false": {`.body.items[].sku != "a"`},
		"in UTC": {
			`.sentAt < "yesterday"`, `.sentAt > "2026-03-04 23:00"`, `.sentAt < "2026-03-04T06:00:00+02:00"`,
		},
		"neither true nor false": {
			`.`, `"south"`, `.headers.retry`, `headers.retry`, `.headers.tenant | length`, `.headers.retry and true`,
			`select(.headers.retry)`, `.headers.tenant == "south", "north"`,
		},
	} {
		for _, text := range texts {
			got := verdictOn(t, letter, ToChange, []string{text}, nil)
			if got != want && (len(want) <= len("yes") || !strings.Contains(got, want)) {
				t.Errorf("%s: want %s, got %s", text, want, got)
			}
		}
	}
}

func TestALookKeepsJQsIdeaOfTruth(t *testing.T) {
	for _, text := range []string{
		`.headers.tenant`, `select(.headers.k)`, `.body.items[].sku == "b"`, `.body.sum and .body.sum > 1`,
	} {
		if got := verdictOn(t, letter, ToLook, []string{text}, nil); got != "yes" {
			t.Errorf("%s: %s", text, got)
		}
	}
}

func TestEveryPartOfAFilterCounts(t *testing.T) {
	unreadable := messaging.Stored{Message: letter.Message, BodyUnknown: true}
	unreadable.Body = nil
	binary := letter
	binary.Body = []byte{0x1f, 0x8b}
	for _, c := range []struct {
		m               messaging.Stored
		wheres, matches []string
		want            string
	}{
		{letter, []string{"false", "true"}, nil, "no"},
		{letter, []string{".headers.k > 1", "false"}, nil, "no"},
		{letter, []string{".headers.k > 1", "true"}, nil, "undecided"},
		{letter, nil, []string{"headers.k=9", "body.sum=12.50", "body.urgent=true"}, "yes"},
		{binary, []string{".body.keep != true"}, nil, "undecided"},
		{binary, []string{".body == null and .size == 2"}, nil, "yes"},
		{unreadable, []string{".size == 0"}, nil, "undecided"},
		{unreadable, nil, []string{"body.sum=null"}, "undecided"},
		{unreadable, nil, []string{"size=0", "headers.k=1"}, "no"},
		{unreadable, []string{`.headers.k == "9"`}, nil, "yes"},
	} {
		if got := verdictOn(t, c.m, ToChange, c.wheres, c.matches); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s %s: %s", c.wheres, c.matches, got)
		}
	}
}

func TestTheFieldsThatAFilterTakesToBeThere(t *testing.T) {
	for text, want := range map[string]string{
		`.headers.a != "x"`:                         ".headers.a",
		`.headers["a-b"] == "x" | not`:              ".headers.a-b",
		`.headers | .a != "x"`:                      ".headers .headers.a",
		`select(.body.items | length == 0)`:         ".body.items",
		`.headers.a == .headers.b`:                  ".headers.a .headers.b",
		`.headers.a == "x" or .headers.b == "y"`:    "",
		`.headers.a == null or .headers.a != "x"`:   "",
		`(.headers.a // "") != "x"`:                 "",
		`any(.body.items[]; .sku != "x") or .id<""`: ".id",
	} {
		filter, err := ParseFilter(ToChange, []string{text}, nil)
		if got := strings.Join(slices.Sorted(maps.Keys(filter.expectedFields())), " "); got != want || err != nil {
			t.Errorf("%s: %s, %v", text, got, err)
		}
	}
}
