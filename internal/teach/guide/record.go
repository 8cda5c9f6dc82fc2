package guide

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"acklab/internal/platform/exit"
	"acklab/internal/teach/handin"
	"acklab/internal/teach/record"
	"acklab/internal/teach/worksheet"
)

// largestRequest is in bytes.
const largestRequest = 64 << 10

// draft starts the question of a note that holds a choice or text which is not locked.
const draft = "Draft: "

// answer is a record's, with its time: a tab may have held it since before the record began, or while the guide was
// down.
type answer struct {
	record.Answer
	At time.Time `json:"at"`
}

// givenAnswer is one that a page sends.
type givenAnswer struct {
	answer
	Base *string `json:"base"` // of a written note: the recorded text that it began from
}

// refusal is an error with its HTTP status.
type refusal struct {
	status int
	why    string
}

func (r refusal) Error() string { return r.why }

// posted serves a request whose body is a T in JSON, which no form on another site can send.
func posted[T any](do func(T) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request T
		var reply any
		err := readJSON(w, r, &request)
		if err == nil {
			reply, err = do(request)
		}
		if refused, is := errors.AsType[refusal](err); is {
			http.Error(w, refused.why, refused.status)
		} else if exit.CodeOf(err) == exit.Usage {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		} else {
			sendJSON(w, reply)
		}
	}
}

func readJSON(w http.ResponseWriter, r *http.Request, into any) error {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return refusal{http.StatusUnsupportedMediaType, "Send this as application/json."}
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestRequest))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return refusal{
			http.StatusRequestEntityTooLarge, fmt.Sprintf("It is longer than %d KiB. Shorten it.", largestRequest>>10),
		}
	}
	if err != nil || json.Unmarshal(body, into) != nil {
		return refusal{http.StatusBadRequest, "That is not what the guide's pages send. Reload the page."}
	}
	return nil
}

// startRecord leaves a record that has begun meanwhile under its own name.
func (s *server) startRecord(student struct{ Name, ID string }) (any, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	known, _, err := s.tracker.current()
	if err != nil {
		return nil, err
	}
	if known.Student != nil {
		return nil, refusal{http.StatusConflict, "There is a record already, of " + known.Student.Name + "."}
	}
	return struct{}{}, s.StartRecord(record.Student{Name: student.Name, ID: student.ID})
}

// keepAnswer replies once the answer is on the disk, with the one that counts.
func (s *server) keepAnswer(given givenAnswer) (any, error) {
	sheet, err := s.course.Find(given.Station)
	if err != nil || sheet.Name != given.Station || !asks(sheet, given.Answer) {
		return nil, refusal{
			http.StatusUnprocessableEntity, "The worksheet does not ask that now. Download your notes, and reload the page.",
		}
	}
	if given.At.IsZero() || given.At.After(time.Now()) {
		given.At = time.Now()
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	known, _, err := s.tracker.current()
	if err != nil {
		return nil, err
	}
	entries := entriesFor(given, known.Answer(given.Station, given.Kind, given.Question))
	if err := record.Add(s.Home, entries...); err != nil {
		return nil, err
	}
	if known, _, err = s.tracker.current(); err != nil {
		return nil, err
	}
	counts := known.Answer(given.Station, given.Kind, given.Question)
	if counts == nil {
		return nil, refusal{http.StatusConflict, "There is no record to keep it in. Start one first."}
	}
	return answer{*counts, counts.At}, nil
}

// entriesFor adds an answer without undoing what another tab has written. kept is nil for a first answer.
func entriesFor(given givenAnswer, kept *record.Answer) []record.Entry {
	entries := []record.Entry{{At: given.At, Answer: &given.Answer}}
	switch {
	case given.Kind != record.Note || kept == nil:
	case given.Base != nil:
		given.Text = merged(*given.Base, kept.Text, given.Text)
	// Of ticks and choices the later counts. One from the future is only a clock that has been put back.
	case kept.At.After(given.At) && kept.At.Before(time.Now()):
		entries = append(entries, record.Entry{At: kept.At, Answer: kept})
	}
	return entries
}

// asks reports whether a station's page could have sent the answer.
func asks(sheet *worksheet.Sheet, a record.Answer) bool {
	var predictions []worksheet.Question
	for _, p := range sheet.Predictions() {
		predictions = append(predictions, p.Question)
	}
	answered := func(q worksheet.Question) bool {
		return q.Text == a.Question && ((len(q.Options) == 0 && strings.TrimSpace(a.Text) != "") ||
			slices.ContainsFunc(q.Options, func(o worksheet.Option) bool { return o.Text == a.Text }))
	}
	switch a.Kind {
	case record.Prediction:
		return slices.ContainsFunc(predictions, answered)
	case record.Quiz:
		return slices.ContainsFunc(sheet.Questions(), answered)
	case record.Note:
		return slices.Contains(sheet.Reflections(), a.Question) || slices.Contains(ticksOf(sheet), a.Question) ||
			slices.ContainsFunc(slices.Concat(predictions, sheet.Questions()), func(q worksheet.Question) bool {
				return draft+q.Text == a.Question
			})
	}
	return false
}

func (s *server) makeHandIn(struct{}) (any, error) {
	source, err := s.HandInSource()
	if err != nil {
		return nil, err
	}
	file, err := handin.Make(source)
	return map[string]any{
		"name": file.Name, "content": file.Content, "leftOut": file.LeftOut, "hasCode": source.Exercises != "",
	}, err
}
