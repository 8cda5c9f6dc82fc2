package drill

import (
	"reflect"
	"testing"
)

func TestASeedAlwaysDrawsTheSameLetters(t *testing.T) {
	first, again, other := lettersOf(7), lettersOf(7), lettersOf(8)
	if !reflect.DeepEqual(first, again) || reflect.DeepEqual(first, other) {
		t.Error("the letters do not follow from the seed")
	}
}

func TestNoIncidentYieldsToReplayingOrDiscardingAll(t *testing.T) {
	for seed := range 50 {
		letters := lettersOf(seed)
		if distinct := len(byBusinessID(letters)); len(letters) != letterCount || distinct != letterCount {
			t.Errorf("seed %d: %d letters, with %d business IDs", seed, len(letters), distinct)
		}
		causes, causeOfBatch := map[cause]bool{}, map[string]cause{}
		for _, l := range letters {
			batch := l.content.Headers["batch"]
			if earlier, seen := causeOfBatch[batch]; seen && earlier != l.Cause {
				t.Fatalf("seed %d: batch %s mixes %s and %s", seed, batch, earlier, l.Cause)
			}
			causes[l.Cause], causeOfBatch[batch] = true, l.Cause
		}
		if len(causes) < 3 {
			t.Errorf("seed %d has only the causes %v", seed, causes)
		}
	}
}
