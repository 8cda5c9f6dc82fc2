package rabbitmq

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"time"

	"acklab/internal/event"
	"acklab/internal/messaging"
)

// frameOf writes each string as a short one, and each number at its own size.
func frameOf(kind byte, parts ...any) frame {
	var payload []byte
	for _, part := range parts {
		if text, isText := part.(string); isText {
			payload = append(append(payload, byte(len(text))), text...)
		} else {
			payload, _ = binary.Append(payload, binary.BigEndian, part)
		}
	}
	head := binary.BigEndian.AppendUint32([]byte{kind, 0, 1}, uint32(len(payload)))
	return slices.Concat(head, payload, []byte{frameEnd})
}

func call(called method, arguments ...any) frame {
	return frameOf(methodFrame, append([]any{called}, arguments...)...)
}

func settling(called method, tag uint64, flags byte) frame { return call(called, tag, flags) }

// holdingThree has been given the orders a, b and c, under the tags 1 to 3.
func holdingThree(consumeFlags byte) (c *connection, said *[]string) {
	said = &[]string{}
	c = newWitness("orders", func(e event.Event) {
		if !e.Is(event.Receive{}) {
			*said = append(*said, strings.TrimSpace(e.Name+" "+e.Get("order")+" "+e.Get("reason")))
		}
	}).connect()
	c.fromWorker(call(basicConsume, uint16(0), "orders", "", consumeFlags))
	c.fromBroker(call(basicConsumeOK, "tag"))
	for i, name := range []string{"a", "b", "c"} {
		c.expect(event.Subject{BusinessID: "id-" + name, Order: name}, "m-"+name)
		c.fromBroker(call(basicDeliver, "tag", uint64(i+1), byte(0), "", "orders"))
		const contentTypeAndMessageID = uint16(0x8080)
		c.fromBroker(frameOf(headerFrame, uint32(0), uint64(4), contentTypeAndMessageID, "text/plain", "m-"+name))
		c.fromBroker(frameOf(bodyFrame, []byte("id")))
		c.fromBroker(frameOf(bodyFrame, []byte("-"+name)))
	}
	return c, said
}

func TestEachWayToSettleIsCounted(t *testing.T) {
	for name, c := range map[string]struct {
		frames           []frame
		said             string
		inHand, underway int
	}{
		"nothing":       {nil, "", 3, 0},
		"one":           {[]frame{settling(basicAck, 2, 0)}, "ACK b", 2, 0},
		"up to one":     {[]frame{settling(basicAck, 2, 1)}, "ACK a, ACK b", 1, 0},
		"all":           {[]frame{settling(basicAck, 0, 1)}, "ACK a, ACK b, ACK c", 0, 0},
		"a strange tag": {[]frame{settling(basicAck, 9, 0)}, "", 3, 0},
		"a requeue":     {[]frame{settling(basicReject, 1, 1)}, "ROLLBACK a requeue", 2, 1},
		"a reject":      {[]frame{settling(basicReject, 1, 0)}, "ROLLBACK a reject", 2, 1},
		"a nack":        {[]frame{settling(basicNack, 2, 2)}, "ROLLBACK b requeue", 2, 1},
		"a nack of two": {[]frame{settling(basicNack, 2, 1)}, "ROLLBACK a reject, ROLLBACK b reject", 1, 2},
		"uncommitted":   {[]frame{call(txSelect), settling(basicAck, 1, 0)}, "", 3, 0},
		"committed":     {[]frame{call(txSelect), settling(basicAck, 1, 0), call(txCommit)}, "COMMIT a", 2, 0},
		"rolled back":   {[]frame{call(txSelect), settling(basicAck, 1, 0), call(txRollback), call(txCommit)}, "", 3, 0},
		"a closed channel": {
			[]frame{settling(basicAck, 2, 1), call(channelCloseOK)}, "ACK a, ACK b, ROLLBACK c disconnected", 0, 1,
		},
	} {
		connection, said := holdingThree(0)
		for _, f := range c.frames {
			connection.fromWorker(f)
		}
		counts, _ := connection.complete("orders", messaging.Counts{})
		got := strings.Join(*said, ", ")
		if got != c.said || counts.Delivering != c.inHand || counts.Scheduled != c.underway {
			t.Errorf("%s: %q, %+v", name, got, counts)
		}
	}
}

func TestAnAutomaticAcknowledgementLeavesNothingInHand(t *testing.T) {
	const noAck = 2
	c, said := holdingThree(noAck)
	counts, _ := c.complete("orders", messaging.Counts{})
	if counts != (messaging.Counts{Consumers: 1}) || len(*said) != 3 {
		t.Error(counts, *said)
	}
}

func TestAReturnedMessageIsCountedOnceUntilItIsTakenForGone(t *testing.T) {
	c, _ := holdingThree(0)
	c.end()
	age := func() {
		for _, m := range c.underway {
			m.vouched = time.Now().Add(-2 * transitTime)
		}
	}
	total := func(ready int) int {
		counts, _ := c.complete("orders", messaging.Counts{Visible: ready})
		return counts.Total()
	}
	if age(); total(1) != 3 || total(3) != 3 {
		t.Error("a message was missed, or counted twice")
	}
	if age(); total(0) != 0 {
		t.Error("a message that the broker dropped is still counted")
	}
}

func FuzzFrames(f *testing.F) {
	f.Add([]byte(slices.Concat(call(basicDeliver, "tag", uint64(7)), frameOf(headerFrame), call(channelCloseOK))))
	f.Add([]byte(slices.Concat(call(basicConsumeOK, "other"), call(basicGetOK), call(basicCancel, "tag"), openFrame("v"))))
	f.Fuzz(func(t *testing.T, written []byte) {
		c, _ := holdingThree(0)
		for frames := bytes.NewReader(written); ; {
			next, err := readFrame(frames)
			if err != nil {
				break
			}
			c.delayBefore(next)
			c.fromWorker(next)
			c.fromBroker(next)
		}
		c.end()
		if counts, _ := c.complete("orders", messaging.Counts{}); counts.Delivering+counts.Consumers > 0 {
			t.Errorf("a connection that has ended has %+v", counts)
		}
	})
}
