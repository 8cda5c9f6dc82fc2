package artemis

import (
	"strings"
	"testing"
)

func TestMessagesWithAndWithoutAUserIDInOneMillisecond(t *testing.T) {
	entries, err := decodeListing(`[
		{"messageID": 1, "type": 3, "timestamp": 5, "userID": "ID:a"},
		{"messageID": 2, "type": 3, "timestamp": 5, "userID": ""},
		{"messageID": 3, "type": 3, "timestamp": 6, "userID": ""}]`)
	if err != nil {
		t.Fatal(err)
	}
	for i, twin := range []bool{false, true, false} { // The second's filter would pick the first too.
		if entries[i].Twin != twin {
			t.Errorf("message %d: Twin is %v", i+1, entries[i].Twin)
		}
	}
	filter := filterFor([]*entry{&entries[0], &entries[1]})
	if strings.Count(filter, "AMQUserID") != 1 || !strings.Contains(filter, " OR AMQUserID='ID:a'") {
		t.Errorf("the user ID is not read last: %s", filter)
	}
}
