package artemis

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"acklab/internal/messaging"
	"acklab/internal/stomp"
)

// noticeKey has one value on every notice, so that each replaces the last.
const noticeKey = "labNotice"

func (a *dialect) AddNotice(ctx context.Context, queue string) error {
	configuration, _ := json.Marshal(map[string]any{
		"name": queue, "address": queue, "routing-type": "ANYCAST", "durable": true, "auto-create-address": true,
		"auto-delete":    false,
		"last-value-key": noticeKey, "non-destructive": true,
	})
	return a.create(ctx, []call{operation("broker", "createQueue", string(configuration), true)})
}

func (a *dialect) UpdateNotice(ctx context.Context, queue string, text func() ([]byte, error)) error {
	if err := a.manage(ctx, attribute(queue, "Address", nil)); isMissingQueue(err) {
		return nil
	} else if err != nil {
		return err
	}
	body, err := text()
	if err != nil {
		return err
	}
	notice := messaging.NewMessage(messaging.Content{Body: body, Headers: map[string]string{noticeKey: "true"}})
	notice.Persistent = true
	return a.Send(messaging.Outgoing{Message: notice, Queue: queue})()
}

func (a *dialect) ReadNotice(ctx context.Context, queue string) (text []byte, err error) {
	err = a.subscribed(ctx, queue, func(inbox *stomp.Inbox) error {
		f, err := inbox.Next(ctx, inbox.Conn.ReplyTimeout)
		if errors.Is(err, stomp.ErrNoMessage) {
			return fmt.Errorf("%s is empty. Ask your instructor to run `lab provision` again.", queue)
		} else if err == nil {
			text = f.Body
		}
		return err
	})
	return text, err
}
