//go:build full

package launcher

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-stomp/stomp/v3/frame"
	"golang.org/x/sync/errgroup"
)

const (
	crashQueue = "lab.crashes.orders"
	// Just under the 10 s after which a stalled event loop frees itself.
	answerLimit = 9 * time.Second
)

var errCrashed = errors.New("the worker crashed, as planned")

// doomedWorker hangs up right after a write, while the broker is busy with the answer.
type doomedWorker struct {
	conn       net.Conn
	reader     *frame.Reader
	writesLeft int
}

// ask writes the frames at once, and returns the last of the answers.
func (w *doomedWorker) ask(answers int, frames ...string) (last *frame.Frame, err error) {
	if _, err := w.conn.Write([]byte(strings.Join(frames, "\n\n\x00") + "\n\n\x00")); err != nil {
		return nil, err
	}
	w.writesLeft--
	if w.writesLeft == 0 {
		return nil, errCrashed
	}
	_ = w.conn.SetReadDeadline(time.Now().Add(answerLimit))
	for answers > 0 {
		if last, err = w.reader.Read(); err != nil {
			return nil, fmt.Errorf("%q: %w", frames, err)
		}
		switch {
		case last == nil: // The line break after a frame.
		case last.Command == "ERROR":
			return nil, fmt.Errorf("%q: %s", frames, last.Header.Get("message"))
		case last.Command != "MESSAGE" || last.Header.Get("subscription") == strconv.Itoa(w.writesLeft+1):
			answers-- // Any other message was pulled by an ACK, and goes back uncounted.
		}
	}
	return last, nil
}

// work sends and consumes orders until it crashes. seen has each attempt that any worker was given.
func (w *doomedWorker) work(random *rand.Rand, seen *sync.Map) error {
	_, err := w.ask(1, "CONNECT\naccept-version:1.2\nhost:localhost\nlogin:"+testUser+"\npasscode:"+testPassword)
	for err == nil {
		if _, err = w.ask(1,
			"SEND\nreceipt:r\ndestination-type:ANYCAST\npersistent:true\ndestination:"+crashQueue); err != nil {
			break
		}
		id := strconv.Itoa(w.writesLeft)
		var message *frame.Frame
		if message, err = w.ask(2, "SUBSCRIBE\nreceipt:r\nsubscription-type:ANYCAST\nack:client-individual\n"+
			"consumer-window-size:0\nid:"+id+"\ndestination:"+crashQueue); err != nil {
			break
		}
		_, order, _ := strings.Cut(message.Header.Get("message-id"), ",")
		attempt := "order " + order + ", attempt " + message.Header.Get("JMSXDeliveryCount")
		if _, twice := seen.LoadOrStore(attempt, true); twice {
			return fmt.Errorf("%s came twice", attempt)
		}
		settle := []string{"ACK\nreceipt:r\nid:" + message.Header.Get("ack"), "UNSUBSCRIBE\nreceipt:r\nid:" + id}
		switch random.IntN(8) { // The broker answers these two by closing too.
		case 0:
			settle, w.writesLeft = []string{"DISCONNECT\nreceipt:r"}, 1
		case 1:
			settle, w.writesLeft = []string{"ACK\nreceipt:r\nid:1,1"}, 1
		}
		_, err = w.ask(2, settle...)
	}
	return err
}

func TestCrashesAtAnyMomentHarmNobodyElse(t *testing.T) {
	config, _ := newConfig(t)
	server := mustStart(t, config)
	c := login(t, server)
	c.createQueue(crashQueue)
	c.manage("broker", "addAddressSettings", crashQueue, `{"maxDeliveryAttempts":-1,"redeliveryDelay":20}`)
	c.conn.Close() // It sends no heart-beats.

	var seen sync.Map
	workers, ctx := errgroup.WithContext(t.Context())
	for seed := range uint64(8) {
		workers.Go(func() error {
			random := rand.New(rand.NewPCG(seed, 0))
			for life := 0; life < 150 && ctx.Err() == nil; life++ {
				conn, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: server.Port()})
				if err != nil {
					return err
				}
				if life%2 == 0 {
					_ = conn.SetLinger(0) // A reset, as from a process killed with unread input.
				}
				err = (&doomedWorker{conn, frame.NewReader(conn), 1 + random.IntN(10)}).work(random, &seen)
				conn.Close()
				if !errors.Is(err, errCrashed) {
					return err
				}
			}
			return nil
		})
	}
	must(t, workers.Wait())

	c = login(t, server)
	eventually(t, func() bool {
		return c.manage("queue."+crashQueue, "getConsumerCount") == "[0]" &&
			c.manage("queue."+crashQueue, "getDeliveringCount") == "[0]"
	})
}
