package main

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
)

// A source is the flags that say where decisions come from.
type source struct {
	cmd                     *cobra.Command
	policy, engine, address string
	key, state              string
	interval                time.Duration // 0 for a command that asks a policy's URL at each start
	options                 []pdp.Option
	hangups                 chan os.Signal // nil unless the command is long-running
}

const policyUsage = "a settings file, a folder or an OPA bundle at `PATH` (default: the embedded policy)"

const (
	servedUsage = "a settings file, a folder or an OPA bundle at `PATH`, or a bundle's URL (default: the embedded policy)"
	keyUsage    = "take only a bundle that a public key in this PEM `FILE` has signed"
)

// localFlags adds the flags of a decision point in this process.
func localFlags(cmd *cobra.Command) *source {
	s := &source{cmd: cmd}
	cmd.Flags().StringVar(&s.policy, "policy", "", servedUsage)
	cmd.Flags().StringVar(&s.key, "policy-key", "", keyUsage)
	cmd.Flags().StringVar(&s.engine, "engine", string(pdp.EngineCompiled), "the `NAME` of the engine: compiled or opa")
	return s
}

// sourceFlags also adds the flag of a decision point in another.
func sourceFlags(cmd *cobra.Command) *source {
	s := localFlags(cmd)
	cmd.Flags().StringVar(&s.address, "pdp", "", "ask the decision point at "+pdpUsage+" and $INTERLOCK_PDP_TOKEN")
	s.notWithPDP("policy", "policy-key", "engine")
	return s
}

// notWithPDP is for the flags that mean nothing to a decision point in another process.
func (s *source) notWithPDP(flags ...string) {
	for _, flag := range flags {
		if s.cmd.Flags().Lookup("pdp") != nil {
			s.cmd.MarkFlagsMutuallyExclusive(flag, "pdp")
		}
	}
}

// add must come before open.
func (s *source) add(options ...pdp.Option) { s.options = append(s.options, options...) }

const stateUsage = "the `FOLDER`, or the postgres:// URL, of approvals, memory, budgets and the audit log (default: $INTERLOCK_STATE, or ~/.local/state/interlock)"

// withState adds the flag of the state that processes share.
func (s *source) withState() *source {
	s.cmd.Flags().Func("state", stateUsage, func(folder string) error {
		if folder == "" {
			return errors.New("the path is empty")
		}
		s.state = folder
		s.add(pdp.WithState(folder))
		return nil
	})
	s.notWithPDP("state")
	return s
}

// hookFolder is where hooks leave what a later hook or a proxy needs, or "" if there is no folder for a state.
func (s *source) hookFolder() string {
	folder, _ := pdp.StateFolder(s.state) // opening the state reports that
	if folder == "" {
		return ""
	}
	return filepath.Join(folder, "calls")
}

// polling adds the flag of how often a policy's URL is asked.
func (s *source) polling() *source {
	s.interval = pdp.DefaultPollInterval
	s.cmd.Flags().Func("poll", "ask a policy's URL for changes at this `INTERVAL` (default: 1m)", func(text string) (err error) {
		if s.interval, err = time.ParseDuration(text); err != nil || s.interval < time.Second {
			return errors.New("it must be 1s or more, such as 30s or 5m")
		}
		return nil
	})
	s.notWithPDP("poll")
	return s
}

// longRunning is for a command that runs on. It adds the flag of a candidate, and SIGHUP then reloads.
func (s *source) longRunning() *source {
	s.hangups = make(chan os.Signal, 1)
	s.cmd.Flags().Func("candidate", "also decide under the policy at `PATH` or URL, and record where it differs", func(path string) error {
		s.add(pdp.WithCandidate(path))
		return nil
	})
	s.notWithPDP("candidate")
	return s.polling()
}

// hide keeps guarded tools from files with credentials. It must come before open.
func (s *source) hide(files ...string) {
	s.add(pdp.WithPrivateFiles(files...))
	if s.cmd.Flags().Changed("pdp") && len(files) > 0 {
		slog.Warn("the decision point does not know that these hold credentials: keep them out of its allowed_dirs", "files", files)
	}
}

// open asks whether the flag was given, since an unset shell variable in
// --policy "$P" must not select the embedded policy.
func (s *source) open() (p *pdp.PDP, err error) {
	options := append([]pdp.Option{pdp.WithEngine(pdp.Engine(s.engine)), pdp.WithPollInterval(s.interval)}, s.options...)
	if s.cmd.Flags().Changed("policy-key") {
		options = append(options, pdp.WithPolicyKey(s.key))
	}
	if s.hangups == nil {
		options = append(options, pdp.WithoutReload())
	} else {
		signal.Notify(s.hangups, syscall.SIGHUP)
	}
	if s.cmd.Flags().Changed("policy") {
		p, err = pdp.Open(s.policy, options...)
	} else {
		p, err = pdp.OpenDefault(options...)
	}
	if err == nil && s.hangups != nil {
		go func() {
			for range s.hangups {
				_ = p.Reload(s.cmd.Context()) // it has logged why
			}
		}()
	}
	return p, err
}

type decider interface {
	pep.Decider
	io.Closer
}

func (s *source) decider() (decider, error) {
	if s.cmd.Flags().Changed("pdp") {
		if s.hangups != nil { // a signal for all of a user's proxies must not end this one
			signal.Notify(s.hangups, syscall.SIGHUP)
		}
		return pep.Dial(s.address, append(pdpTLS(s.address), pep.WithToken(strings.TrimSpace(os.Getenv("INTERLOCK_PDP_TOKEN"))))...)
	}
	return s.open()
}

const pdpUsage = "`ADDRESS`: unix:///PATH or HOST:PORT, with commas between replicas. " +
	"It uses any files in $INTERLOCK_PDP_CA, $INTERLOCK_PDP_CERT and $INTERLOCK_PDP_KEY,"

// pdpTLS is in the environment, so that it is set once for all commands.
func pdpTLS(address string) []pep.DialOption {
	if isSocket(address) {
		return nil
	}
	return []pep.DialOption{pep.WithCA(os.Getenv("INTERLOCK_PDP_CA")), pep.WithCertificate(os.Getenv("INTERLOCK_PDP_CERT"), os.Getenv("INTERLOCK_PDP_KEY"))}
}

// closeOrLog reports audit records that could not be written.
func closeOrLog(d decider) {
	if err := d.Close(); err != nil {
		slog.Error("at the end", "cause", err)
	}
}
