// Package production is the worker that the last station breaks. It survives any crash, and has six other flaws.
// It takes one cure at a time, so it is never an answer to the exercise.
package production

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/remote"
	"acklab/internal/stomp"
)

// Cure mends one flaw.
type Cure string

// The cures.
const (
	None        Cure = "none"
	Leave       Cure = "leave"        // the order in hand unacknowledged, on a SIGTERM
	Exit        Cure = "exit"         // when the broker is lost
	Timeout     Cure = "timeout"      // on each call to the shop
	GiveBack    Cure = "give-back"    // an order whose tries have all failed
	DeadLetter  Cure = "dead-letter"  // a body that cannot be parsed, by giving it back
	BusinessKey Cure = "business-key" // as the idempotency key
)

// Cures lists them in the station's order.
var Cures = []Cure{None, Leave, Exit, Timeout, GiveBack, DeadLetter, BusinessKey}

// Sample finds its surroundings in the variables that a check gives any worker.
type Sample struct {
	Cure Cure
	Say  func(format string, args ...any)
}

var errGiveBack = errors.New("the order is to go back")

// Serve works until ctx ends, as it does on a SIGTERM.
func (s Sample) Serve(ctx context.Context) error {
	err := errGiveBack
	for errors.Is(err, errGiveBack) {
		err = s.consume(ctx)
	}
	if ctx.Err() != nil {
		return nil
	} else if s.Cure == Exit {
		return fmt.Errorf("The link to the broker failed (%w). Exiting, to be started again.", err)
	}
	s.Say("The link to the broker failed (%v). Waiting for orders.", err)
	<-ctx.Done()
	return nil
}

func (s Sample) consume(ctx context.Context) error {
	conn, err := stomp.Dial(ctx, remote.Endpoint{
		Host: net.JoinHostPort(os.Getenv("LAB_HOST"), os.Getenv("LAB_PORT")),
		User: os.Getenv("LAB_USER"), Password: os.Getenv("LAB_PASSWORD"),
	})
	if err != nil {
		return err
	}
	defer conn.Close()
	inbox := conn.NewInbox()
	err = conn.Do(inbox.Subscribe(os.Getenv("LAB_QUEUE"), frame.Ack, frame.AckClientIndividual,
		"consumer-window-size", "0"))
	for err == nil {
		var message *frame.Frame
		if message, err = inbox.Next(ctx, time.Hour); errors.Is(err, stomp.ErrNoMessage) {
			err = nil
		} else if err == nil {
			err = s.handle(ctx, conn, message)
		}
	}
	if errors.Is(err, errGiveBack) {
		_ = conn.Disconnect() // the one rollback that holds on both engines; a lost link does as well
	}
	return err
}

func (s Sample) handle(ctx context.Context, conn *stomp.Conn, message *frame.Frame) error {
	var order struct{ BusinessID string }
	var err error
	if json.Unmarshal(message.Body, &order) == nil {
		err = s.chargeUnlessDone(ctx, order.BusinessID, message)
	} else if s.Say("Error: %q is no order.", message.Body); s.Cure == DeadLetter {
		err = errGiveBack
	} else {
		err = sendToTheBack(conn, message)
	}
	if ctx.Err() != nil && s.Cure != Leave {
		s.Say("Shutting down, and acknowledging the order in hand.")
	} else if err != nil {
		return err
	}
	return errors.Join(conn.Do(frame.New(frame.ACK, frame.Id, message.Header.Get(frame.Ack))), ctx.Err())
}

func sendToTheBack(conn *stomp.Conn, message *frame.Frame) error {
	time.Sleep(500 * time.Millisecond)
	send := frame.New(frame.SEND, frame.Destination, os.Getenv("LAB_QUEUE"), "destination-type", "ANYCAST")
	for _, name := range []string{"businessId", "order"} {
		send.Header.Add(name, message.Header.Get(name))
	}
	send.Body = message.Body
	return conn.Do(send)
}

// chargeUnlessDone stops a redelivery with the message ID, and a later copy with a mark. Two copies at once pass both.
func (s Sample) chargeUnlessDone(ctx context.Context, businessID string, message *frame.Frame) error {
	mark := filepath.Join(os.Getenv("LAB_STATE_DIR"), url.PathEscape(businessID)+".done")
	if _, err := os.Stat(mark); err == nil {
		return nil
	}
	key := message.Header.Get(frame.MessageId)
	if s.Cure == BusinessKey {
		key = businessID
	}
	const tries = 3
	for range tries {
		err := s.charge(ctx, key, message.Body)
		if err == nil {
			return os.WriteFile(mark, nil, 0o600)
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
		s.Say("Error: %s was not charged: %v", businessID, err)
	}
	if s.Cure == GiveBack {
		return errGiveBack
	}
	return nil
}

func (s Sample) charge(ctx context.Context, key string, body []byte) error {
	// On a new connection each time, Go repeats no call by itself.
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	if s.Cure == Timeout {
		client.Timeout = 2 * time.Second
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, os.Getenv("LAB_SHOP_URL")+"/work",
		bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Idempotency-Key", key)
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the shop answered %d", response.StatusCode)
	}
	return nil
}
