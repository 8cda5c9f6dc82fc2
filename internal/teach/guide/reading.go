package guide

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"acklab/internal/queuetool"
)

// reading is what a live view asks to see.
type reading struct {
	namespace, find string
	kept            []string // the rows and letters under the reader's eyes, which must stay

	letters bool                  // the dead-letter panel is open
	path    string                // to group by; "" for none
	by      *queuetool.Expression // of that
	badPath string                // why a path was not taken
	bodies  map[string]bool       // to show, by handle
	choices url.Values            // of a group and of pages, for each queue
}

// askedHeader marks a request that may read bodies. The live view sets it, and another site's page cannot.
const askedHeader = "Read-Bodies"

// mostKept is more than any window shows.
const mostKept = 200

// groupPath is narrower than what the queue tool takes for a path, so that no jq can come from a browser.
var groupPath = regexp.MustCompile(`^(headers|body)\.[\pL\pN_.$-]+$`)

func isGroupPath(path string) bool { return len(path) <= longestText && groupPath.MatchString(path) }

func readingOf(request *http.Request) reading {
	query, mayReadBodies := request.URL.Query(), request.Header.Get(askedHeader) != ""
	r := reading{
		namespace: query.Get("namespace"), find: strings.TrimSpace(query.Get("find")),
		kept:    query["keep"][:min(len(query["keep"]), mostKept)],
		letters: query.Has("letters"), bodies: map[string]bool{}, choices: query,
	}
	if mayReadBodies {
		for _, handle := range query["body"] {
			r.bodies[handle] = true
		}
	}
	switch path := strings.TrimSpace(query.Get("by")); {
	case path == "":
	case !isGroupPath(path):
		r.badPath = "That is not a path. Type one such as `headers.batch` or `body.customer`; " +
			"for jq, use `lab queue browse`."
	case isBodyPath(path) && !mayReadBodies:
		r.badPath = "Bodies are read only when the live view asks. Press Group there."
	default:
		r.path = path
		r.by, _ = queuetool.ParseExpression("Group by", path) // A plain path cannot fail.
	}
	return r
}

func isBodyPath(path string) bool { return strings.HasPrefix(path, "body.") }

func (r reading) groupsByBody() bool { return isBodyPath(r.path) }
