// Package quickstart lets the heap of its importer reach four times its usual size
// before the first garbage collection. Starting and loading a policy fit in that.
//
// It is a package of its own so that it runs before the large ones initialise.
package quickstart

import (
	"os"
	"runtime"
	"runtime/debug"
)

func init() {
	if os.Getenv("GOGC") == "" {
		runtime.AddCleanup(new(*byte), func(usual int) { debug.SetGCPercent(usual) }, debug.SetGCPercent(400))
	}
}
