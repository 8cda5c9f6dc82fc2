package e2e

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"

	"github.com/go-stomp/stomp/v3/frame"
)

// CorePacket is the command under which a judge sees a packet of Artemis's own protocol.
const CorePacket = "CORE"

const coreHandshake = "ARTEMIS"

func beginsWithCore(in *bufio.Reader) bool {
	first, _ := in.Peek(len(coreHandshake))
	return string(first) == coreHandshake
}

// relayCore passes on what is left once the handshake has gone.
func (p *proxy) relayCore(in io.Reader, to net.Conn) {
	defer to.Close()
	for {
		const lengthSize = 4
		whole := make([]byte, lengthSize)
		if _, err := io.ReadFull(in, whole); err != nil {
			return
		}
		whole = append(whole, make([]byte, binary.BigEndian.Uint32(whole))...)
		if _, err := io.ReadFull(in, whole[lengthSize:]); err != nil {
			return
		}
		switch p.decide(frame.New(CorePacket)) {
		case Pass, Linger:
			_, _ = to.Write(whole)
		case Cut, Refuse:
			return
		case Stall:
		}
	}
}
