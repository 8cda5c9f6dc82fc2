package event

import (
	"cmp"
	"encoding/base64"
	"unicode/utf8"
)

// Unknown is the value of a field that the broker did not report.
const Unknown = "unknown"

// Count is a number that is negative when nobody knows it.
type Count int

// Value is the count as a field shows it.
func (c Count) Value() any {
	if c < 0 {
		return Unknown
	}
	return int(c)
}

// Limit is a number that is not positive when there is none.
type Limit int

// Value is the limit as a field shows it.
func (l Limit) Value() any {
	if l <= 0 {
		return "unlimited"
	}
	return int(l)
}

// BusinessIDKey names the business ID in events, and in a message's headers or body.
const BusinessIDKey = "businessId"

// SubjectOf makes a message's Subject from its labels: the headers, or body fields, with the Subject's keys.
func SubjectOf(label func(key string) string) Subject {
	return Subject{cmp.Or(label(BusinessIDKey), Unknown), cmp.Or(label("order"), Unknown)}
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
