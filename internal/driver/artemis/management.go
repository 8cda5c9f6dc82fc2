package artemis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
)

// slowPatience multiplies the wait for a call whose time grows with the queue.
const slowPatience = 6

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

func addressAttribute(address, name string, result any) call {
	return call{resource: "address." + address, kind: "_AMQ_Attribute", name: name, result: result}
}

func brokerAttribute(name string, result any) call {
	return call{resource: "broker", kind: "_AMQ_Attribute", name: name, result: result}
}

func (c call) into(result any) call {
	c.result = result
	return c
}

func (c call) slowly() call {
	c.slow = true
	return c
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

// isAnswer tells a call that failed from a connection that did.
func isAnswer(err error) bool {
	_, answered := errors.AsType[managementError](err)
	return answered
}

func isMissingQueue(err error) bool {
	failed, ok := errors.AsType[managementError](err)
	return ok && (strings.Contains(failed.reason, "Cannot find resource") ||
		strings.Contains(failed.reason, "while retrieving attribute"))
}

// manager carries management requests in one protocol.
type manager interface {
	// post sends the requests, which Artemis answers in order.
	post(ctx context.Context, calls []call) error
	// reply waits for the next answer.
	reply(ctx context.Context, patience time.Duration) (succeeded bool, body []byte, err error)
	// lock becomes a consumer that takes nothing, on the connection that carries the requests; or returns errLocked.
	lock(ctx context.Context, queue string) (unlock func(), err error)
}

var errLocked = errors.New("Artemis refused a consumer")

// chooseManager prefers AMQP for work on other people's queues: its replies need no address that stays behind.
func (a *dialect) chooseManager(ctx context.Context) (manager, error) {
	if !a.endpoint.AnyMessage {
		return &stompManager{dialect: a}, nil
	}
	overAMQP, err := a.newAMQPManager(ctx)
	_, refused := errors.AsType[amqp.Error](err) // Not all that a login may lack is called unauthorized.
	switch {
	case a.control != nil && (refused || errors.Is(err, errNoAMQP)):
		return &stompManager{dialect: a}, nil
	case refused:
		return nil, fmt.Errorf("Your login may not make management requests over AMQP (%w). "+
			"docs/queues.md lists the permissions that it needs.", err)
	case err != nil:
		return nil, err
	default:
		return overAMQP, nil
	}
}

// manage pipelines the calls, and returns the first failure.
func (a *dialect) manage(ctx context.Context, calls ...call) (err error) {
	if a.cannotManage {
		return messaging.ErrCannotManage
	}
	if a.manager == nil {
		if a.manager, err = a.chooseManager(ctx); err != nil {
			return err
		}
	}
	var failure error
	for chunk := range slices.Chunk(calls, 200) {
		if err := a.manager.post(ctx, chunk); err != nil {
			return a.unanswered(ctx, err)
		}
		for _, c := range chunk {
			patience := a.endpoint.ReplyTimeout
			if c.slow {
				patience *= slowPatience
			}
			succeeded, body, err := a.manager.reply(ctx, patience)
			if err != nil {
				return a.unanswered(ctx, err)
			}
			if failure == nil {
				failure = c.decode(succeeded, body)
			}
		}
	}
	return failure
}

func (a *dialect) unanswered(ctx context.Context, cause error) error {
	switch {
	case errors.Is(cause, messaging.ErrCannotManage):
		a.cannotManage = true
		return cause
	case ctx.Err() != nil:
		a.manager = nil // Late replies must not answer the next call.
		return cause
	case strings.Contains(cause.Error(), "AMQ229119"): // A management request is a send too.
		return errors.New(
			"Artemis refuses every request, because its disk is full (AMQ229119). Free some space there, then run this again.")
	default:
		return fmt.Errorf("Artemis gave no answer to a management request: %w. Check it with `lab doctor`.", cause)
	}
}

// manageInTurn is manage for calls that wait for the disk. Artemis runs them on a network thread that
// many clients share, so when a class pipelines them, everybody waits for everybody's whole batch.
func (a *dialect) manageInTurn(ctx context.Context, calls ...call) error {
	var failure error
	for _, c := range calls {
		err := a.manage(ctx, c)
		if err != nil && !isAnswer(err) {
			return err
		}
		failure = cmp.Or(failure, err)
	}
	return failure
}

// The properties of a request, and of its reply.
const (
	resourceName       = "_AMQ_ResourceName"
	operationSucceeded = "_AMQ_OperationSucceeded"
	managementAddress  = "activemq.management"
)

func (c call) body() []byte {
	arguments, _ := json.Marshal(append([]any{}, c.arguments...))
	return arguments
}

func (c call) decode(succeeded bool, body []byte) error {
	if !succeeded {
		return managementError{c.name + " on " + c.resource, strings.Trim(string(body), `[]"`)}
	}
	if c.result == nil || len(body) == 0 { // An attribute that is null has no body.
		return nil
	}
	var err error
	if raw, isRaw := c.result.(*rawAnswer); isRaw {
		*raw = body
	} else if c.embedded {
		var inner [1]string
		if err = json.Unmarshal(body, &inner); err == nil {
			err = json.Unmarshal([]byte(inner[0]), c.result)
		}
	} else {
		err = json.Unmarshal(body, &[1]any{c.result})
	}
	if err != nil {
		return managementError{c.name + " on " + c.resource, "its answer cannot be read (" + err.Error() + ")"}
	}
	return nil
}

// rawAnswer takes an answer as it came.
type rawAnswer []byte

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
