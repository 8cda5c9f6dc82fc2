package e2e

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/amqp"
)

// AMQPFrame is the command under which a judge sees an AMQP frame that STOMP has no word for.
const AMQPFrame = "AMQP"

// The codes in the AMQP specification.
const (
	transferCode      uint64 = 0x14
	dispositionCode   uint64 = 0x15
	dischargeCode     uint64 = 0x32
	transactionalCode uint64 = 0x34
)

const amqpHeadSize = 8 // of a frame, and of the protocol's header

func beginsWithAMQP(in *bufio.Reader) bool {
	first, _ := in.Peek(len("AMQP"))
	return string(first) == "AMQP"
}

// relayAMQP passes an end on as a half-close, by which lab asks a silent port whether it speaks AMQP.
func (p *proxy) relayAMQP(in *bufio.Reader, to net.Conn, fromClient bool) {
	defer func() { _ = to.(*net.TCPConn).CloseWrite() }()
	if !beginsWithAMQP(in) {
		_, _ = io.Copy(to, in)
		return
	}
	for {
		whole, body, err := readAMQP(in)
		if err != nil {
			return
		}
		switch p.decide(likeSTOMP(body, fromClient)) {
		case Pass, Linger:
			_, _ = to.Write(whole)
		case Cut, Refuse:
			return
		case Stall:
		}
	}
}

// readAMQP reads a frame, or a protocol header, which has no body.
func readAMQP(in *bufio.Reader) (whole, body []byte, err error) {
	isHeader := beginsWithAMQP(in)
	whole = make([]byte, amqpHeadSize)
	if _, err = io.ReadFull(in, whole); err != nil || isHeader {
		return whole, nil, err
	}
	whole = append(whole, make([]byte, binary.BigEndian.Uint32(whole)-amqpHeadSize)...)
	_, err = io.ReadFull(in, whole[amqpHeadSize:])
	return whole, whole[4*int(whole[4]):], err
}

// likeSTOMP lets one judge serve both protocols. A client's transfer is a SEND, a COMMIT or an ABORT, and the
// broker's a MESSAGE, with the properties as headers. The broker's disposition is a RECEIPT.
func likeSTOMP(body []byte, fromClient bool) *frame.Frame {
	performative, payload, _ := amqp.Decode(body)
	code, fields := composite(performative)
	if code == dispositionCode && !fromClient {
		return frame.New(frame.RECEIPT)
	}
	if code != transferCode {
		return frame.New(AMQPFrame)
	}
	f := frame.New(frame.MESSAGE)
	if fromClient {
		f.Command = frame.SEND
	}
	f.Body = payload
	m, _ := amqp.DecodeMessage(payload) // A part of a long message shows what it has.
	for _, property := range m.Properties {
		_, text := amqp.Format(property.Value)
		f.Header.Add(amqp.Text(property.Key), text)
	}
	const stateField, failField = 7, 1
	if state, _ := composite(fields.At(stateField)); state == transactionalCode {
		f.Header.Set(frame.Transaction, "some")
	}
	for _, section := range m.Body {
		if code, fields := composite(section.Value); code == dischargeCode {
			f.Command = frame.COMMIT
			if fields.At(failField) == true {
				f.Command = frame.ABORT
			}
		}
	}
	return f
}

func composite(value any) (code uint64, fields amqp.List) {
	described, _ := value.(amqp.Described)
	code, _ = described.Descriptor.(uint64)
	fields, _ = described.Value.(amqp.List)
	return code, fields
}
