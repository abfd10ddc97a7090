package hook

// Codex shows its model what a command has printed so far, with no hook, if that is still running
// after a wait. So its shells start with a script that runs each command under [Mask].

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/interlock/interlock/pep"
)

// MaskedFlag follows a hook's command. It runs the command after -- with its output under [Mask].
const MaskedFlag = "masked"

// CodexShellScript returns what bash is to find at $BASH_ENV, and zsh in $ZDOTDIR/.zshenv, given the
// words of the hook's command. Only Codex's commands have CODEX_CI, and not the shell whose variables it captures.
func CodexShellScript(argv []string) []byte {
	return fmt.Appendf(nil, `# Interlock masks the output of Codex's commands through this. "interlock install --undo" removes it.
unset BASH_ENV ZDOTDIR
if [ -n "${ZSH_EXECUTION_STRING-}" ]; then
  set -- "${ZSH_ARGZERO:-zsh}" -c "$ZSH_EXECUTION_STRING"
  [[ -o login ]] && set -- "$1" -lc "$3"
  [ -n "${CODEX_CI-}" ] || exec "$@"
  exec %[1]s "$@"
elif [ -n "${BASH_EXECUTION_STRING-}" ] && [ -n "${CODEX_CI-}" ]; then
  exec %[1]s "$BASH" -c "$BASH_EXECUTION_STRING" "$0" "$@"
fi
`, shellLine(argv...)+" --"+MaskedFlag+" --")
}

const (
	// flushTime is how often lines are passed on. A part of a line waits until nothing more has come for as long.
	flushTime = 100 * time.Millisecond
	maxHeld   = 1 << 20
)

// A maskWriter holds output until it has been checked.
type maskWriter struct {
	out   io.Writer
	guard func() *pep.Guard // nil if there is no decision point
	stop  chan struct{}

	mu      sync.Mutex
	held    []byte
	hasNews bool
	// hasFailed says that the rest waits for the end, where the hook after the tool checks it.
	hasFailed bool
}

// Mask returns a writer that puts a running command's output through the output gate. Close passes on the rest.
func Mask(out io.Writer, open func() (pep.Decider, error), o Options) io.WriteCloser {
	w := &maskWriter{out: out, stop: make(chan struct{})}
	w.guard = sync.OnceValue(func() *pep.Guard {
		if decider, err := open(); err == nil {
			here, _ := os.Getwd() // the guard then has no folder either
			return o.guard(decider).With(pep.WithRoot(repositoryOf(here)))
		}
		return nil
	})
	go w.flushOften()
	return w
}

func (w *maskWriter) flushOften() {
	ticker := time.NewTicker(flushTime)
	defer ticker.Stop()
	for {
		select {
		case <-w.stop:
			return
		case <-ticker.C:
			w.mu.Lock()
			w.flush(!w.hasNews)
			w.hasNews = false
			w.mu.Unlock()
		}
	}
}

func (w *maskWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = append(w.held, p...)
	w.hasNews = true
	if len(w.held) > maxHeld {
		w.flush(!bytes.Contains(w.held, []byte("\n")))
	}
	if len(w.held) > maxHeld { // it cannot be checked
		w.held = append([]byte("[Interlock could not check the start of this output]\n"), w.held[len(w.held)-maxHeld/2:]...)
	}
	return len(p), nil
}

// flush passes on the whole lines, or all.
func (w *maskWriter) flush(all bool) {
	end := len(w.held)
	if !all {
		end = bytes.LastIndexByte(w.held, '\n') + 1
	}
	if end == 0 || w.hasFailed || w.guard() == nil {
		return
	}
	d := w.guard().CheckOutput(context.Background(), pep.Message{Text: strings.ToValidUTF8(string(w.held[:end]), "\uFFFD"), Tool: "Bash"})
	if d.Rule == pep.RuleUnavailable {
		w.hasFailed = true
		return
	}
	if !d.Allowed {
		d.Text = d.Message + "\n"
	}
	_, _ = io.WriteString(w.out, d.Text) // if the host has gone, nobody is left to tell
	w.held = append(w.held[:0], w.held[end:]...)
}

func (w *maskWriter) Close() error {
	close(w.stop)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush(true)
	_, err := w.out.Write(w.held)
	w.held = nil
	return err
}
