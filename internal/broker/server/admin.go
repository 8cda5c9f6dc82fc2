package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/protocol"
)

func (c *client) administer(f *frame.Frame) error {
	var request protocol.Request
	if _, deferred := f.Header.Contains(frame.Transaction); deferred || c.adminReplies == "" {
		return errors.New(
			protocol.AdminQueue + " takes JSON requests, outside transactions, from a connection that subscribes to it")
	}
	decoder := json.NewDecoder(bytes.NewReader(f.Body))
	decoder.DisallowUnknownFields() // Without its misspelt scope, a setting would be the whole broker's.
	if err := decoder.Decode(&request); err != nil {
		return fmt.Errorf("%s takes JSON requests: %.200v", protocol.AdminQueue, err)
	}
	response, err := c.answer(request)
	if err == nil {
		c.tell(output{frame: jsonMessage(c.adminReplies, protocol.AdminQueue, response)})
	}
	return err
}

func (c *client) answer(request protocol.Request) (response protocol.Response, err error) {
	s := c.Server
	if request.Op == protocol.OpRemove && len(request.Queues)+len(request.Scopes) == 0 {
		return response, errors.New("remove needs queues or scopes")
	}
	scope := cmp.Or(request.Scope, s.Naming.Main)
	if err := s.checkScope(scope); err != nil {
		return response, err
	}
	switch request.Op {
	case protocol.OpProvision:
		err = s.provision(request.Queue)
	case protocol.OpSubscribe:
		err = s.bind(request.Queue, policy.ErrorTopicOf(request.Queue))
	case protocol.OpQueues:
		response.Queues = map[string]protocol.Counts{}
		for name := range s.machine.Names() {
			if !s.machine.BindingOf(name).Temporary {
				response.Queues[name] = s.machine.Counts(name)
			}
		}
	case protocol.OpStats:
		response.Stats = s.machine.Stats(request.Queue)
	case protocol.OpRemove:
		s.remove(request.Queues, request.Scopes)
	case protocol.OpTransfer:
		response.Missed, err = c.transfer(request)
	case protocol.OpOverrides:
		response.Overrides = s.machine.Overrides(scope)
	case protocol.OpSetOverrides:
		if err = request.Overrides.Check(); err == nil {
			s.machine.SetOverrides(scope, request.Overrides)
		}
	default:
		err = fmt.Errorf("%.40q is not an operation of %s", request.Op, protocol.AdminQueue)
	}
	return response, err
}

// checkScope accepts only what some queue's chain of scopes can hold: any other setting would silently do nothing.
func (s *Server) checkScope(scope policy.Scope) error {
	queue := strings.ReplaceAll(string(scope), "*", "any")
	if scope != s.Naming.Main &&
		(s.checkName(queue) != nil || !slices.Contains(s.Naming.Chain(policy.Scope(queue)), scope)) {
		return fmt.Errorf("%.200q is not a scope of this broker", scope)
	}
	return nil
}

func (s *Server) provision(name string) error {
	if err := cmp.Or(s.checkName(name), s.roomForQueue(name)); err != nil {
		return err
	}
	for _, queue := range append(s.Naming.SideQueues(name), name) {
		s.machine.Declare(queue)
	}
	return nil
}

func (s *Server) remove(queues []string, scopes []policy.Scope) {
	for _, name := range queues {
		s.machine.Remove(name)
	}
	for _, scope := range scopes {
		s.machine.SetOverrides(scope, policy.Overrides{})
	}
}
