//go:build !linux

package reload

func isBeingWritten(string) bool { return false }
