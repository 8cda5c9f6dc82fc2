package rabbitmq

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// greetings open a connection in AMQP 0-9-1. The second is that of 0-9, which RabbitMQ takes for the same.
var greetings = []string{"AMQP\x00\x00\x09\x01", "AMQP\x01\x01\x00\x09"}

// frame is one of AMQP 0-9-1, as it is on the wire: a type, a channel, a size, the payload and an end mark.
type frame []byte

const (
	methodFrame = 1
	headerFrame = 2
	bodyFrame   = 3

	frameHead    = 7
	frameEnd     = 0xCE
	largestFrame = 128 << 20
)

func readFrame(from io.Reader) (frame, error) {
	head := make([]byte, frameHead)
	if _, err := io.ReadFull(from, head); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(head[3:])
	if size > largestFrame {
		return nil, errors.New("this is no AMQP 0-9-1 frame")
	}
	whole := slices.Concat(head, make([]byte, size+1))
	_, err := io.ReadFull(from, whole[frameHead:])
	return whole, err
}

func (f frame) kind() byte      { return f[0] }
func (f frame) channel() uint16 { return binary.BigEndian.Uint16(f[1:]) }
func (f frame) payload() fields { return fields(f[frameHead : len(f)-1]) }

// method is a class in the high half, and one of its methods in the low.
type method uint32

const (
	connectionStartOK method = 10<<16 | 11
	connectionOpen    method = 10<<16 | 40
	channelCloseOK    method = 20<<16 | 41
	exchangeDeclare   method = 40<<16 | 10
	exchangeBind      method = 40<<16 | 30
	queueDeclare      method = 50<<16 | 10
	queueDeclareOK    method = 50<<16 | 11
	queueBind         method = 50<<16 | 20
	queueBindOK       method = 50<<16 | 21
	queueDeleteOK     method = 50<<16 | 41
	basicConsume      method = 60<<16 | 20
	basicConsumeOK    method = 60<<16 | 21
	basicCancel       method = 60<<16 | 30
	basicPublish      method = 60<<16 | 40
	basicDeliver      method = 60<<16 | 60
	basicGet          method = 60<<16 | 70
	basicGetOK        method = 60<<16 | 71
	basicAck          method = 60<<16 | 80
	basicReject       method = 60<<16 | 90
	basicRecover      method = 60<<16 | 110
	basicNack         method = 60<<16 | 120
	txSelect          method = 90<<16 | 10
	txCommit          method = 90<<16 | 20
	txRollback        method = 90<<16 | 30
)

// method is 0 for a frame that is none.
func (f frame) method() (method, fields) {
	if f.kind() != methodFrame {
		return 0, nil
	}
	arguments := f.payload()
	called := method(arguments.number(4))
	return called, arguments
}

// openFrame is a connection.open for a virtual host.
func openFrame(vhost string) frame {
	const reserved = "\x00\x00"
	return connectionFrame(connectionOpen, shortText(vhost), []byte(reserved))
}

// withLogin gives a connection.start-ok another login, if it has the expected password.
func withLogin(startOK frame, expected, user, password string) frame {
	_, arguments := startOK.method()
	client := arguments.take(arguments.number(4))
	arguments.text() // its mechanism
	if response := arguments.take(arguments.number(4)); !bytes.Contains(response, []byte(expected)) {
		return startOK
	}
	plain := []byte("\x00" + user + "\x00" + password)
	return connectionFrame(connectionStartOK, longText(client), shortText("PLAIN"), longText(plain), arguments)
}

func shortText(text string) []byte { return append([]byte{byte(len(text))}, text...) }

func longText(text []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(text))), text...)
}

func connectionFrame(called method, arguments ...[]byte) frame {
	payload := append(binary.BigEndian.AppendUint32(nil, uint32(called)), slices.Concat(arguments...)...)
	return slices.Concat([]byte{methodFrame, 0, 0}, longText(payload), []byte{frameEnd})
}

// fields are read in turn. Past their end all are zero: to refuse a malformed frame is the broker's job.
type fields []byte

func (f *fields) take(length uint64) []byte {
	length = min(length, uint64(len(*f)))
	taken := (*f)[:length]
	*f = (*f)[length:]
	return taken
}

func (f *fields) number(bytes uint64) (n uint64) {
	for _, b := range f.take(bytes) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (f *fields) text() string { return string(f.take(f.number(1))) }

// name reads the queue or exchange with which many methods begin, after a reserved field.
func (f *fields) name() string {
	f.take(2)
	return f.text()
}

// flags reads a method's bits, in the order in which the specification lists them.
func (f *fields) flags() (bits [8]bool) {
	packed := f.number(1)
	for i := range bits {
		bits[i] = packed>>i&1 == 1
	}
	return bits
}

// properties are what the relay needs of a content header.
type properties struct {
	bodySize              uint64
	expiration, messageID string
}

func (f frame) properties() (p properties) {
	header := f.payload()
	header.take(4) // class and weight
	p.bodySize = header.number(8)
	present := header.number(2)
	// next reads a property if it is there. Its length is fixed, or else in so many bytes before it.
	next := func(fixed, lengthBytes uint64) (value string) {
		if present&0x8000 != 0 {
			value = string(header.take(fixed + header.number(lengthBytes)))
		}
		present <<= 1
		return value
	}
	next(0, 1) // content-type
	next(0, 1) // content-encoding
	next(0, 4) // headers
	next(1, 0) // delivery-mode
	next(1, 0) // priority
	next(0, 1) // correlation-id
	next(0, 1) // reply-to
	p.expiration = next(0, 1)
	p.messageID = next(0, 1)
	return p
}
