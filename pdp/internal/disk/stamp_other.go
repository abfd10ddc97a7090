//go:build !linux && !darwin

package disk

// No index is kept on these systems.
type stamper struct{}

func newStamper(string) *stamper { return nil }

func (*stamper) close() {}

func (*stamper) of(string) string { return "" }

func lockFolder(string) (unlock func()) { return func() {} }
