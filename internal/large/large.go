// Package large keeps a message of many megabytes from costing many times its size.
package large

import (
	"runtime/debug"
	"sync/atomic"
	"unsafe"
)

// Bytes returns a text's own memory, which must never be written to.
func Bytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// String returns a text that shares memory with data, which must never change again.
func String(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// Reading this much takes longer than a collection of the rest of the heap.
const worthSweeping = 8 << 20

var ownsProcess atomic.Bool

// OwnProcess turns [Sweep] on. A program that embeds Interlock keeps its own pace of
// garbage collection.
func OwnProcess() { ownsProcess.Store(true) }

// Sweep is for just after a copy of so many bytes has become garbage. The collector
// would only notice once the next copies had been made beside it.
func Sweep(size int) {
	if size >= worthSweeping && ownsProcess.Load() {
		debug.FreeOSMemory()
	}
}
