// Package process is what the command asks of the operating system about itself and its parent.
package process

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
)

// ClientSession names a session after the process that started this one, so that a client's
// proxies share their labels. It is empty if that process cannot be told from a later one with its ID.
func ClientSession() string { return idOf(os.Getppid()) }

// Host describes the program that started this one, through any shells. Its ID is what [ClientSession]
// gives in the proxies that it starts. What this system does not tell is left empty.
func Host() (id string, args []string, hasTerminal bool) {
	pid := os.Getppid()
	for {
		name, parent := nameOf(pid)
		if parent <= 0 || !slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh", "fish"}, name) {
			args, hasTerminal = startedAs(pid)
			return idOf(pid), args, hasTerminal
		}
		pid = parent
	}
}

func idOf(pid int) string {
	start, errStart := startOf(pid)
	host, errHost := os.Hostname()
	if errStart != nil || errHost != nil {
		return ""
	}
	return fmt.Sprintf("client-%d-%.8x", pid, sha256.Sum256([]byte(host+" "+start)))
}
