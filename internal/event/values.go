package event

import (
	"cmp"
	"encoding/base64"
	"slices"
	"time"
	"unicode/utf8"
)

// Unknown is the value of a field that the broker did not report.
const Unknown = "unknown"

// Count is a number that the broker may not report. A negative one is shown as "unknown".
type Count int

// Value is the count as a field shows it.
func (c Count) Value() any {
	if c < 0 {
		return Unknown
	}
	return int(c)
}

// Limit is an upper bound. Zero or less is shown as "unlimited".
type Limit int

// Value is the limit as a field shows it.
func (l Limit) Value() any {
	if l <= 0 {
		return "unlimited"
	}
	return int(l)
}

// Moment is how a field shows a time.
func Moment(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// BusinessIDKey names the business ID in events, and in a message's headers or body.
const BusinessIDKey = "businessId"

// SubjectOf makes a message's Subject from its labels: the headers, or body fields, with the Subject's keys.
func SubjectOf(label func(key string) string) Subject {
	return Subject{cmp.Or(label(BusinessIDKey), Unknown), cmp.Or(label("order"), Unknown)}
}

// WithoutSubject returns an event's fields but for those of its Subject.
func WithoutSubject(fields []Field) []Field {
	subject := Event{Fields: FieldsOf(Subject{})}
	return slices.DeleteFunc(slices.Clone(fields), func(f Field) bool {
		_, inSubject := subject.Lookup(f.Key)
		return inSubject
	})
}

// Message reads, with As, the message ID of an event of any kind. ID is "" when the event gives none.
type Message struct {
	ID string `key:"JMSMessageID"`
}

// Body shows a message's body: as text if it is UTF-8, else in Base64, since JSON holds only text.
type Body struct {
	Text   *string `key:"body"`
	Base64 string  `key:"bodyBase64,optional"`
}

// BodyOf picks the form that fits.
func BodyOf(body []byte) Body {
	if utf8.Valid(body) {
		return Body{Text: new(string(body))}
	}
	return Body{Base64: base64.StdEncoding.EncodeToString(body)}
}
