package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/interlock/interlock/internal/timing"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// audit compares two servers of one policy, with the audit log on and off.
func (b *bench) audit() {
	w := must(newWorkload(b.dir, "files", distinctCalls, allowedOrForbidden))
	audited := filepath.Join(w.dir, "audited.yaml")
	must(0, os.WriteFile(audited, bytes.Replace(must(os.ReadFile(w.policy)), []byte("enabled: false"), []byte("enabled: true"), 1), 0o600))
	var callers [2]peer
	var pid int
	for i, policy := range []string{w.policy, audited} {
		dir := must(os.MkdirTemp(b.dir, "s"))
		socket := filepath.Join(dir, "socket")
		server := serve(socket, b.build(interlockPackage), "serve", "--policy", policy, "--state", dir, "--listen", "unix://"+socket)
		defer server.stop()
		unary, _, conn := grpcPeers(socket, func(i int) *pb.DecideRequest { return w.calls[i] })
		defer conn.Close()
		must(0, agree(w, "gRPC", unary))
		callers[i], pid = unary, server.Process.Pid
	}
	off, on := callers[0], callers[1]

	times := timing.Compare(len(w.calls), 2*b.each, func(i int) { on(i) }, func(i int) { off(i) })
	b.add("gRPC unary with audit, p50", "audit off", nanoseconds, times[0].P50, times[1].P50)
	b.add("gRPC unary with audit, p99", "audit off", nanoseconds, times[0].P99, times[1].P99)

	const many, round = 16, 10_000
	rounds := func(call peer) func(int) {
		return func(int) {
			var group sync.WaitGroup
			for range many {
				group.Go(func() {
					for i := range round / many {
						call(i % len(w.calls))
					}
				})
			}
			group.Wait()
		}
	}
	full := timing.Compare(1, b.each, rounds(on), rounds(off))
	b.add("gRPC unary with audit, 16 callers, time a call", "audit off", nanoseconds, full[0].P50/round, full[1].P50/round)
	for range 10 { // until the queue and the caches have their size
		rounds(on)(0)
	}
	if before := memory(pid, "VmRSS"); before > 0 {
		for range 1_000_000 / round {
			rounds(on)(0)
		}
		b.add("Resident memory after a million more calls with audit", "before them", size, memory(pid, "VmRSS"), before)
	}
}

// memory returns a field of a process's status in bytes, or 0 on another system than Linux.
func memory(pid int, field string) (bytes int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, line, _ := strings.Cut(string(status), field+":")
	_, _ = fmt.Sscan(line, &bytes)
	return bytes << 10
}
