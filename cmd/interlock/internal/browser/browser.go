// Package browser opens pages for the user.
package browser

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// Open tries to show a web link or a file, in $BROWSER or else the system's own. It does not wait, and
// tells of no failure, so the caller prints the link too. No shell sees the target.
func Open(target string) {
	words := opener()
	if len(words) == 0 {
		return
	}
	cmd := exec.Command(words[0], append(words[1:], target)...)
	if cmd.Start() == nil {
		go func() { _ = cmd.Wait() }()
	}
}

// opener returns nothing where there is no screen.
func opener() []string {
	chosen := os.Getenv("BROWSER")
	switch _, err := exec.LookPath(chosen); {
	case err == nil:
		return []string{chosen}
	case chosen != "":
		return strings.Fields(strings.TrimSuffix(chosen, "%s"))
	case runtime.GOOS == "darwin":
		return []string{"open"}
	case runtime.GOOS == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	case os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "":
		return []string{"xdg-open"}
	default:
		return nil
	}
}
