package server

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/protocol"
	"acklab/internal/shop/order"
)

func (c *client) administer(f *frame.Frame) error {
	var request protocol.Request
	if _, deferred := f.Header.Contains(frame.Transaction); deferred || c.adminReplies == "" || json.Unmarshal(f.Body, &request) != nil {
		return errors.New(protocol.AdminQueue + " takes JSON requests, outside transactions, from a connection that subscribes to it")
	}
	response, err := c.answer(request)
	if err == nil {
		c.tell(output{frame: jsonMessage(c.adminReplies, protocol.AdminQueue, response)})
	}
	return err
}

func (s *Server) answer(request protocol.Request) (response protocol.Response, err error) {
	scope := policy.Scope{Namespace: request.Namespace, Scenario: request.Scenario}
	if err := checkScope(scope); err != nil {
		return response, err
	}
	switch request.Op {
	case protocol.OpProvision:
		err = s.provision(order.Lane(scope))
	case protocol.OpQueues:
		response.Queues = map[string]protocol.Counts{}
		for name := range s.machine.Names() {
			response.Queues[name] = s.machine.Counts(name)
		}
	case protocol.OpStats:
		response.Stats = s.machine.Stats(request.Queue)
	case protocol.OpRemove:
		if scope.Namespace == "" {
			return response, errors.New("remove needs a namespace")
		}
		s.machine.Remove(scope.Namespace)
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

func checkScope(scope policy.Scope) error {
	lane := order.Lane(scope)
	if lane.Scenario == "" {
		lane.Scenario = order.Acknowledgement
	}
	if _, _, ok := order.ParseQueue(lane.Queue(order.Orders)); !ok && scope != (policy.Scope{}) {
		return fmt.Errorf("%.200q is not a scope of the lab", scope.Match())
	}
	return nil
}

func (s *Server) provision(lane order.Lane) error {
	if lane.Scenario == "" {
		return errors.New("provision needs a namespace and a scenario")
	}
	if err := s.roomForQueue(lane.Queue(order.Orders)); err != nil {
		return err
	}
	for _, target := range order.Targets() {
		s.machine.Declare(lane.Queue(target))
	}
	return nil
}
