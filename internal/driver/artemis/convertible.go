package artemis

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"acklab/internal/amqp"
	"acklab/internal/driver/artemis/core"
)

// Artemis turns a core message into AMQP for a browser. If that fails, it dead-letters the message, or on a queue
// with no dead-letter address destroys it. So every browse first looks for such messages, and leaves them out.

// suspects leaves out AMQP messages, for which alone a filter sees a group sequence by that name.
const suspects = "(JMSXGroupSeq IS NULL OR NOT (JMSXGroupSeq >= 0))"

// notLabs leaves out the plain orders that lab itself sent over STOMP.
const notLabs = "(labLogged IS NULL OR __AMQ_CID IS NOT NULL OR __HDR_MESSAGE_ID IS NOT NULL" +
	" OR JMSXGroupSeq IS NOT NULL)"

// mostLeftOut keeps the selector short. Past it, no message of the queue is browsed.
const mostLeftOut = 200

// numberLimits are the properties that Artemis reads as a number, with the largest that each may be.
var numberLimits = map[string]int64{
	jmsGroupNumber: math.MaxInt32, groupSequence: math.MaxInt32, ingressTime: math.MaxInt64,
	amqpPrefix + "ORIGINAL_ENCODING": math.MaxInt16,
}

// whyUnconvertible is "" for a message that AMQP shows whole.
// A listing shows so many bytes of a body.
func (r row) whyUnconvertible(shown int) string {
	if r.fields["type"] == nil {
		return ""
	}
	for name, value := range r.properties {
		if !isConvertible(name, value) {
			return fmt.Sprintf("Artemis cannot turn its property %.40q into AMQP", name)
		}
	}
	start, _ := r.fields["BodyPreview"].([]byte)
	isLarge := r.fields["largeMessage"] == true
	fromJMS := r.properties[jmsConnection] != nil || r.properties[openWireID] != nil
	isCompressed, isCutShort := r.properties[compressed] == true, !r.hasWholeBody && len(start) == shown
	switch kind := r.number("type"); {
	case kind == textType && r.hasWholeBody && !isCompressed && !core.IsText(start):
		return "it is a text message with no text in it"
	case kind == textType || kind == bytesType:
		return ""
	case kind == untyped && len(start) == 0 && !isLarge:
		return ""
	case kind != objectType && kind != mapType && kind != streamType:
		return untypedBody
	case !fromJMS:
		return "no JMS client sent it, so Artemis may fail to read its body"
	case kind == objectType && !isLarge && !isCompressed && !beginsWithLength(start):
		return "it is an ObjectMessage with no object, which Artemis cannot turn into AMQP"
	case kind == streamType && (isLarge || isCompressed || isCutShort):
		return "it is a StreamMessage too long to check for a byte array, on which Artemis fails"
	case kind == streamType && !core.IsStreamWithoutBytes(start):
		return "it is a StreamMessage with a byte array, which Artemis cannot turn into AMQP"
	default:
		return ""
	}
}

func beginsWithLength(body []byte) bool {
	return len(body) >= 4 && binary.BigEndian.Uint32(body) <= math.MaxInt32
}

func isConvertible(name string, value any) bool {
	if limit, isNumber := numberLimits[name]; isNumber {
		n, isWhole := wholeNumber(value)
		kind, _ := amqp.Format(value)
		tooWide := (kind == amqp.Long && limit < math.MaxInt64) || (kind == amqp.Int && limit < math.MaxInt32)
		return isWhole && !tooWide && kind != amqp.Double && kind != "float" && n <= limit && n >= -limit
	}
	if name == amqpPrefix+"FirstAcquirer" {
		kind, _ := amqp.Format(value)
		return kind == amqp.Boolean || kind == amqp.String
	}
	_, isBytes := value.([]byte)
	return isBytes || !strings.HasPrefix(name, amqpPrefix+"ENCODED_")
}

// allBut is a filter that passes every message but this one and its twins. It is never unknown, so it can be negated.
func (r row) allBut() string {
	filter := fmt.Sprint("(AMQTimestamp<>", r.number("timestamp"))
	if moved, isNumber := r.properties[originalID].(int64); isNumber {
		return fmt.Sprintf("%s OR %s OR %s<>%d)", filter, neverMoved, originalID, moved)
	}
	if id := amqp.Text(r.fields["userID"]); id != "" {
		return filter + " OR AMQUserID IS NULL OR AMQUserID<>" + quoted(id) + ")"
	}
	return filter + ")"
}

// safeSelector passes the hinted messages that can be browsed. It returns the others, or unbrowsable.
func (s *source) safeSelector(ctx context.Context, hint string) (selector string, leftOut []entry, err error) {
	if added, cleared := s.cleared[s.queue]; cleared && added == s.row.MessagesAdded { // Nothing has come since.
		return hint, nil, nil
	}
	filter := both(hint, suspects)
	if s.isLabs(s.queue) {
		filter += " AND " + notLabs
	}
	var tests []string
	reasons := map[int64]string{}
	err = s.eachCoreRow(ctx, filter, func(r row) error {
		why := r.whyUnconvertible(s.settings.ManagementMessageAttributeSizeLimit)
		if why != "" {
			tests, reasons[r.number("messageID")] = append(tests, r.allBut()), why
		}
		if len(tests) > mostLeftOut {
			return unbrowsable(fmt.Sprintf("more than %d of its messages cannot be shown (of one, %s); "+
				"pick those by their headers, and replay them elsewhere first", mostLeftOut, why))
		}
		return nil
	})
	if err == nil && hint == "" && len(tests)+s.Scheduled+s.Delivering+s.Consumers == 0 {
		s.cleared[s.queue] = s.row.MessagesAdded
	}
	if err != nil || len(tests) == 0 {
		return hint, nil, err
	}
	selector = strings.Join(tests, " AND ")
	err = s.eachRow(ctx, "NOT ("+selector+")", func(r row) error {
		e := r.entry()
		e.hideBody("no filter tells it from a message that Artemis cannot turn into AMQP")
		if why := reasons[e.Number]; why != "" {
			e.Opaque = why
		}
		leftOut = append(leftOut, e)
		return nil
	})
	return both(hint, selector), leftOut, err
}
