package server

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/protocol"
	"acklab/internal/stomp"
)

const (
	fastestBeat = 100 * time.Millisecond
	missedBeats = 4
)

// terms are what a CONNECT settles.
type terms struct {
	version                stomp.Version
	clientBeat, serverBeat time.Duration // 0 for none
	clientID               string
}

func (s *Server) logIn(hello *frame.Frame) (agreed terms, err error) {
	if hello.Command != frame.CONNECT && hello.Command != frame.STOMP {
		return agreed, errors.New("the first frame must be CONNECT")
	}
	unspaced := func(key string) string { return strings.ReplaceAll(hello.Header.Get(key), " ", "") }
	offered := strings.Split(cmp.Or(unspaced(frame.AcceptVersion), string(stomp.V10)), ",")
	for _, version := range []stomp.Version{stomp.V10, stomp.V11, stomp.V12} {
		if slices.Contains(offered, string(version)) {
			agreed.version = version
		}
	}
	user, password := hello.Header.Get(frame.Login), hello.Header.Get(frame.Passcode)
	beats := cmp.Or(unspaced(frame.HeartBeat), "0,0")
	switch agreed.version {
	case "":
		return agreed, errors.New("this broker speaks STOMP 1.0, 1.1 and 1.2; name one in accept-version")
	case stomp.V10: // It allows a space after the colon, and has no heart-beats.
		user, password, beats = strings.TrimPrefix(user, " "), strings.TrimPrefix(password, " "), "0,0"
	}
	if subtle.ConstantTimeCompare([]byte(user+"\n"+password), []byte(s.User+"\n"+s.Password)) != 1 {
		return agreed, errors.New("wrong user or password")
	}
	theySend, theyWant, err := frame.ParseHeartBeat(beats)
	if err != nil {
		return agreed, errors.New("heart-beat must be two numbers of milliseconds, as in 10000,10000")
	}
	agreed.clientBeat, agreed.serverBeat = boundBeat(theySend), boundBeat(theyWant)
	agreed.clientID = hello.Header.Get("client-id")
	return agreed, nil
}

func boundBeat(period time.Duration) time.Duration {
	if period == 0 {
		return 0
	}
	return min(max(period, fastestBeat), 24*time.Hour)
}

func (t terms) connected() *frame.Frame {
	return frame.New(frame.CONNECTED, frame.Version, string(t.version), frame.Server,
		protocol.ServerName+"/"+protocol.Version,
		frame.Session, rand.Text(), frame.HeartBeat,
		fmt.Sprintf("%d,%d", t.serverBeat.Milliseconds(), t.clientBeat.Milliseconds()))
}
