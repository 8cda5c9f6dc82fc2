package jvm

import (
	"testing"
)

func TestJavaMajor(t *testing.T) {
	for output, want := range map[string]int{
		`openjdk version "17.0.15" 2025-04-15`: 17,
		`java version "1.8.0_402"`:             8,
		`openjdk version "25-ea"`:              25,
		"Picked up JAVA_TOOL_OPTIONS: -Dx=version \"9\"\r\njava version \"21\" 2023-09-19 LTS": 21,
		"Unable to locate a Java Runtime.": 0,
	} {
		if got, ok := javaMajor(output); got != want || ok != (want != 0) {
			t.Errorf("%q gives %d, %v; want %d", output, got, ok, want)
		}
	}
}
