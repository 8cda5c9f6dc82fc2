package order

import (
	"strings"

	"acklab/internal/broker/policy"
	"acklab/internal/platform/exit"
)

const subscriberPrefix = policy.ErrorTopicWord + "."

// NewSubscriber checks what the user typed, and returns the queue of that subscriber to a lane's error topic.
func NewSubscriber(name string) (Target, error) {
	if !isName(name) {
		return "", exit.Errorf(exit.Usage,
			"%+q is not a subscriber's name. Use 1 to 64 letters, digits, - or _, as in alerts.", name)
	}
	return Target(subscriberPrefix + name), nil
}

// Subscriber is the name of the subscriber whose queue this is; "" for a lane's own queue.
func (t Target) Subscriber() string {
	if name, found := strings.CutPrefix(string(t), subscriberPrefix); found && isName(name) {
		return name
	}
	return ""
}

// ErrorTopic is where the lane's exhausted orders go under --on-exhausted topic.
func (l Lane) ErrorTopic() string { return l.Queue(policy.ErrorTopicWord) }
