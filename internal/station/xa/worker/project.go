// Package worker holds the sources of the xa commands' Java program. They show the exercise's answer, so only cmd/lab
// imports them, and no student's ZIP has them.
package worker

import "embed"

// Project is the program's Maven project.
//
//go:embed pom.xml src
var Project embed.FS
