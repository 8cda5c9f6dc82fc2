package artemis

import (
	"slices"
	"strings"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/amqp"
	"acklab/internal/broker/protocol"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/stomp"
)

// Artemis puts these on a message that it moves, which gets a new broker ID. An AMQP message gets annotations.
const (
	originalID      = "_AMQ_ORIG_MESSAGE_ID"
	originalQueue   = "_AMQ_ORIG_QUEUE"
	originalAddress = "_AMQ_ORIG_ADDRESS"

	originalIDNote      = "x-opt-ORIG-MESSAGE-ID"
	originalQueueNote   = "x-opt-ORIG-QUEUE"
	originalAddressNote = "x-opt-ORIG-ADDRESS"
)

// Other properties of Artemis's own.
const (
	jmsConnection  = "__AMQ_CID" // on whatever its JMS client sent
	openWireID     = "__HDR_MESSAGE_ID"
	nativeID       = "NATIVE_MESSAGE_ID"
	largeSize      = "_AMQ_LARGE_SIZE"
	compressed     = "_AMQ_LARGE_COMPRESSED"
	contentType    = "_AMQ_CONTENT_TYPE"
	groupSequence  = "_AMQ_GROUP_SEQUENCE"
	ingressTime    = "_AMQ_INGRESS_TIMESTAMP"
	jmsGroupNumber = "JMSXGroupSeq"
)

// The annotations of JMS's mapping to AMQP.
const (
	jmsTypeNote    = "x-opt-jms-msg-type"
	jmsDestNote    = "x-opt-jms-dest"
	jmsReplyToNote = "x-opt-jms-reply-to"
)

// The values of jmsTypeNote.
const (
	jmsMessage int8 = iota
	jmsObject
	jmsMap
	jmsBytes
	jmsStream
	jmsText
)

// replyKinds are a reply-to's prefixes, by the value of jmsReplyToNote.
var replyKinds = []string{"queue://", "topic://", "temp-queue://", "temp-topic://"}

// The parts of an AMQP message that JMS has no name for are headers, named as Artemis shows them to its JMS client.
const (
	amqpPrefix       = "JMS_AMQP_"
	annotationPrefix = amqpPrefix + "MA_"
	footerPrefix     = amqpPrefix + "FT_"
	amqpContentType  = amqpPrefix + "ContentType"
)

// The content types that stand for a kind of body.
const (
	javaObject = "application/x-java-serialized-object"
	noContent  = "application/x-empty" // Artemis takes a message with neither body nor type for empty bytes
)

// standardField is one of AMQP's, as a header.
type standardField struct {
	index int
	name  string
	// stompName is the usual header. It gives way to a property of that name, and takes only a text.
	stompName string
	usual     amqp.Type
}

var standardFields = []standardField{
	{amqp.Subject, "JMSType", "type", amqp.String},
	{amqp.CorrelationID, "JMSCorrelationID", "correlation-id", amqp.String},
	{amqp.ReplyTo, "JMSReplyTo", "reply-to", amqp.String},
	{amqp.GroupID, messaging.GroupHeader, "", amqp.String},
	{amqp.GroupSequence, jmsGroupNumber, "", "uint"},
	{amqp.UserID, amqpPrefix + "UserID", "", "binary"},
	{amqp.ContentType, amqpContentType, "", "symbol"},
	{amqp.ContentEncoding, amqpPrefix + "ContentEncoding", "", "symbol"},
	{amqp.ReplyToGroupID, amqpPrefix + "ReplyToGroupID", "", amqp.String},
}

// schedules are the headers by which a STOMP client delays a message, with the annotations that do so over AMQP.
var schedules = map[string]string{
	"AMQ_SCHEDULED_DELAY": "x-opt-delivery-delay", "AMQ_SCHEDULED_TIME": "x-opt-delivery-time",
}

// isReserved reports whether a header of that name is a sender's property only if it has a type.
func isReserved(name string) bool {
	return !wire.IsSendersOwn(name) || name == frame.ContentType || schedules[name] != "" ||
		slices.ContainsFunc(standardFields, func(f standardField) bool { return f.stompName == name })
}

// isBookkeeping is true of a property that describes one send or one stay on a queue, so a new send is better without.
func isBookkeeping(name string) bool {
	switch name {
	case originalID, originalQueue, originalAddress, "_AMQ_ORIG_ROUTING_TYPE", "_AMQ_ROUTING_TYPE", "_AMQ_ACTUAL_EXPIRY",
		"_AMQ_SCHED_DELIVERY", duplicateKey, "_AMQ_VALIDATED_USER", ingressTime, "_AMQ_PREFIX", jmsConnection,
		largeSize, compressed, nativeID, stagedReplaces, stagedTo,
		stomp.HeaderMessageID, stomp.HeaderDeliveryCount, protocol.Logged,
		openWireID, "__HDR_ARRIVAL", "__HDR_BROKER_IN_TIME", "__HDR_BROKER_PATH", "__HDR_CLUSTER", "__HDR_COMMAND_ID",
		"__HDR_COMPRESSED", "__HDR_DROPPABLE", "__HDR_PRODUCER_ID":
		return true
	default:
		return strings.HasPrefix(name, "_AMQ_ROUTE_TO")
	}
}

// isBookkeepingNote is the same for an annotation.
func isBookkeepingNote(name string) bool {
	switch name {
	case jmsDestNote, jmsReplyToNote, "x-opt-ACTUAL-EXPIRY", "x-opt-delivery-time", "x-opt-delivery-delay",
		"x-opt-ingress-time", "x-opt-routing-type", "x-opt-ROUTING-TYPE", stagedReplacesNote, stagedToNote:
		return true
	default:
		return strings.HasPrefix(name, "x-opt-ORIG-") || strings.HasPrefix(name, "x-opt-ROUTE-TO")
	}
}

// frameHeaders are those of a STOMP SEND that Artemis stores as if they were its sender's properties.
var frameHeaders = []string{
	frame.Destination, frame.Receipt, frame.Transaction, frame.ContentLength, "destination-type",
}
