package main

import "testing"

func TestSearchesOfTheFilesystemServer(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"compiled", "opa"} {
		node(t, "search.js", engine)
	}
}
