// Package process is what the command asks of the operating system about itself and its parent.
package process

import (
	"crypto/sha256"
	"fmt"
	"os"
)

// ClientSession names a session after the process that started this one, so that a client's
// proxies share their labels. It is empty if that process cannot be told from a later one with its ID.
func ClientSession() string {
	parent := os.Getppid()
	start, errStart := startOf(parent)
	host, errHost := os.Hostname()
	if errStart != nil || errHost != nil {
		return ""
	}
	return fmt.Sprintf("client-%d-%.8x", parent, sha256.Sum256([]byte(host+" "+start)))
}
