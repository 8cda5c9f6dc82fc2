// Package core browses one queue in Artemis's own protocol. There alone a core message comes as it is stored,
// with no conversion that could fail and kill it.
package core

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"time"

	"github.com/google/uuid"

	"acklab/internal/remote"
)

// The types of packet.
const (
	ping              = 10
	exception         = 20
	createSession     = 30
	createConsumer    = 40
	closeSession      = 69
	flowToken         = 70
	messageFollows    = 75
	largeMessageBegin = 76
	forceDelivery     = 78
)

// The channels of a connection.
const (
	pingChannel    = 0
	controlChannel = 1
	sessionChannel = 10
)

const (
	protocolVersion = 135 // of Artemis 2.29, which later ones also speak
	consumerID      = 0
	unlimited       = -1
	largestPacket   = 1 << 30
	// endMark is a property of the message with which Artemis answers forceDelivery.
	endMark = "_hornetq.forced.delivery.seq"
)

// Browser is a connection that browses one queue, once.
type Browser struct {
	socket   net.Conn
	in       *bufio.Reader
	patience time.Duration
	packet   []byte
}

// Open logs in, and asks for the messages of a queue that pass a filter.
func Open(ctx context.Context, to remote.Endpoint, queue, filter string) (*Browser, error) {
	socket, err := remote.Open(ctx, to)
	if err != nil {
		return nil, err
	}
	b := &Browser{socket: socket, in: bufio.NewReaderSize(socket, 256<<10), patience: to.Patience()}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	const largeFrom, isXA, commitsSends, commitsAcks, acksAhead = 100 << 10, false, true, true, false
	session := newPacket(createSession, controlChannel).text(uuid.NewString()).long(sessionChannel).int(protocolVersion).
		optionalText(to.User).optionalText(to.Password).int(largeFrom).
		flags(isXA, commitsSends, commitsAcks).int(unlimited).flags(acksAhead).optionalText("")
	const browseOnly, wantsAnswer, priority = true, true, 0
	consumer := newPacket(createConsumer, sessionChannel).long(consumerID).simpleString(queue).
		flags(true).simpleString(filter).flags(browseOnly, wantsAnswer).int(priority)
	if err = b.ask(append([]byte("ARTEMIS"), session.framed()...)); err == nil {
		err = b.ask(consumer.framed())
	}
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	return b, nil
}

// Close ends the session first, or Artemis would log a failure.
func (b *Browser) Close() {
	_ = b.ask(newPacket(closeSession, sessionChannel).framed()) // The connection's end closes it too.
	_ = b.socket.Close()
}

// Each visits the messages in delivery order, and bears so long a silence between two. A body lasts for its visit.
//
// No packet says that a browse is over. Asked to, Artemis sends what it can and then a mark,
// so the end is a mark with nothing before it.
func (b *Browser) Each(ctx context.Context, silence time.Duration, visit func(Message) error) error {
	defer context.AfterFunc(ctx, func() { _ = b.socket.Close() })()
	pinging, stopPinging := context.WithCancel(ctx)
	defer stopPinging()
	go b.keepAlive(pinging)
	err := b.write(newPacket(flowToken, sessionChannel).long(consumerID).int(unlimited).framed())
	for more := true; more && err == nil; {
		more, err = b.visitUpToMark(silence, visit)
	}
	return cmp.Or(ctx.Err(), err)
}

func (b *Browser) visitUpToMark(silence time.Duration, visit func(Message) error) (anyCame bool, err error) {
	sequence := rand.Int64() // so that no stored message passes for the mark
	err = b.write(newPacket(forceDelivery, sessionChannel).long(consumerID).long(sequence).framed())
	for ; err == nil; anyCame = true {
		var m *Message
		if m, err = b.next(silence); m == nil {
			continue
		}
		if m.Properties[endMark] == sequence {
			break
		}
		err = visit(*m)
	}
	return anyCame, err
}

// next returns nil for a part of a large message's body.
func (b *Browser) next(silence time.Duration) (*Message, error) {
	switch kind, payload, err := b.read(silence); {
	case err != nil:
		return nil, err
	case kind == messageFollows:
		return decodeMessage(payload)
	case kind == largeMessageBegin:
		return decodeLargeMessage(payload)
	default:
		return nil, nil
	}
}

func (b *Browser) keepAlive(ctx context.Context) {
	const timeToLive = time.Minute
	beats := time.NewTicker(timeToLive / 6)
	defer beats.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-beats.C:
			_ = b.write(newPacket(ping, pingChannel).long(timeToLive.Milliseconds()).framed()) // The reader fails too.
		}
	}
}

func (b *Browser) ask(request []byte) error {
	err := b.write(request)
	if err == nil {
		_, _, err = b.read(b.patience)
	}
	return err
}

func (b *Browser) write(data []byte) error {
	_ = b.socket.SetWriteDeadline(time.Now().Add(b.patience)) // A closed socket fails the write too.
	_, err := b.socket.Write(data)
	return lost(err)
}

// read passes over pings, and turns an exception into a refusal.
func (b *Browser) read(silence time.Duration) (kind byte, payload *decoder, err error) {
	_ = b.socket.SetReadDeadline(time.Now().Add(silence)) // A closed socket fails the read too.
	for kind = ping; kind == ping; {
		if payload, err = b.readPacket(); err != nil {
			return 0, nil, lost(err)
		}
		kind = payload.byte()
		payload.long() // the channel
	}
	if kind == exception {
		return kind, nil, remote.Refusal(fmt.Sprint("Artemis refused with code ", payload.int()))
	}
	return kind, payload, nil
}

func (b *Browser) readPacket() (*decoder, error) {
	var head [4]byte
	if _, err := io.ReadFull(b.in, head[:]); err != nil {
		return nil, err
	}
	size := int(min(big.Uint32(head[:]), largestPacket))
	if size == largestPacket {
		return nil, errors.New("it sent a packet of an impossible size")
	}
	b.packet = append(b.packet[:0], make([]byte, size)...)
	_, err := io.ReadFull(b.in, b.packet)
	return &decoder{rest: b.packet}, err
}

func lost(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", remote.ErrLost, err)
}
