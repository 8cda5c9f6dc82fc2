package crashtest

import (
	"encoding/base64"
	"strconv"
	"testing"
)

func TestOnlyAMessageWithAllOfAnOrderParksIt(t *testing.T) {
	const order = `{"orderId": "a-1", "lines": [{"total": 19.90, "count": 2}], "at": "2026-01-02T03:04:05Z"}`
	const xml = `<order id="a-1"/>`
	for _, c := range []struct {
		order, message string
		parks          bool
	}{
		{order, order, true},
		{order, `{"at":1767323045,"lines":[{"count":2.0,"total":19.9}],"order_id":"a-1","note":null}`, true},
		{order, `{"error": "503", "body": ` + strconv.Quote(order) + `}`, true},
		{order, `{"body": "` + base64.StdEncoding.EncodeToString([]byte(order)) + `"}`, true},
		{xml, `{"body": ` + strconv.Quote(xml) + `}`, true},
		{order, `{"orderId": "a-1", "error": "503"}`, false},
		{order, `{"orderId": "a-1", "total": 19.90}`, false},
		{order, `{"orderId": "a-2", "lines": [{"total": 19.90, "count": 2}]}`, false},
		{order, `a-1`, false},
		{order, ``, false},
		{xml, `{"failed": "a-1"}`, false},
	} {
		if wraps([]byte(c.message), []byte(c.order)) != c.parks {
			t.Errorf("%s for %s: want %v", c.message, c.order, c.parks)
		}
	}
}
