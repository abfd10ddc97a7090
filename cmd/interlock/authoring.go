package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/pdp/authoring"
	"github.com/interlock/interlock/pep/proxy"
)

// ownPolicy is where init writes, and where check and test look, unless told otherwise.
const ownPolicy = "interlock-policy"

// foundFault is the status of a check or a test that ran, and found the policy wanting.
const foundFault = exitStatus(1)

// A draftPath is the policy that a command works on, named by --policy or by position.
type draftPath struct {
	cmd  *cobra.Command
	flag *string
}

func draftFlag(cmd *cobra.Command, usage string) draftPath {
	return draftPath{cmd, cmd.Flags().String("policy", ownPolicy, usage)}
}

func (p draftPath) given(args []string) (string, error) {
	switch {
	case len(args) == 0:
		return *p.flag, nil
	case len(args) == 1 && !p.cmd.Flags().Changed("policy"):
		return args[0], nil
	default:
		return "", fmt.Errorf("name one policy, as in: interlock %s", p.cmd.Use)
	}
}

// existing says what to do if no policy is named and there is none in the usual place.
func (p draftPath) existing(args []string) (string, error) {
	if _, err := os.Stat(ownPolicy); len(args) == 0 && !p.cmd.Flags().Changed("policy") && errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("there is no ./%s: name a policy, or write one with `interlock init`", ownPolicy)
	}
	return p.given(args)
}

// A toolSource is the flags that say whose tools a policy is for.
type toolSource struct {
	cmd     *cobra.Command
	files   *[]string
	timeout *time.Duration
	command []string
}

func toolFlags(cmd *cobra.Command) *toolSource {
	return &toolSource{
		cmd:     cmd,
		files:   cmd.Flags().StringArray("tools", nil, "take the tools from a `FILE` with the result of tools/list"),
		timeout: cmd.Flags().Duration("timeout", time.Minute, "how long the server gets to start and list its tools"),
	}
}

// split keeps the words after -- as the server's command, and returns those before.
func (s *toolSource) split(args []string) ([]string, error) {
	dash := s.cmd.ArgsLenAtDash()
	if dash < 0 {
		return args, nil
	}
	if s.command = args[dash:]; len(s.command) == 0 {
		return nil, errors.New("no server command follows --")
	}
	return args[:dash], nil
}

func (s *toolSource) count() int { return len(*s.files) + min(len(s.command), 1) }

func (s *toolSource) read(ctx context.Context) (lists []authoring.ToolList, err error) {
	for _, name := range *s.files {
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		lists = append(lists, authoring.ToolList{Source: name, JSON: text})
	}
	if s.command == nil {
		return lists, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, *s.timeout, fmt.Errorf("%v went by (--timeout allows more)", *s.timeout))
	defer cancel()
	text, err := proxy.ListTools(ctx, s.command)
	return append(lists, authoring.ToolList{Source: "the server's tools", JSON: text}), err
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
