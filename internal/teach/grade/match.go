package grade

import (
	"fmt"
	"slices"

	"acklab/internal/teach/roster"
)

// IDs lists those that the students gave.
func (c *Class) IDs() (ids []string) {
	for _, s := range c.Students {
		ids = append(ids, s.ID)
	}
	return ids
}

// Match finds each student on the roster, by ID and else by name. It never chooses between two.
func (c *Class) Match(people []roster.Person) {
	c.hasRoster = true
	listed := make([]*roster.Person, len(people))
	for i := range people {
		listed[i] = &people[i]
	}
	byID := groupBy(listed, func(p *roster.Person) string { return roster.Fold(p.ID) })
	byName := groupBy(listed, func(p *roster.Person) string { return roster.Fold(p.Name) })
	taken := map[*roster.Person]bool{}
	// The surest reading goes first.
	for _, fitting := range []func(withID, withName []*roster.Person) []*roster.Person{fitBoth, fitID, fitName} {
		claims := map[*roster.Person][]*Student{}
		for _, s := range c.Students {
			if fits := fitting(byID[roster.Fold(s.ID)], byName[roster.Fold(s.Name)]); s.Listed == nil && len(fits) == 1 {
				claims[fits[0]] = append(claims[fits[0]], s)
			}
		}
		for person, students := range claims {
			if len(students) == 1 && !taken[person] {
				students[0].Listed, taken[person] = person, true
			}
		}
	}
	for _, s := range c.Students {
		s.noteMatch(len(byID[roster.Fold(s.ID)])+len(byName[roster.Fold(s.Name)]) > 0)
	}
	for _, person := range listed {
		if !taken[person] {
			c.Missing = append(c.Missing, *person)
		}
	}
}

func fitBoth(withID, withName []*roster.Person) []*roster.Person {
	return slices.DeleteFunc(slices.Clone(withID), func(p *roster.Person) bool { return !slices.Contains(withName, p) })
}

// fitID does not hold where the name is another's, as a mistyped ID may be a classmate's.
func fitID(withID, withName []*roster.Person) []*roster.Person {
	if len(withName) > 0 {
		return nil
	}
	return withID
}

func fitName(withID, withName []*roster.Person) []*roster.Person {
	if len(withID) > 0 {
		return nil
	}
	return withName
}

func (s *Student) noteMatch(resembles bool) {
	switch p := s.Listed; {
	case p == nil && resembles:
		s.note("Matched with nobody on the roster, as the name and ID do not single out one person. " +
			"Somebody who is listed as missing may be this student.")
	case p == nil:
		s.note("Not on the roster.")
	case p.ID == p.Name || p.ID == "": // The roster has only one of the two.
	case roster.Fold(p.Name) != roster.Fold(s.Name):
		s.note("Matched by ID with %s on the roster.", p.Name)
	case s.ID != "" && roster.Fold(p.ID) != roster.Fold(s.ID):
		s.note("Matched by name. The roster has another ID: %s.", p.ID)
	}
}

// Fill enters each student's mark in the gradebook that was the roster. It returns a note for each that it could not.
func (c *Class) Fill(book *roster.Gradebook) (notes []string) {
	for _, s := range c.Students {
		switch score := c.CourseScore(s); {
		case s.Listed == nil:
			notes = append(notes, fmt.Sprintf("%s has no row in the gradebook. Enter the mark, %v, yourself.", s.Label(), score))
		case !score.IsKnown():
			notes = append(notes, s.Label()+" has no known mark, so that cell is as it was.")
		default:
			book.Enter(*s.Listed, int(score))
		}
	}
	return notes
}
