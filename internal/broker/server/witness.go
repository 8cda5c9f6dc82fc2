package server

import (
	"cmp"
	"strconv"

	"acklab/internal/broker/queue"
	"acklab/internal/broker/trace"
	"acklab/internal/event"
	"acklab/internal/stomp"
)

// messageID is the ID under which lab shows the message.
func messageID(m *queue.Message) string {
	if id := m.Header(stomp.HeaderMessageID); id != "" {
		return id
	}
	return strconv.FormatInt(cmp.Or(m.OriginID, m.ID), 10)
}

// witness notes something for the trace, which gets it once the step is durable.
func (s *Server) witness(kind trace.Kind, m *queue.Message, detail string) {
	record := trace.Record{
		Time: s.now, Kind: kind, Queue: m.Queue, Subject: event.SubjectOf(m.Header), MessageID: messageID(m), Detail: detail,
	}
	if kind != trace.Sent {
		record.Attempt = m.Failures + 1
	} else if !m.Expires.IsZero() {
		record.Expires = m.Expires.UnixMilli()
	}
	s.witnessed = append(s.witnessed, record)
}

func (s *Server) witnessSend(m *queue.Message) {
	if m.Persistent {
		s.witness(trace.Sent, m, "")
	} else {
		s.witness(trace.Sent, m, trace.NonPersistent)
	}
}

func (sub *subscription) witnessDelivery(m *queue.Message) {
	if sub.logged {
		return
	}
	sub.client.witness(trace.Delivered, m, "")
	if sub.Auto {
		sub.client.witness(trace.Acknowledged, m, "")
	}
}

// witnessEnd notes how a delivery ends. It must come before the machine hears of that.
func (sub *subscription) witnessEnd(id int64, kind trace.Kind, detail string) {
	if sub.logged {
		return
	}
	if m := sub.Holding(id); m != nil {
		sub.client.witness(kind, m, detail)
	}
}

func (sub *subscription) witnessReturnOfAll(reason string) {
	for _, id := range sub.Held() {
		sub.witnessEnd(id, trace.Returned, reason)
	}
}

// publishTrace runs before any client hears of the step.
func (s *Server) publishTrace(deliveries []queue.Delivery) {
	for i := range deliveries {
		deliveries[i].Consumer.Owner.(*subscription).witnessDelivery(&deliveries[i].Message)
	}
	if len(s.witnessed) > 0 && s.Trace != nil {
		s.Trace(s.witnessed...)
	}
	s.witnessed = s.witnessed[:0]
}
