package check

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"acklab/internal/broker/policy"
	"acklab/internal/crashtest"
	"acklab/internal/platform/proc"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
	"acklab/internal/teach/worksheet"
)

const addressSettingFile = "address-setting.xml"

// element is any of an XML file's.
type element struct {
	XMLName  xml.Name
	Match    string    `xml:"match,attr"`
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// addressSettings finds them at any depth, so a whole broker.xml will do.
func (e element) addressSettings() (found []element) {
	if e.XMLName.Local == "address-setting" {
		return []element{e}
	}
	for _, child := range e.Children {
		found = append(found, child.addressSettings()...)
	}
	return found
}

// parseAddressSetting reads the retry settings as Artemis would for the queue, its defaults included.
func parseAddressSetting(saved []byte, queue string) (policy.Overrides, error) {
	lines, err := worksheet.Lines(saved)
	if err != nil {
		return policy.Overrides{}, fmt.Errorf("line %w", err)
	}
	decoder := xml.NewDecoder(strings.NewReader(strings.Join(lines, "\n")))
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil } // It is text by now.
	var file element
	for {
		var top element
		if err := decoder.Decode(&top); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return policy.Overrides{}, fmt.Errorf("%w. Mend that line.", err)
		}
		file.Children = append(file.Children, top)
	}
	switch settings := file.addressSettings(); {
	case len(settings) != 1:
		return policy.Overrides{}, fmt.Errorf("it has %d <address-setting> elements. Write exactly one.", len(settings))
	case !matchesAddress(strings.Split(settings[0].Match, "."), strings.Split(queue, ".")):
		return policy.Overrides{}, fmt.Errorf(`match=%.80q does not cover %s, so Artemis would not apply it. `+
			`Write match="lab.#".`, settings[0].Match, queue)
	default:
		return settings[0].overrides()
	}
}

// matchesAddress follows Artemis's wildcards: * is one word, and # any number of them.
func matchesAddress(pattern, words []string) bool {
	reached := []int{0}
	for _, part := range pattern {
		var next []int
		for at := range len(words) + 1 {
			afterOne := at > 0 && slices.Contains(reached, at-1) && (part == "*" || part == words[at-1])
			if afterOne || (part == "#" && len(reached) > 0 && at >= reached[0]) {
				next = append(next, at)
			}
		}
		reached = next
	}
	return slices.Contains(reached, len(words))
}

func (e element) overrides() (policy.Overrides, error) {
	const artemisAttempts = 10
	o := policy.Overrides{MaxAttempts: new(artemisAttempts), DelayMs: new(int64(0)), Multiplier: new(1.0)}
	seen := map[string]bool{}
	for _, child := range e.Children {
		name, text := child.XMLName.Local, strings.TrimSpace(child.Text)
		if seen[name] {
			return o, fmt.Errorf("<%s> is there twice. Remove one.", name)
		}
		seen[name] = true
		var err error
		switch name {
		case "max-delivery-attempts":
			*o.MaxAttempts, err = strconv.Atoi(text)
		case "redelivery-delay":
			*o.DelayMs, err = strconv.ParseInt(text, 10, 64)
		case "max-redelivery-delay":
			o.MaxDelayMs = new(int64(0))
			*o.MaxDelayMs, err = strconv.ParseInt(text, 10, 64)
		case "redelivery-delay-multiplier":
			*o.Multiplier, err = strconv.ParseFloat(text, 64)
		case "redelivery-collision-avoidance-factor":
			var spread float64
			if spread, err = strconv.ParseFloat(text, 64); err == nil && spread != 0 {
				return o, fmt.Errorf("<%s> makes each wait random, so no verdict would hold. Set it to 0.", name)
			}
		case "dead-letter-address", "expiry-address": // The lab keeps its own.
		default:
			return o, fmt.Errorf("<%.80s> is not judged here. Use max-delivery-attempts, redelivery-delay, "+
				"redelivery-delay-multiplier and max-redelivery-delay.", name)
		}
		if err != nil {
			return o, fmt.Errorf("<%s> holds %.40q. Write a bare number: a time is in whole milliseconds.", name, text)
		}
	}
	if o.MaxDelayMs == nil {
		o.MaxDelayMs = new(10 * *o.DelayMs)
	}
	if err := o.Check(); err != nil {
		return o, fmt.Errorf("%w. Change it.", err)
	}
	return o, nil
}

func runAddressSetting(ctx context.Context, scene crashtest.Scene, answer crashtest.Program, _ ExerciseOptions) error {
	saved, err := proc.ReadAtMost(filepath.Join(answer.Command.Dir, addressSettingFile), worksheet.MaxSize+1)
	if err != nil {
		return crashtest.Found(crashtest.Settings, 0,
			"Your answer cannot be read (%v). Restore it from the ZIP that the lab came in.", err)
	}
	overrides, err := parseAddressSetting(saved, scene.Lane.Queue(order.Orders))
	if err != nil {
		return crashtest.Found(crashtest.Settings, 0, "In %s, %v", addressSettingFile, err)
	}
	run := scenario.LaneRun{Broker: scene.Broker, Home: scene.Home, Lane: scene.Lane, Emit: scene.Emit, Say: scene.Say}
	return setPolicy(ctx, run, overrides)
}

func playAddressSetting(ctx context.Context, t *trial) error {
	if err := t.inScene(t.exercise.Role, func(scene crashtest.Scene) error {
		return runAddressSetting(ctx, scene, t.program, ExerciseOptions{})
	}); err != nil {
		return err
	}
	return t.sitOutOutage(ctx)
}
