// Package timing measures operations side by side.
package timing

import (
	"runtime"
	"slices"
	"time"
)

// A Summary is the distribution of one operation's times.
type Summary struct {
	// P50 and P99 are of single calls, and so include one reading of the clock.
	P50 int64 `json:"p50_ns"`
	P99 int64 `json:"p99_ns"`
	// Mean is of whole passes, which read the clock twice each.
	Mean int64 `json:"mean_ns"`
}

// rounds is how often each operation has its turn. Taking turns spreads the
// machine's changes of pace over all of them.
const rounds = 5

// Compare times each operation on the inputs 0 to n-1, after one pass to warm
// up. Each gets about the given time, or more if ten passes need more.
func Compare(n int, each time.Duration, operations ...func(i int)) []Summary {
	samples, means := make([][]int64, len(operations)), make([][]int64, len(operations))
	for _, operation := range operations {
		pass(n, operation)
	}
	turn := each / rounds / 2
	for range rounds {
		for o, operation := range operations {
			runtime.GC() // so that none pays for another's garbage
			samples[o] = sample(samples[o], n, turn, operation)
			passes, start := 0, time.Now()
			for ; passes == 0 || time.Since(start) < turn; passes++ {
				pass(n, operation)
			}
			means[o] = append(means[o], time.Since(start).Nanoseconds()/int64(passes*n))
		}
	}
	summaries := make([]Summary, len(operations))
	for o := range summaries {
		slices.Sort(samples[o])
		slices.Sort(means[o])
		summaries[o] = Summary{samples[o][len(samples[o])/2], samples[o][len(samples[o])*99/100], means[o][rounds/2]}
	}
	return summaries
}

func pass(n int, operation func(int)) {
	for i := range n {
		operation(i)
	}
}

func sample(samples []int64, n int, turn time.Duration, operation func(int)) []int64 {
	start := time.Now()
	for last := time.Duration(0); last == 0 || last < turn; {
		samples = slices.Grow(samples, n)
		last = time.Since(start)
		for i := range n {
			operation(i)
			now := time.Since(start)
			samples, last = append(samples, int64(now-last)), now
		}
	}
	return samples
}
