package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// idle measures proxies that share a state, and get no calls.
func (b *bench) idle() {
	const proxies, period = 20, 20 * time.Second
	dir := must(os.MkdirTemp(b.dir, "idle"))
	must(0, writeFiles(dir, map[string]string{"rules.yaml": "tools: {repeat: {}}"}))
	var all []*conversation
	for range proxies {
		c := converse(b.build(interlockPackage), "proxy", "--policy", filepath.Join(dir, "rules.yaml"), "--state", filepath.Join(dir, "state"),
			"--", must(os.Executable()), "-play", "server")
		defer c.end()
		c.repeat("hello", 1, "hello")
		all = append(all, c)
	}
	used := func() (sum int64) {
		for _, c := range all {
			sum += processorTime(c.Process.Pid)
		}
		return sum
	}
	time.Sleep(3 * time.Second) // until the start's work is done
	before := used()
	time.Sleep(period)
	b.add("Processor time of twenty idle proxies, in a second", "", nanoseconds, (used()-before)/int64(period.Seconds()), 0)
}

// processorTime is that of a process's threads in nanoseconds, or 0 on another system than Linux.
func processorTime(pid int) (sum int64) {
	for _, thread := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))) {
		var own int64
		text, _ := os.ReadFile(thread) // it may have just ended
		_, _ = fmt.Sscan(string(text), &own)
		sum += own
	}
	return sum
}
