//go:build !unix

package pgtest

import "os/exec"

func demote(*exec.Cmd) error { return ErrMissing }
