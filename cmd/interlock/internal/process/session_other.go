//go:build !linux && !darwin && !windows

package process

import "errors"

func startOf(int) (string, error) { return "", errors.ErrUnsupported }

func nameOf(int) (name string, parent int) { return "", 0 }

func startedAs(int) (args []string, hasTerminal bool) { return nil, false }
