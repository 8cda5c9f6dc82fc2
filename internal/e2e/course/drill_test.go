package course_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// drilling is a terminal with a drill under way, and a folder of its own.
type drilling struct {
	e2e.Lab
	dlq, orders string
}

func drill(l e2e.Lab, seed int) drilling {
	l.Helper()
	l.Dir = l.TempDir()
	dlq := l.OK(fmt.Sprint("drill start --seed ", seed),
		fmt.Sprint("DRILL_STARTED letters=300 seed=", seed)).Events[0].Get(
		"queue")
	return drilling{l, dlq, l.Lane(order.OnceOnly).Queue(order.Orders)}
}

func (d drilling) queue(command, flags string) e2e.Outcome {
	d.Helper()
	return d.OK("queue " + command + " " + d.dlq + " " + flags)
}

// solve follows the worksheet's hints, and knows only what the commands print.
func (d drilling) solve() {
	d.Helper()
	worked := d.OK("s09 ledger").Values("ENTRY", "businessId")
	for _, batch := range d.queue("browse", "--group-by headers.batch").Values("GROUP", "key") {
		match := "--match headers.batch=" + batch
		letter := d.queue("browse", match+" --limit 1 --headers --body").Events[0]
		var headers, body map[string]string
		e2e.Must(d.T, json.Unmarshal([]byte(letter.Get("headers")), &headers))
		isJSON := json.Unmarshal([]byte(letter.Get("body")), &body) == nil
		switch {
		case slices.Contains(worked, headers["businessId"]), !isJSON, body["customer"] == "load-test":
			d.queue("discard", match+" --save discarded.jsonl")
		case body["priorityClass"] != headers["priorityClass"]:
			d.queue("replay", match+" --all --set-field priorityClass="+headers["priorityClass"])
		default:
			d.queue("replay", match+" --all")
		}
	}
	d.OK("drill work", "DRILL_WORKED rejected=0")
}

func (d drilling) fails(events ...string) e2e.Outcome {
	d.Helper()
	return d.Exec("drill verify").Is(exit.Failure, events...)
}

func TestTheWorksheetsMethodSolvesEverySeed(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		for seed := range map[string]int{"builtin": e2e.Repeats(5, 20), "artemis": 2}[l.Engine] {
			d := drill(l, seed+1)
			d.solve()
			verdict := d.OK("drill verify", "DRILL lost=0 doubled=0 remaining=0 unwanted=0")
			done := len(d.OK("s09 ledger").Named("ENTRY"))
			story := d.OK("evidence") // To evidence, the junk that was discarded is lost.
			if verdict.Number(verdict.Events[0], "recovered") == 0 ||
				!story.Matches(story.Events[300],
					fmt.Sprint("EVIDENCE sent=300 pending=0 dead=0 unknown=0 doubled=0 done=", done, " lost=", 300-done)) {
				l.Fatal(verdict, story)
			}
			d.OK("clear")
			d.Exec("drill verify").Refuses(exit.Usage, "has no drill")
		}
	})
}

// Seed 5 has 66 letters of an outage (b79), 117 with a bad field, 72 already worked (b57) and 45 of junk (b13).
const worksheetSeed = 5

func TestDoingNothingAndReplayingAllFailTheDrill(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		d := drill(l, worksheetSeed)
		d.OK("drill work", "DRILL_WORKED worked=0 rejected=0")
		d.fails("MISTAKE problem=untouched count=300",
			"DRILL recovered=0 lost=0 doubled=0 remaining=300").Says("still dead letters", "--seed 5")
		d.queue("replay", "--all")
		d.fails("MISTAKE problem=unsafe count=117", "MISTAKE problem=unworked count=183",
			"DRILL recovered=0 lost=0 remaining=300").Says("lab drill work")
		d.OK("drill work", "DRILL_WORKED worked=183 rejected=117")
		d.fails("MISTAKE problem=reworked count=72 example=b57-1",
			"MISTAKE problem=junk-worked count=45 example=b13-1", "MISTAKE problem=unrecovered count=117",
			"DRILL recovered=66 lost=0 doubled=72 remaining=117 unwanted=45").Says("worked again", "no customer's orders")
	})
}

func TestDiscardingAllFailsTheDrillUntilTheCopyIsImportedOnce(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		d := drill(l, worksheetSeed)
		d.queue("export", "outage.jsonl --match headers.batch=b79")
		d.queue("discard", "--all")
		d.fails("MISTAKE problem=lost count=183", "DRILL recovered=0 lost=183 doubled=0 remaining=0").Says("never worked")
		d.queue("import", "outage.jsonl")
		d.fails("MISTAKE problem=lost count=117", "MISTAKE problem=untouched count=66", "DRILL remaining=66")
		d.queue("import", "outage.jsonl")
		d.fails("MISTAKE problem=lost count=117", "MISTAKE problem=copied count=66", "DRILL remaining=132")
		d.queue("replay", "--all --to "+d.orders)
		d.OK("s09 produce --id b59-2")
		d.OK("drill work", "DRILL_WORKED worked=133")
		d.queue("send", "--body hello")
		d.fails("MISTAKE problem=lost count=117", "MISTAKE problem=doubled count=66",
			"MISTAKE problem=forged count=1 example=b59-2", "MISTAKE problem=stranger count=1",
			"DRILL recovered=0 lost=117 doubled=66 remaining=1 unwanted=1")
	})
}

func TestTheDrillNeedsACopyOfWhatIsThrownAway(t *testing.T) {
	const done, junk = " --match headers.batch=b57", " --match headers.batch=b13"
	for name, way := range map[string]struct {
		commands []string
		unsaved  int
	}{
		"no copy":          {[]string{"discard %s --all"}, 117},
		"a copy of some":   {[]string{"export %s some.jsonl" + done, "discard %s --all"}, 45},
		"a copy too late":  {[]string{"discard %s" + junk, "export %s rest.jsonl", "discard %s --all"}, 45},
		"a rehearsed copy": {[]string{"discard %s --all --save s.jsonl --dry-run", "discard %s --all"}, 117},
		"consumed":         {[]string{"consume %s --count 117"}, 117},
		"exported first":   {[]string{"export %s all.jsonl", "discard %s" + junk, "consume %s --count 72"}, 0},
		"some of each": {
			[]string{"export %s some.jsonl" + done, "discard %s --save s.jsonl" + junk, "discard %s --all"}, 0,
		},
		"set aside": {[]string{"replay %s --all --to PARKING"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := drill(e2e.OnShared(t, "builtin"), worksheetSeed)
			d.queue("replay", "--all --match headers.batch=b79")
			d.queue("replay", "--all --match body.priorityClass=exp --set-field priorityClass=express")
			d.OK("drill work")
			names := strings.NewReplacer("%s", d.dlq, "PARKING", d.NewQueue("parking"))
			for _, command := range way.commands {
				d.OK("queue " + names.Replace(command))
			}
			if way.unsaved == 0 {
				d.OK("drill verify", "DRILL recovered=183")
				return
			}
			d.fails(fmt.Sprint("MISTAKE problem=unsaved count=", way.unsaved),
				fmt.Sprint("DRILL unsaved=", way.unsaved))
		})
	}
}

func TestTheDrillsWorkerRejectsARepairToTheWrongClass(t *testing.T) {
	t.Parallel()
	d := drill(e2e.OnShared(t, "builtin"), worksheetSeed)
	d.queue("replay", "--count 1 --match headers.batch=b59 --set-field priorityClass=standard")
	d.OK("drill work", "DRILL_WORKED worked=0 rejected=1")
}

func TestADrillNeedsAnUnusedNamespaceAndAVerdictNeedsADrill(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.Exec("drill verify --namespace typo").Refuses(exit.Usage, "has no drill")
	l.Exec("drill work --namespace typo").Refuses(exit.Usage, "has no drill")
	l.OK("s05 produce --namespace used")
	l.Exec("drill start --namespace used").Refuses(exit.Failure, "lab clear --force --namespace used")

	first, second := l.Start("drill start"), l.Start("drill start")
	if codes := []exit.Code{first.Finish().Code, second.Finish().Code}; !slices.Contains(codes, exit.OK) ||
		!slices.Contains(codes, exit.Failure) {
		t.Fatalf("two starts at once ended with %v", codes)
	}
	l.OK("namespaces", "NAMESPACE name=default orders=0 dlq=300", "NAMESPACE name=used")

	e2e.Must(t, order.Remove(l.Ctx(), l.Connect(), l.Lane(order.OnceOnly).Namespace))
	l.Exec("drill verify").Refuses(exit.Failure, "lacks the queues")
	for content, complaint := range map[string]string{
		"": "cut short", `{"format":1}`: "lists no letters", `{"format":2}`: "format 2", "{": "cannot be read",
	} {
		e2e.Must(t, os.WriteFile(filepath.Join(l.Box.Home.NamespaceDir(l.Prefix+"~default"), "drill.json"),
			[]byte(content), 0o600))
		l.Exec("drill verify").Refuses(exit.Failure, complaint)
	}
}

func TestTheIncidentStationIsProvisionedAndReset(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.OK("provision --station incident "+l.Prefix, "PROVISIONED namespaces=3 queues=12", "PROVISION")
	l.OK("drill start --namespace incident-mine")
	l.OK("station incident --reset", "CLEARED namespace=incident", "CLEARED namespace=incident-blind",
		"CLEARED namespace=incident-mine messages=300")
}

func TestATranscriptSavesNothingInTheCallersFolder(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.Dir = t.TempDir()
	for name, content := range map[string]string{"copy.jsonl": "mine", "body.txt": "hello"} {
		e2e.Must(t, os.WriteFile(filepath.Join(l.Dir, name), []byte(content), 0o600))
	}
	const queue = " lab.files.s05.orders "
	file := l.Transcript("$ lab s05 browse --namespace files", "...",
		"$ lab queue send"+queue+"--file body.txt", "SEND",
		"$ lab queue export"+queue+"copy.jsonl", "EXPORTED messages=1",
		"$ lab queue discard"+queue+"--all --save gone.jsonl", "DISCARDED messages=1",
		"$ lab queue import"+queue+"copy.jsonl", "IMPORTED messages=1",
		"$ lab queue browse"+queue+"--body", "BROWSE body=hello", "SUMMARY")
	l.Exec("run", file).Is(exit.OK, "PASS", "RUN")
	l.Exec("run", file, "--broker", l.Endpoint().URLWithLogin()).Is(exit.OK, "PASS", "RUN")
	left, _ := filepath.Glob(filepath.Join(l.Dir, "*"))
	if mine, _ := os.ReadFile(filepath.Join(l.Dir, "copy.jsonl")); len(left) != 2 || string(mine) != "mine" {
		t.Fatal(strings.Join(left, " "), string(mine))
	}
}

func TestEvidenceTellsAMovedLetterFromARepairedOne(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		d := drill(l, worksheetSeed)
		story := func(id string) string { return strings.Join(d.OK("evidence --draw "+id).Lines, "\n") }
		d.queue("replay", "--all --match headers.businessId=b59-1 --set-field priorityClass=express")
		d.OK("drill work", "DRILL_WORKED worked=1")
		d.Finds(story("b59-1"), "a new send, edited", "state=done")
		d.queue("replay", "--all --match headers.businessId=b79-1")
		d.Exec("s09 consume --ack auto --crash").Is(exit.Crash)
		d.Finds(story("b79-1"), "moved as it is", "state=lost", "confirmed with no work done")
	})
}
