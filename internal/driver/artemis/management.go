package artemis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/go-stomp/stomp/v3/frame"
	"github.com/google/uuid"

	"acklab/internal/broker/protocol"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/remote"
	"acklab/internal/stomp"
)

// replyAddresses are shared, each client selecting its own replies: an address for each would pile up.
// There are several because Artemis tests a reply against every selector on its address. broker.xml declares them.
const replyAddresses = 16

// call is one management request.
type call struct {
	resource, kind, name string
	arguments            []any
	result               any  // where the answer goes; nil drops it
	embedded             bool // the answer is JSON inside a JSON string
	slow                 bool // its time grows with the queue
}

func operation(resource, name string, arguments ...any) call {
	return call{resource: resource, kind: "_AMQ_OperationName", name: name, arguments: arguments}
}

func attribute(queue, name string, result any) call {
	return call{resource: "queue." + queue, kind: "_AMQ_Attribute", name: name, result: result}
}

func (c call) intoEmbedded(result any) call {
	c.result, c.embedded = result, true
	return c
}

// managementError is Artemis's answer that a call failed.
type managementError struct{ call, reason string }

func (e managementError) Error() string {
	return fmt.Sprintf("Artemis could not do %s: %s. Run `lab doctor` to check the broker.", e.call, e.reason)
}

func isMissingQueue(err error) bool {
	failed, ok := errors.AsType[managementError](err)
	return ok && (strings.Contains(failed.reason, "Cannot find resource") ||
		strings.Contains(failed.reason, "while retrieving attribute"))
}

// manage pipelines the calls, which Artemis answers in order, and returns the first failure.
func (a *dialect) manage(ctx context.Context, calls ...call) error {
	if a.cannotManage {
		return messaging.ErrCannotManage
	}
	var failure error
	for chunk := range slices.Chunk(calls, 200) {
		a.control.Post(a.requestFrames(chunk)...)
		for _, c := range chunk {
			patience := a.control.ReplyTimeout
			if c.slow {
				patience *= 6
			}
			reply, err := a.replies.Reply(ctx, patience)
			if err != nil {
				return a.managementLost(ctx, err)
			}
			if failure == nil {
				failure = c.decode(reply)
			}
		}
	}
	return failure
}

// manageInTurn is manage for calls that wait for the disk. Artemis runs them on a network thread that
// many clients share, so when a class pipelines them, everybody waits for everybody's whole batch.
func (a *dialect) manageInTurn(ctx context.Context, calls ...call) error {
	var failure error
	for _, c := range calls {
		err := a.manage(ctx, c)
		if _, answered := errors.AsType[managementError](err); err != nil && !answered {
			return err
		}
		failure = cmp.Or(failure, err)
	}
	return failure
}

func (a *dialect) requestFrames(calls []call) []*frame.Frame {
	var frames []*frame.Frame
	if a.replies == nil {
		a.replies, a.replyTag = a.control.NewInbox(), uuid.NewString()
		a.replyAddress = fmt.Sprint("lab.replies.", rand.IntN(replyAddresses))
		frames = append(frames, a.replies.Subscribe(a.replyAddress, "subscription-type", "MULTICAST",
			"consumer-window-size", "-1", stomp.HeaderSelector, "JMSCorrelationID = '"+a.replyTag+"'"))
	}
	for _, c := range calls {
		// No content-length: with one, Artemis takes the body for bytes and cannot read the arguments.
		f := frame.New(frame.SEND, frame.Destination, "activemq.management", "reply-to", a.replyAddress,
			"correlation-id", a.replyTag, "_AMQ_ResourceName", c.resource, c.kind, c.name)
		f.Body, _ = json.Marshal(append([]any{}, c.arguments...))
		frames = append(frames, f)
	}
	return frames
}

func (a *dialect) managementLost(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		a.replies = nil // Late replies must not answer the next call.
		return cause
	}
	if strings.Contains(cause.Error(), "AMQ229119") { // A management request is a send too.
		return errors.New(
			"Artemis refuses every request, because its disk is full (AMQ229119). Free some space there, then run this again.")
	}
	// Artemis gives no cause when it refuses the request (AMQ339011), or the subscription to its reply (AMQ339016).
	refusals := []string{"does not have permission", "AMQ339011", "AMQ339016"}
	if !slices.ContainsFunc(refusals, func(sign string) bool { return strings.Contains(cause.Error(), sign) }) {
		return fmt.Errorf("Artemis gave no answer to a management request: %w. Check it with `lab doctor`.", cause)
	}
	conn, err := wire.Dial(ctx, a.endpoint) // The refusal ended the connection.
	if err != nil {
		return err
	}
	a.control, a.cannotManage = conn, true
	return messaging.ErrCannotManage
}

func (c call) decode(reply *frame.Frame) error {
	if reply.Header.Get("_AMQ_OperationSucceeded") != "true" {
		return managementError{c.name + " on " + c.resource, strings.Trim(string(reply.Body), `[]"`)}
	}
	if c.result == nil {
		return nil
	}
	var err error
	if c.embedded {
		var inner [1]string
		if err = json.Unmarshal(reply.Body, &inner); err == nil {
			err = json.Unmarshal([]byte(inner[0]), c.result)
		}
	} else {
		err = json.Unmarshal(reply.Body, &[1]any{c.result})
	}
	if err != nil {
		return managementError{c.name + " on " + c.resource, "its answer cannot be read (" + err.Error() + ")"}
	}
	return nil
}

// jsonText reads any JSON scalar as text; IDs are too long for a float.
type jsonText string

func (t *jsonText) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(t))
	}
	if string(data) != "null" {
		*t = jsonText(data)
	}
	return nil
}

// explainRefusal rewords the refusals whose own text misleads, or gives no fix.
func explainRefusal(err error) error {
	refusal, refused := errors.AsType[remote.Refusal](err)
	switch {
	case refused && strings.Contains(string(refusal), "AMQ229119"):
		return remote.Refusal("its disk is full (AMQ229119); free some space")
	case refused && strings.Contains(string(refusal), "does not exist"):
		return messaging.MissingQueue{Refusal: refusal}
	default:
		return err
	}
}

func subscribeToQueue(conn *stomp.Conn, queue string, headers ...string) (*stomp.Inbox, error) {
	inbox := conn.NewInbox()
	destination, routingType := addressed(queue)
	headers = append(headers, frame.Ack, frame.AckClientIndividual, "subscription-type", routingType)
	if !slices.Contains(headers, protocol.Logged) {
		headers = append(headers, protocol.Logged, "true")
	}
	switch err := conn.Do(inbox.Subscribe(destination, headers...)); {
	case err == nil:
		return inbox, nil
	// These refusals name no receipt, so they read as a lost connection. The second is of making the queue on demand.
	case strings.Contains(err.Error(), "AMQ339001"), strings.Contains(err.Error(), "permission='CREATE_DURABLE_QUEUE'"):
		return nil, messaging.MissingQueue{Refusal: remote.Refusal(queue + " does not exist")}
	default:
		return nil, wire.CannotRead(queue, explainRefusal(err))
	}
}
