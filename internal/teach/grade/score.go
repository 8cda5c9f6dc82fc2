package grade

import (
	"math"
	"strconv"

	"acklab/internal/event"
	"acklab/internal/teach/course"
	"acklab/internal/teach/progress"
)

// Score is a mark from 0 to 100. It is whole, since a spreadsheet reads 87.5 by its owner's country.
type Score int

const (
	unknownScore Score = -1 // a pass was claimed, and could not be rechecked
	noScore      Score = -2 // nothing there is marked
)

// IsKnown reports whether there is a number.
func (s Score) IsKnown() bool { return s >= 0 }

func (s Score) String() string {
	switch s {
	case noScore:
		return ""
	case unknownScore:
		return event.Unknown
	default:
		return strconv.Itoa(int(s))
	}
}

// What a mark rests on.
const (
	ownWord = "own-word"
	recheck = "recheck"
)

// share is one part of a station's mark.
type share struct {
	Part    string
	Got, Of int
	Worth   float64 // of the station's 100
	Unknown bool
}

// Earned is out of Worth.
func (s share) Earned() float64 { return s.Worth * float64(s.Got) / float64(s.Of) }

// shares deals the weights out among the parts that the station has.
func (m Mark) shares(weights *course.Weights) (shares []share) {
	if weights == nil {
		return nil
	}
	exercise := share{Part: "exercise", Worth: weights.Exercise}
	if m.Exercise != "" {
		exercise.Of = 1
	}
	if m.Exercise == progress.Passed {
		exercise.Got = 1
	}
	exercise.Unknown = m.Exercise == Unknown && m.Claimed == progress.Passed
	total := 0.0
	for _, part := range []share{
		{Part: "steps", Got: m.requiredDone, Of: m.required, Worth: weights.Steps},
		{Part: "quiz", Got: m.Quiz.Right, Of: m.Quiz.Questions, Worth: weights.Quiz},
		{Part: "reflections", Got: countGiven(m.reflections), Of: len(m.reflections), Worth: weights.Reflect},
		exercise,
	} {
		if part.Of > 0 && part.Worth > 0 {
			shares = append(shares, part)
			total += part.Worth
		}
	}
	for i := range shares {
		shares[i].Worth *= 100 / total
	}
	return shares
}

func countGiven(texts []string) (given int) {
	for _, text := range texts {
		if text != "" {
			given++
		}
	}
	return given
}

// rounded takes a half up, also where floating point has left it a hair short.
func rounded(mark float64) Score { return Score(math.Round(mark + 1e-9)) }

// StationScore is the mark for one station.
func (c *Class) StationScore(m Mark) Score {
	shares := m.shares(c.Course.Marks)
	if len(shares) == 0 {
		return noScore
	}
	earned := 0.0
	for _, part := range shares {
		if part.Unknown {
			return unknownScore
		}
		earned += part.Earned()
	}
	return rounded(earned)
}

// CourseScore is the mean of the stations' marks as they are printed, so that anybody can work it out again.
func (c *Class) CourseScore(s *Student) Score {
	sum, stations := 0, 0
	for _, m := range s.Marks {
		switch score := c.StationScore(m); {
		case score == unknownScore:
			return unknownScore
		case score.IsKnown():
			sum += int(score)
			stations++
		}
	}
	if stations == 0 {
		return noScore
	}
	return rounded(float64(sum) / float64(stations))
}

// basis says whether a station's mark rests on the record alone, or its exercise was judged again.
func (m Mark) basis() string {
	if m.Claimed != "" {
		return recheck
	}
	return ownWord
}

func (c *Class) basis() string {
	if c.rechecked {
		return recheck
	}
	return ownWord
}
