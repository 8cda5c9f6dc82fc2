package guide

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"acklab/internal/teach/progress"
	"acklab/internal/teach/record"
	"acklab/internal/teach/worksheet"
)

// shownProgress is what a page polls for: one station in full, or a summary of each.
type shownProgress struct {
	Student     string            `json:"student"` // "" with no record
	Stations    []shownStation    `json:"stations,omitempty"`
	Steps       []shownStep       `json:"steps,omitempty"`
	Predictions []shownPrediction `json:"predictions,omitempty"`
	Answers     []answer          `json:"answers,omitempty"`
}

type shownStation struct {
	Name     string           `json:"name"`
	Done     int              `json:"done"`
	Seen     int              `json:"seen"`
	Unseen   int              `json:"unseen"`
	Differs  bool             `json:"differs"`
	Exercise progress.Verdict `json:"exercise"`
}

type shownStep struct {
	Number int            `json:"number"`
	State  progress.State `json:"state"`
	Why    string         `json:"why"`
	Began  time.Time      `json:"began,omitzero"` // a prediction locked after this is late
}

// shownPrediction is one that its step has settled. No page learns an outcome sooner.
type shownPrediction struct {
	Question string   `json:"question"`
	Outcome  string   `json:"outcome"`
	Events   []string `json:"events,omitempty"`
}

func (s *server) progress(w http.ResponseWriter, r *http.Request) {
	sheets, name := s.course.Stations, r.PathValue("station")
	if name != "" {
		sheet, err := s.course.Find(name)
		if err != nil {
			http.Error(w, "The guide's course has no such station now. Go back to its first page.", http.StatusNotFound)
			return
		}
		sheets = []*worksheet.Sheet{sheet}
	}
	known, stations, err := s.tracker.current(sheets...)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	var shown shownProgress
	if known.Student != nil {
		shown.Student = known.Student.Name
	}
	for _, station := range stations {
		shown.Stations = append(shown.Stations, shownStation{
			Name: station.Sheet.Name, Done: station.Done, Seen: station.Seen, Unseen: len(station.Steps) - station.Seen,
			Exercise: station.Exercise,
			Differs: slices.ContainsFunc(station.Steps, func(step progress.StepResult) bool {
				return step.State == progress.Differs
			}),
		})
	}
	if name != "" {
		shown.detail(stations[0], known)
	}
	sendJSON(w, shown)
}

func (shown *shownProgress) detail(station progress.Station, known record.Record) {
	for _, step := range station.Steps {
		shown.Steps = append(shown.Steps, shownStep{step.Number, step.State, step.Why, step.Began})
	}
	for _, p := range station.Predictions {
		if p.Settled {
			shown.Predictions = append(shown.Predictions, shownPrediction{p.Text, p.Outcome, p.Events})
		}
	}
	for _, a := range known.Answers {
		if a.Station == station.Sheet.Name {
			shown.Answers = append(shown.Answers, answer{a, a.At})
		}
	}
}

func sendJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store") // The browser's disk is no place for a student's answers.
	_ = json.NewEncoder(w).Encode(value)
}
