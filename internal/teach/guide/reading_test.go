package guide

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
)

func TestWhichPathsAPageMayGroupBy(t *testing.T) {
	for _, c := range []struct {
		path         string
		asked, taken bool
	}{
		{"headers.batch", false, true},
		{"body.customer", true, true},
		{"body.customer", false, false},
		{"body.a | env", true, false},
		{"batch", true, false},
	} {
		request := httptest.NewRequest(http.MethodGet, "/?body=1&by="+url.QueryEscape(c.path), nil)
		if c.asked {
			request.Header.Set(askedHeader, "1")
		}
		r := readingOf(request)
		if (r.path == c.path) != c.taken || (r.badPath == "") != c.taken || r.bodies["1"] != c.asked {
			t.Errorf("%+v: got %+v", c, r)
		}
	}
}
