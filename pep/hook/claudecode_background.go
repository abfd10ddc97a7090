package hook

// Of a background command, Claude Code tells its model the status alone, and the output only when that
// is read. So the trap leaves such a status as it is. It knows the command by a link to its output file.

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/interlock/interlock/pep/internal/adapter"
)

// A backgroundFolder holds those links for one session. Below it, "starting" has a folder for each call
// whose link is yet to come. Failing to write there costs only the status, so it blocks no call.
type backgroundFolder string

func backgroundOf(session string) backgroundFolder {
	return backgroundFolder(filepath.Join(claudeHome(), "session-env", folderName(session), "interlock"))
}

func (b backgroundFolder) starting() string { return filepath.Join(string(b), "starting") }

func (b backgroundFolder) track(e *event) {
	mark := filepath.Join(b.starting(), "call-"+folderName(e.id))
	if e.stage == beforeTool {
		if string(members(e.input).Get("run_in_background")) == "true" {
			_ = os.MkdirAll(mark, 0o700)
		}
		return
	}
	if output := adapter.Text(members(e.response), "backgroundOutputPath"); output != "" {
		_ = os.MkdirAll(string(b), 0o700)
		_ = os.Symlink(output, filepath.Join(string(b), filepath.Base(output)))
	}
	_ = os.Remove(mark)
}

// endBatch forgets the calls that were refused, and so never started.
func (b backgroundFolder) endBatch() { _ = os.RemoveAll(b.starting()) }

// test returns a command that succeeds in a background command's shell. One that fails at once waits for its link.
func (b backgroundFolder) test() string {
	return fmt.Sprintf(`(n=0; while [ $((n+=1)) -le 50 ] && [ -n "$(command ls %s)" ]; do sleep 0.1; done; `+
		`for link in %s/*; do [ /dev/stdout -ef "$link" ] && exit 0; done; exit 1)`, shellLine(b.starting()), shellLine(string(b)))
}
