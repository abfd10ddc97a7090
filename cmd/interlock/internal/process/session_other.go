//go:build !linux && !darwin && !windows

package process

import "errors"

func startOf(int) (string, error) { return "", errors.ErrUnsupported }
