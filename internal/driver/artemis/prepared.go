package artemis

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	"acklab/internal/messaging"
)

func (a *dialect) Prepared(ctx context.Context) ([]messaging.PreparedTransaction, error) {
	var text string
	list := operation("broker", "listPreparedTransactionDetailsAsJSON")
	list.result = &text
	if err := a.manage(ctx, list); err != nil || text == "" { // An empty list is no JSON at all.
		return nil, err
	}
	var details []struct {
		Xid      string `json:"xid_as_base64"`
		Messages []struct {
			Operation  string              `json:"message_operation_type"`
			Properties map[string]jsonText `json:"message_properties"`
		} `json:"tx_related_messages"`
	}
	if err := json.Unmarshal([]byte(text), &details); err != nil {
		return nil, managementError{list.name, "its answer cannot be read (" + err.Error() + ")"}
	}
	var prepared []messaging.PreparedTransaction
	for _, detail := range details {
		xid, err := base64.URLEncoding.DecodeString(detail.Xid)
		if err != nil {
			return nil, managementError{list.name, "its Xid cannot be read (" + err.Error() + ")"}
		}
		transaction := messaging.PreparedTransaction{Xid: xid}
		for _, message := range detail.Messages {
			headers := map[string]string{}
			for name, value := range message.Properties {
				headers[name] = string(value)
			}
			transaction.Messages = append(transaction.Messages, headers)
			if strings.Contains(message.Operation, "receive") {
				transaction.Received = append(transaction.Received, headers)
			}
		}
		prepared = append(prepared, transaction)
	}
	return prepared, nil
}

func (a *dialect) RollBackPrepared(ctx context.Context, xid []byte) error {
	return a.manage(ctx, operation("broker", "rollbackPreparedTransaction", base64.URLEncoding.EncodeToString(xid)))
}
