package server

import (
	"errors"
	"fmt"

	"acklab/internal/broker/queue"
	"acklab/internal/platform/proc"
	"acklab/internal/stomp"
)

// Limits keep one client from harming the others. Past one, that client gets an ERROR that names it.
type Limits struct {
	Frame         stomp.Limits
	Connections   int
	Subscriptions int // on one connection
	Transactions  int // open on one connection
	Listings      int // unread on one connection
	Listed        int // messages in all unread listings
	Queues        int
	StoredBytes   int // messages on queues and in open transactions
	DiskReserve   int // kept free, so that a full disk still lets queues be drained
}

// DefaultLimits are those that docs/builtin-broker.md states.
func DefaultLimits() Limits {
	return Limits{
		Frame:       stomp.Limits{Header: 64 << 10, Body: 8 << 20},
		Connections: 1000, Subscriptions: 200_000, Transactions: 64, Queues: 50_000,
		Listings: 8, Listed: 1_000_000,
		StoredBytes: 1 << 30, DiskReserve: 16 << 20,
	}
}

func (s *Server) roomForQueue(name string) error {
	if queues, _ := s.machine.Size(); queues >= s.Limits.Queues && !s.machine.Has(name) {
		return fmt.Errorf("queue limit: this broker keeps at most %d queues; remove some with `lab clear`", s.Limits.Queues)
	}
	return nil
}

func (s *Server) roomInMemory(size int) error {
	if _, stored := s.machine.Size(); stored+s.stagedBytes+size > s.Limits.StoredBytes {
		return fmt.Errorf("stored bytes limit: this broker holds at most %d bytes; consume or clear some queues",
			s.Limits.StoredBytes)
	}
	return nil
}

// roomForSends counts a published message once for each subscription.
func (s *Server) roomForSends(sends []pendingSend) error {
	once, copied := 0, 0
	for _, send := range sends {
		once += send.content.Size()
		for _, name := range s.queuesAt(send.to) {
			copied += send.content.Size()
			if err := errors.Join(s.roomForQueue(name), s.claimDisk(send.content)); err != nil {
				return err
			}
		}
	}
	if copied <= once { // That much was granted as they came.
		return nil
	}
	return s.roomInMemory(copied)
}

// claimDisk refuses a send before the disk is full, because a write that fails ends the broker.
func (s *Server) claimDisk(content queue.Content) error {
	if !content.Persistent {
		return nil
	}
	if s.diskRoom < 0 {
		s.diskRoom = s.Limits.StoredBytes * 2
		if free, err := proc.FreeBytes(s.Dir); err == nil {
			s.diskRoom = max(0, int(free)-s.Limits.DiskReserve)
		}
	}
	need := 2 * content.Size() // once in the write-ahead log, once in the database
	if need > s.diskRoom {
		return fmt.Errorf("disk full: this broker keeps %d MiB of the lab home's disk free; free some space",
			s.Limits.DiskReserve>>20)
	}
	s.diskRoom -= need
	return nil
}
