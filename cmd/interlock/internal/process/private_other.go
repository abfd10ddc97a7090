//go:build !linux

package process

// KeepPrivate has no way to hide anything on this system.
func KeepPrivate() error { return nil }
