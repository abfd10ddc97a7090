package large

import (
	"context"
	"strings"

	"golang.org/x/sync/semaphore"
)

// What a text takes while it is decided: its copies, and each value in it.
const bytesPerByte, bytesPerValue = 2, 128

// A lane is the memory for decoded texts up to a size. With two, an everyday call never
// waits behind a large one.
type lane struct {
	*semaphore.Weighted
	size int64
}

func newLane(size int64) lane { return lane{semaphore.NewWeighted(size), size} }

const negligible, everyday = 16 << 10, 1 << 20

var everydayLane, largeLane = newLane(32 << 20), newLane(160 << 20)

// AwaitRoom returns when the process has the memory to decode texts, which may be JSON.
// Texts that need more than all of it are decoded alone. Unless ctx ends first, the
// caller must call done once it has let go of what it decoded.
func AwaitRoom(ctx context.Context, texts ...string) (done func(), err error) {
	size, l := decodedSize(texts), largeLane
	switch {
	case size <= negligible:
		return func() {}, nil
	case size <= everyday:
		l = everydayLane
	}
	size = min(size, l.size)
	if !l.TryAcquire(size) {
		err = l.Acquire(ctx, size)
	}
	return func() { l.Release(size) }, err
}

// decodedSize counts the marks in strings too, since a string may hold JSON.
func decodedSize(texts []string) (size int64) {
	for _, text := range texts {
		if text == "" {
			continue
		}
		values := strings.Count(text, ",") + strings.Count(text, "[") + 2*strings.Count(text, "{")
		size += int64(len(text))*bytesPerByte + int64(values)*bytesPerValue
	}
	return size
}
