package brokers_test

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strconv"
	"sync"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/messaging"
	"acklab/internal/stomp"
)

// killLoad is the clients that a kill interrupts. Each runs until its connection fails.
type killLoad struct {
	killHistory
	owners       sync.Map // each group's worker, since the last kill
	queue, dlq   string
	results      [2]string // a queue and a topic
	resultQueues [2]string // where those end up
	subscribers  [2]string // to the error topic
}

// jobBody follows from the job's name. One in sixteen spans several database pages.
func jobBody(job string) []byte {
	if sum := crc32.ChecksumIEEE([]byte(job)); sum%16 == 0 {
		return bytes.Repeat([]byte(job), 500+int(sum%1000))
	}
	return []byte(job)
}

func jobFrame(queue, job string, headers ...string) *frame.Frame {
	f := frame.New(frame.SEND, append(headers, frame.Destination, queue, stomp.HeaderPersistent, "true", "job", job)...)
	f.Body = jobBody(job)
	return f
}

func jobOf(f *frame.Frame) (string, error) {
	job := f.Header.Get("job")
	if !bytes.Equal(f.Body, jobBody(job)) {
		return job, fmt.Errorf("the body of %q was damaged: %.80q", job, f.Body)
	}
	return job, nil
}

// produce keeps a window of sends in flight.
func (k *killLoad) produce(conn *stomp.Conn, name string, window int) (err error) {
	var flights []func()
	for n := 0; err == nil; n++ {
		job := fmt.Sprint(name, "-", n)
		send := jobFrame(k.queue, job)
		if n%2 == 0 {
			send.Header.Add(messaging.GroupHeader, fmt.Sprint(name, "/", n/8))
		}
		wait := conn.Request(send)
		flights = append(flights, func() {
			answer := wait()
			k.note(job, func(j *jobHistory) { j.send = knowledgeFrom(answer) })
			if err == nil {
				err = answer
			}
		})
		if len(flights) == window {
			flights[0]()
			flights = flights[1:]
		}
	}
	for _, land := range flights {
		land()
	}
	return err
}

// work settles deliveries at random, and calls settled after each answer.
func (k *killLoad) work(ctx context.Context, conn *stomp.Conn, random *rand.Rand, settled func()) error {
	inbox := conn.NewInbox()
	conn.Post(inbox.Subscribe(k.queue, frame.Ack, "client-individual", "prefetch-count", strconv.Itoa(1+random.IntN(8))))
	for {
		// After the kill this still yields what was prefetched, whose attempts count as well.
		f, err := inbox.Next(ctx, e2e.Patience)
		if err != nil {
			return err
		}
		job, err := jobOf(f)
		if err != nil {
			return err
		}
		if group := f.Header.Get(messaging.GroupHeader); group != "" {
			if owner, _ := k.owners.LoadOrStore(group, conn); owner != conn {
				return fmt.Errorf("two workers got messages of the group %s", group)
			}
		}
		attempt := k.noteAttempt(job, f)
		if conn.Err() == nil && k.settle(conn, random.IntN(10), job, attempt, f.Header.Get(frame.Ack)) == nil {
			settled()
		}
	}
}

func (k *killLoad) noteAttempt(job string, f *frame.Frame) int {
	attempt, _ := strconv.Atoi(f.Header.Get(stomp.HeaderDeliveryCount)) // The history rejects a 0.
	k.note(job, func(j *jobHistory) { j.attempts = append(j.attempts, attempt) })
	return attempt
}

// settle commits six deliveries in ten, fails three, and fails one after aborting its transaction.
func (k *killLoad) settle(conn *stomp.Conn, roll int, job string, attempt int, ackID string) error {
	nack := frame.New(frame.NACK, frame.Id, ackID)
	if roll < 3 {
		return conn.Do(nack)
	}
	tx := job + "/" + strconv.Itoa(attempt)
	result := func(i int) *frame.Frame {
		return jobFrame(k.results[i], job, frame.Transaction, tx, "ofAttempt", strconv.Itoa(attempt))
	}
	conn.Post(frame.New(frame.BEGIN, frame.Transaction, tx),
		result(0), frame.New(frame.ACK, frame.Id, ackID, frame.Transaction, tx), result(1))
	if roll == 3 {
		k.note(job, func(j *jobHistory) { j.commitOf(attempt).verdict = refused })
		return conn.Do(frame.New(frame.ABORT, frame.Transaction, tx), nack)
	}
	err := conn.Do(frame.New(frame.COMMIT, frame.Transaction, tx))
	k.note(job, func(j *jobHistory) { j.commitOf(attempt).verdict = knowledgeFrom(err) })
	return err
}
