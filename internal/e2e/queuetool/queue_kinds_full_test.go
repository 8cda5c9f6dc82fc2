//go:build full

package queuetool_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

// kinds is a DLQ that holds one client's letters of every kind.
type kinds struct {
	e2e.Production
	client     e2e.JMS
	queue, dlq string
	sent       map[string]e2e.Letter // by kind, as the client read them before they died
}

func deadKinds(p e2e.Production, client e2e.Client) kinds {
	k := kinds{Production: p, client: p.JMS(client), sent: map[string]e2e.Letter{}}
	k.queue, k.dlq = p.MakeQueueAndDLQ()
	k.client.SendKinds(k.queue)
	for _, letter := range k.client.TakeAll(k.queue) {
		k.sent[letter.Kind()] = letter
	}
	k.client.SendKinds(k.queue)
	p.Kill(k.queue)
	p.Holds(k.dlq, len(k.sent))
	return k
}

// ids are those that lab prints for the letters on a queue.
func (k kinds) ids(queue string) []string {
	return k.OK("queue browse "+queue).Values("BROWSE", "JMSMessageID")
}

// arrive checks that the client gets these kinds, as edit changes them, and under these IDs.
func (k kinds) arrive(names, ids []string, edit func(*e2e.Letter)) {
	k.Helper()
	want, got := map[string]e2e.Letter{}, map[string]e2e.Letter{}
	for _, name := range names {
		letter := k.sent[name]
		letter.ID, letter.Properties = "", maps.Clone(letter.Properties)
		edit(&letter)
		want[name] = letter
	}
	letters := k.client.TakeAll(k.queue)
	for _, letter := range letters {
		if !slices.Contains(ids, letter.ID) {
			k.Errorf("%s came as %s, and lab printed %.200s", letter.Kind(), letter.ID, strings.Join(ids, " "))
		}
		letter.ID = ""
		got[letter.Kind()] = letter
	}
	if diff := cmp.Diff(want, got); diff != "" || len(letters) != len(names) {
		k.Errorf("%d of %d letters came (-want +got):\n%s", len(letters), len(names), diff)
	}
}

func (k kinds) all() []string { return slices.Collect(maps.Keys(k.sent)) }

func unchanged(*e2e.Letter) {}

// replays moves the letters of these kinds, which must all go and arrive as edit changes them.
func (k kinds) replays(names []string, flags string, edit func(*e2e.Letter)) {
	k.Helper()
	picks := `.headers.kind | IN("` + strings.Join(names, `", "`) + `")`
	replay := ends(k.Exec("queue replay "+k.dlq+" --all --yes "+flags+" --where", picks), exit.OK,
		fmt.Sprint("REPLAYED kept=0 replayed=", len(names)))
	k.Holds(k.dlq, len(k.sent)-len(names))
	k.arrive(names, replay.Values("REPLAY", "JMSMessageID"), edit)
}

func (k kinds) areBrowsedAndFiltered() {
	shown := ends(k.OK("queue browse "+k.dlq+" --headers --body"), exit.OK, fmt.Sprint("SUMMARY visible=", len(k.sent)))
	bodies := shown.Values("BROWSE", "body")
	if len(bodies) != len(k.sent) || slices.Contains(bodies, "unknown") ||
		!slices.Contains(bodies, "<pay currency='eur'/>") {
		k.Errorf("the bodies shown are %.60q", bodies)
	}
	for filter, want := range map[string]int{
		".headers.tenantId > 101":                             8,
		".headers.tenantId < 100":                             3,
		".headers.aBoolean == true and .headers.aByte < 0":    len(k.sent),
		`.headers.aDouble == 2 and .headers.aString == "007"`: len(k.sent),
		`.headers.kind == "map" and .body.Short == 300`:       1,
		`.headers.kind == "json" and .body.sum > 1`:           1,
		`.from == "` + k.queue + `"`:                          len(k.sent),
		".size > 100000":                                      2,
	} {
		ends(k.Exec("queue browse "+k.dlq+" --where", filter), exit.OK, fmt.Sprint("SUMMARY matched=", want))
	}
	k.OK("queue discard "+k.dlq+" --yes --where .headers.tenantId>101", "DISCARDED messages=8")
	left := slices.DeleteFunc(k.all(), func(name string) bool { return k.sent[name].Number("tenantId") > 101 })
	replay := k.OK("queue replay " + k.dlq + " --all --yes")
	k.arrive(left, replay.Values("REPLAY", "JMSMessageID"), unchanged)
}

func (k kinds) areReplayed() { k.replays(k.all(), "", unchanged) }

func (k kinds) areExportedAndImported() {
	k.OK("queue export "+k.dlq+" all.jsonl", fmt.Sprint("EXPORTED kept=0 messages=", len(k.sent)))
	k.Holds(k.dlq, len(k.sent))
	k.OK("queue import "+k.queue+" all.jsonl --yes", fmt.Sprint("IMPORTED messages=", len(k.sent)))
	k.arrive(k.all(), k.ids(k.dlq), unchanged)
}

func (k kinds) comeBackFromADiscard() {
	ids := k.ids(k.dlq)
	k.OK("queue discard "+k.dlq+" --all --yes --save saved.jsonl", fmt.Sprint("DISCARDED messages=", len(k.sent)))
	k.Holds(k.dlq, 0)
	k.OK("queue import "+k.dlq+" saved.jsonl --yes", fmt.Sprint("IMPORTED messages=", len(k.sent)))
	k.OK("queue replay " + k.dlq + " --all --yes")
	k.arrive(k.all(), ids, unchanged)
}

func (k kinds) takeNewHeaders() {
	k.replays(k.all(), "--set-header note=7 --set-header aShort:=8 --set-header aLong:=9 --set-header aFloat:=1.5 "+
		"--set-header mended:=true --remove-header aInteger", func(m *e2e.Letter) {
		delete(m.Properties, "aInteger")
		maps.Copy(m.Properties, map[string]string{
			"note": "String:7", "aShort": "Short:8", "aLong": "Long:9", "aFloat": "Float:1.5", "mended": "Boolean:true",
		})
	})
}

func (k kinds) takeNewFields() {
	edits := strings.NewReplacer(`"sum": 1.50`, `"sum": 2`, `"sum":1,`, `"sum":2,`, "sum=Long:1", "sum=Long:2")
	k.replays([]string{"json", "jsonBytes", "map"}, "--set-field sum:=2",
		func(m *e2e.Letter) { m.Body = edits.Replace(m.Body) })
	ends(k.Exec("queue replay "+k.dlq+" --all --yes --set-field sum:=2"), exit.Failure, "REPLAYED replayed=0")
	k.Holds(k.dlq, len(k.sent)-3)
}

func (k kinds) takeNewText() {
	k.replays([]string{"xml", "largeText"}, "--replace eur=EURO",
		func(m *e2e.Letter) { m.Body = strings.ReplaceAll(m.Body, "eur", "EURO") })
}

// outliveAKilledEdit leaves each letter beside its edited copy, for the rerun to tell apart.
func (k kinds) outliveAKilledEdit() {
	replay := "queue replay " + k.dlq + " --all --yes --remove-header aLong"
	killedAt(k.Lab, answerTo(isRemoval), replay)
	k.OK(replay)
	k.Holds(k.dlq, 0)
	k.arrive(k.all(), k.ids(k.queue), func(m *e2e.Letter) { delete(m.Properties, "aLong") })
}

var worksOnKinds = map[string]func(kinds){
	"browse": kinds.areBrowsedAndFiltered, "replay": kinds.areReplayed, "export": kinds.areExportedAndImported,
	"discard": kinds.comeBackFromADiscard, "set-header": kinds.takeNewHeaders, "set-field": kinds.takeNewFields,
	"replace": kinds.takeNewText,
}

func TestEveryKindOfLetterIsWhole(t *testing.T) {
	t.Parallel()
	for _, client := range e2e.Clients {
		for name, work := range worksOnKinds {
			t.Run(string(client)+"/"+name, func(t *testing.T) { work(deadKinds(e2e.OnProduction(t), client)) })
		}
		t.Run(string(client)+"/killed", func(t *testing.T) { deadKinds(e2e.OnProduction(t), client).outliveAKilledEdit() })
	}
}

func TestEveryKindOfLetterIsWholeAtOtherAddresses(t *testing.T) {
	t.Parallel()
	for name, work := range worksOnKinds {
		t.Run("amqps/"+name, func(t *testing.T) {
			p := e2e.OnProduction(t)
			p.Lab = p.With("LAB_CA_FILE=" + p.CAFile)
			work(deadKinds(p.Over("amqps", p.TLSOnly), e2e.Qpid))
		})
		t.Run("stomp/"+name, func(t *testing.T) {
			p := e2e.OnProduction(t)
			work(deadKinds(p.Over("stomp", p.Admin.Host), e2e.Core))
		})
	}
}

// Artemis shows AMQP only a part of some compressed bodies.
func TestACompressedLetterIsEditedWholeOrKept(t *testing.T) {
	t.Parallel()
	k := deadKinds(e2e.OnProduction(t), e2e.Compressing)
	edited := k.Exec("queue replay " + k.dlq + " --all --yes --remove-header aLong")
	kept := k.Count(k.dlq)
	if kept > 2 || (kept > 0 && !strings.Contains(edited.String(), "compressed")) {
		t.Fatalf("only the two large ones may stay:\n%s", edited)
	}
	var left []string
	for _, letter := range k.client.Browse(k.dlq) {
		left = append(left, letter.Kind())
	}
	k.arrive(slices.DeleteFunc(k.all(), func(name string) bool { return slices.Contains(left, name) }),
		edited.Values("REPLAY", "JMSMessageID"), func(m *e2e.Letter) { delete(m.Properties, "aLong") })
	k.arrive(left, k.OK("queue replay "+k.dlq+" --all --yes").Values("REPLAY", "JMSMessageID"), unchanged)
}

func TestAMQPOverTLSVerifiesTheBroker(t *testing.T) {
	t.Parallel()
	p := e2e.OnProduction(t)
	queue, overTLS := p.MakeQueue(p.Prefix, nil), p.Over("amqps", p.TLSOnly)
	overTLS.Exec("queue send "+queue+" --yes --body x").Refuses(exit.NoBroker, "cannot be verified", "--ca-file")
	overTLS.OK("queue send "+queue+" --yes --body x --ca-file "+p.CAFile, "SEND")
	p.Holds(queue, 1)
}

func TestASentMessageHasItsTypesAndItsID(t *testing.T) {
	t.Parallel()
	p := e2e.OnProduction(t)
	queue := p.MakeQueue(p.Prefix, nil)
	for _, client := range e2e.Clients {
		sent := p.OK("queue send "+queue+" --yes --body hello --header a=7 --header n:=7 --header b:=false", "SEND")
		got := p.JMS(client).TakeAll(queue)
		want := map[string]string{"a": "String:7", "n": "Integer:7", "b": "Boolean:false"}
		if len(got) != 1 || got[0].Body != "text String:hello" || !got[0].Persistent || !maps.Equal(got[0].Properties, want) {
			t.Fatalf("%s got %+v from\n%s", client, got, sent)
		}
		// Qpid names the type of an ID, and for OpenWire Artemis makes one up.
		id := strings.Replace(got[0].ID, "AMQP_UUID:", "", 1)
		if client != e2e.OpenWire && id != sent.Values("SEND", "JMSMessageID")[0] {
			t.Errorf("%s got %s from\n%s", client, got[0].ID, sent)
		}
	}
}

func TestAPortWithOnlySTOMPServesWorkByHeaders(t *testing.T) {
	t.Parallel()
	p := e2e.OnProduction(t)
	k := deadKinds(p.Over("stomp", p.STOMPOnly), e2e.Core)
	for _, command := range []string{
		"browse %s --body", "export %s all.jsonl", "discard %s --all --yes --save all.jsonl",
		"discard %s --yes --where .size==0", "replay %s --all --yes --set-field sum:=2",
	} {
		k.Exec("queue "+fmt.Sprintf(command, k.dlq)).Refuses(exit.Failure, "amqp://")
		k.Holds(k.dlq, len(k.sent))
	}
	k.OK("queue discard "+k.dlq+" --yes --match headers.kind=xml", "DISCARDED messages=1")
	delete(k.sent, "xml")
	k.areReplayed()
}
