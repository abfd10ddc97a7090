package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
)

// A source is the flags that say where decisions come from.
type source struct {
	cmd                     *cobra.Command
	policy, engine, address string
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

// open asks whether the flag was given, since an unset shell variable in
// --policy "$P" must not select the embedded policy.
func (s *source) open() (*pdp.PDP, error) {
	engine := pdp.WithEngine(pdp.Engine(s.engine))
	if s.cmd.Flags().Changed("policy") {
		return pdp.Open(s.policy, engine)
	}
	return pdp.OpenDefault(engine)
}

type decider interface {
	pep.Decider
	io.Closer
}

func (s *source) decider() (decider, error) {
	if s.cmd.Flags().Changed("pdp") {
		return pep.Dial(s.address)
	}
	return s.open()
}
