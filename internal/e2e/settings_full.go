//go:build full

package e2e

import (
	"encoding/json"

	"github.com/go-stomp/stomp/v3/frame"
)

// BrokerOperation calls Artemis's management as an operator would, and decodes its one answer.
func (l Lab) BrokerOperation(answer any, name string, arguments ...any) {
	l.Helper()
	conn := l.DialRaw()
	defer conn.Close()
	replies := conn.NewInbox()
	Must(l.T, conn.Do(replies.Subscribe("operator.replies", "subscription-type", "MULTICAST")))
	request := frame.New(frame.SEND, frame.Destination, "activemq.management", "reply-to", "operator.replies",
		"_AMQ_ResourceName", "broker", "_AMQ_OperationName", name)
	request.Body, _ = json.Marshal(append([]any{}, arguments...))
	Must(l.T, conn.Do(request))
	reply, err := replies.Next(l.Ctx(), Patience)
	Must(l.T, err)
	if reply.Header.Get("_AMQ_OperationSucceeded") != "true" {
		l.Fatalf("%s: %s", name, reply.Body)
	}
	Must(l.T, json.Unmarshal(reply.Body, &[1]any{answer}))
}

// AddressSettings are those that Artemis applies to a name.
func (l Lab) AddressSettings(name string) (settings map[string]any) {
	l.Helper()
	var text string
	l.BrokerOperation(&text, "getAddressSettingsAsJSON", name)
	Must(l.T, json.Unmarshal([]byte(text), &settings))
	return settings
}
