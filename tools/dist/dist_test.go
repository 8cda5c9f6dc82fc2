package main

import (
	"slices"
	"testing"
	"testing/fstest"

	"acklab/internal/teach/bundle"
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
		if got := bundle.Shipped(name, []byte("a\r\nb\n")).Content; string(got) != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestStartersShipWithoutWhatToolsLeftInThem(t *testing.T) {
	want := []string{
		"exercises/java/a/pom.xml", "exercises/java/a/src/main/java/shop/Worker.java",
		"exercises/node/a/worker.js", "exercises/python/a/worker.py",
	}
	tree := fstest.MapFS{}
	for _, name := range append([]string{
		"exercises/java/a/target/classes/Worker.class", "exercises/java/a/a.iml", "exercises/java/.DS_Store",
		"exercises/node/a/node_modules/b/index.js", "exercises/node/a/.npmrc",
		"exercises/python/a/__pycache__/worker.pyc", "exercises/python/a/.venv/pyvenv.cfg",
		"exercises/onceonly/worker_test.go", "solutions/java/a/pom.xml",
	}, want...) {
		tree[name] = &fstest.MapFile{}
	}
	if got, err := starterFiles(tree); !slices.Equal(got, want) || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
