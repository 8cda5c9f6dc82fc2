package event

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

type everyType struct {
	kind `event:"EVERY"`
	Subject
	Effect   Effect         `key:"effect"`
	Number   int            `key:"number"`
	Flag     bool           `key:"flag"`
	Ratio    float64        `key:"ratio"`
	Wait     time.Duration  `key:"waitMs"`
	Count    Count          `key:"count"`
	Limit    Limit          `key:"limit"`
	Note     string         `key:"note,optional"`
	Extra    int            `key:"extra,optional"`
	Switch   *bool          `key:"switch"`
	Priority *int           `key:"priority"`
	After    *time.Duration `key:"afterMs"`
}

func TestEveryTypeOfValueSurvivesBothForms(t *testing.T) {
	for name, c := range map[string]struct {
		typed everyType
		json  string
	}{
		"all set": {
			everyType{
				Subject: Subject{"a b", "order-1"}, Effect: Applied, Number: -7, Flag: true, Ratio: 1.5, Wait: 2 * time.Hour,
				Count: 3, Limit: 4, Note: "n", Extra: 5, Switch: new(true), Priority: new(9), After: new(time.Second),
			},
			`"businessId":"a b","order":"order-1","effect":"applied","number":-7,"flag":true,"ratio":1.5,"waitMs":7200000,` +
				`"count":3,"limit":4,"note":"n","extra":5,"switch":true,"priority":9,"afterMs":1000}`,
		},
		"optional fields left out": {
			everyType{Count: -1, Limit: -1},
			`"businessId":"","order":"","effect":"","number":0,"flag":false,"ratio":0,"waitMs":0,` +
				`"count":"unknown","limit":"unlimited"}`,
		},
		"pointers to zero kept": {
			everyType{Limit: 1, Switch: new(false), Priority: new(0), After: new(time.Duration(0))},
			`"businessId":"","order":"","effect":"","number":0,"flag":false,"ratio":0,"waitMs":0,"count":0,"limit":1,` +
				`"switch":false,"priority":0,"afterMs":0}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			made := Of(c.typed)
			if _, fields, _ := strings.Cut(string(made.JSONLine()), `Z",`); made.Name != "EVERY" || fields != c.json+"\n" {
				t.Errorf("got  %swant %s", made.JSONLine(), c.json)
			}
			fromText, err := Parse(made.String())
			if err != nil {
				t.Fatal(err)
			}
			var fromJSON Event
			if err := fromJSON.UnmarshalJSON(made.JSONLine()); err != nil {
				t.Fatal(err)
			}
			for form, e := range map[string]Event{"value": made, "text": fromText, "JSON": fromJSON} {
				if got := As[everyType](e); !reflect.DeepEqual(got, c.typed) {
					t.Errorf("from its %s: got %+v, want %+v", form, got, c.typed)
				}
			}
		})
	}
}

func TestAnAbsentFieldStaysZeroAndAnUndeclaredOneIsIgnored(t *testing.T) {
	got := As[everyType](Event{Name: "EVERY", Fields: []Field{{"number", 2}, {"newer", "x"}}})
	if !reflect.DeepEqual(got, everyType{Number: 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestAPartIsReadFromAnyKindThatEmbedsIt(t *testing.T) {
	subject := Subject{"a", "order-1"}
	e := Of(Kept{Subject: subject, MessageID: "ID:1", Reason: "r"})
	if As[Subject](e) != subject || As[Message](e).ID != "ID:1" {
		t.Errorf("%s gave %v and %v", e, As[Subject](e), As[Message](e))
	}
}

func TestFurtherFieldsFollowTheDeclaredOnes(t *testing.T) {
	rollback := Of(Rollback{Subject: Subject{"a", "order-1"}, Reason: "r"})
	got := Of(Step{BusinessID: "a", Step: rollback.Name, By: "consume", Details: WithoutSubject(rollback.Fields)})
	if want := "STEP businessId=a step=ROLLBACK by=consume atMs=0 gapMs=0 reason=r"; got.String() != want {
		t.Errorf("got %s", got)
	}
	if want := "ROLLBACK businessId=a order=order-1 reason=r"; rollback.String() != want {
		t.Errorf("the source became %s", rollback)
	}
}

func TestAStepKeepsTheNumbersOfALoggedEvent(t *testing.T) {
	var logged Event
	if err := logged.UnmarshalJSON(Of(Receive{Attempt: 2}).JSONLine()); err != nil {
		t.Fatal(err)
	}
	if line := string(Of(Step{Details: WithoutSubject(logged.Fields)}).JSONLine()); !strings.Contains(line,
		`"attempt":2}`) {
		t.Errorf("got %s", line)
	}
}

func TestIsMatchesAnyOfItsKinds(t *testing.T) {
	if e := Of(Ack{}); !e.Is(Commit{}, Ack{}) || e.Is(Commit{}, AckTimeout{}) || e.Is() {
		t.Errorf("%s is matched wrongly", e)
	}
}
