package artemis

import (
	"strings"
	"testing"
)

func TestMessagesWithAndWithoutAUserIDInOneMillisecond(t *testing.T) {
	listed := snapshot{marks: map[uint64]int32{}}
	var entries []*entry
	for _, fields := range []map[string]any{
		{"type": int8(3), "timestamp": int64(5), "userID": "ID:a"},
		{"type": int8(3), "timestamp": int64(5), "userID": ""},
		{"type": int8(3), "timestamp": int64(6), "userID": ""},
	} {
		e := row{fields: fields}.entry()
		listed.count(e)
		entries = append(entries, &e)
	}
	for i, twin := range []bool{false, true, false} { // The second's filter would pick the first too.
		if listed.isTwin(*entries[i]) != twin {
			t.Errorf("message %d: want twin %v", i+1, twin)
		}
	}
	if filter := filterFor(entries[:2]); strings.Index(filter, "AMQUserID") < strings.Index(filter, " OR "+bareMark) {
		t.Errorf("the user ID is not read last: %s", filter)
	}
}
