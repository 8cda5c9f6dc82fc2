package main

import (
	"slices"
	"testing"
)

func TestChoosePlatforms(t *testing.T) {
	if all, err := choosePlatforms(""); len(all) != 6 || err != nil {
		t.Errorf("got %v, %v", all, err)
	}
	got, err := choosePlatforms("darwin/arm64, linux/amd64,darwin/arm64")
	if want := []platform{{"darwin", "arm64"}, {"linux", "amd64"}}; !slices.Equal(got, want) || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	for _, list := range []string{"linux", "plan9/amd64", "linux/amd64,"} {
		if _, err := choosePlatforms(list); err == nil {
			t.Errorf("%q was accepted", list)
		}
	}
}

func TestLaunchersGetTheirLineEndsFromAnyCheckout(t *testing.T) {
	for name, want := range map[string]string{"scripts/lab": "a\nb\n", "scripts/lab.cmd": "a\r\nb\r\n"} {
		if got := shipped(name, []byte("a\r\nb\n")).content; string(got) != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
