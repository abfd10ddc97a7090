package main

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
)

// A source is the flags that say where decisions come from.
type source struct {
	cmd                     *cobra.Command
	policy, engine, address string
	options                 []pdp.Option
	hangups                 chan os.Signal // nil unless the command is lasting
}

const policyUsage = "a settings file, a folder or an OPA bundle at `PATH` (default: the embedded policy)"

// localFlags adds the flags of a decision point in this process.
func localFlags(cmd *cobra.Command) *source {
	s := &source{cmd: cmd}
	cmd.Flags().StringVar(&s.policy, "policy", "", policyUsage)
	cmd.Flags().StringVar(&s.engine, "engine", string(pdp.EngineCompiled), "the `NAME` of the engine: compiled or opa")
	return s
}

// sourceFlags also adds the flag of a decision point in another.
func sourceFlags(cmd *cobra.Command) *source {
	s := localFlags(cmd)
	cmd.Flags().StringVar(&s.address, "pdp", "", "ask the decision point at `ADDRESS`, such as unix:///run/interlock.sock")
	cmd.MarkFlagsMutuallyExclusive("policy", "pdp")
	cmd.MarkFlagsMutuallyExclusive("engine", "pdp")
	return s
}

const stateUsage = "the `FOLDER` of approvals, limits and the audit log (default: $INTERLOCK_STATE, or ~/.local/state/interlock)"

// withState adds the flag of the state that processes share.
func (s *source) withState() *source {
	s.cmd.Flags().Func("state", stateUsage, func(folder string) error {
		if folder == "" {
			return errors.New("the path is empty")
		}
		s.options = append(s.options, pdp.WithState(folder))
		return nil
	})
	if s.cmd.Flags().Lookup("pdp") != nil {
		s.cmd.MarkFlagsMutuallyExclusive("state", "pdp")
	}
	return s
}

// lasting is for a command that runs on. It adds the flag of a candidate, and SIGHUP then reloads.
func (s *source) lasting() *source {
	s.hangups = make(chan os.Signal, 1)
	s.cmd.Flags().Func("candidate", "also decide under the policy at `PATH`, and record where it differs", func(path string) error {
		s.options = append(s.options, pdp.WithCandidate(path))
		return nil
	})
	if s.cmd.Flags().Lookup("pdp") != nil {
		s.cmd.MarkFlagsMutuallyExclusive("candidate", "pdp")
	}
	return s
}

// hide keeps guarded tools from files with credentials. It must come before open.
func (s *source) hide(files ...string) {
	s.options = append(s.options, pdp.WithPrivateFiles(files...))
	if s.cmd.Flags().Changed("pdp") && len(files) > 0 {
		slog.Warn("the decision point does not know that these hold credentials: keep them out of its allowed_dirs", "files", files)
	}
}

// open asks whether the flag was given, since an unset shell variable in
// --policy "$P" must not select the embedded policy.
func (s *source) open() (p *pdp.PDP, err error) {
	options := append([]pdp.Option{pdp.WithEngine(pdp.Engine(s.engine))}, s.options...)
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
		return pep.Dial(s.address)
	}
	return s.open()
}

// closeOrLog reports audit records that could not be written.
func closeOrLog(d decider) {
	if err := d.Close(); err != nil {
		slog.Error("at the end", "cause", err)
	}
}
