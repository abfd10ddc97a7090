//go:build !linux

package disk

func direct(string) (isDirect, exists bool) { return false, false }
