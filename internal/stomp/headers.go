package stomp

// Headers beyond the specification, spelt the same for every broker that lab talks to.
const (
	HeaderMessageID     = "labMessageId" // the JMSMessageID, which a STOMP sender cannot set otherwise
	HeaderPersistent    = "persistent"
	HeaderPriority      = "priority"
	HeaderExpires       = "expires" // epoch milliseconds
	HeaderTimestamp     = "timestamp"
	HeaderRedelivered   = "redelivered"
	HeaderDeliveryCount = "JMSXDeliveryCount"
	HeaderSelector      = "selector"
)
