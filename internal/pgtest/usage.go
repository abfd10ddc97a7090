package pgtest

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// ProcessorTime is what the server has used, or 0 on another system than Linux.
func (s *Server) ProcessorTime() (total time.Duration) {
	pid := strconv.Itoa(s.daemon.Process.Pid)
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%s/stat", process.Name())) // not all are processes, and some end
		_, rest, _ := strings.Cut(string(stat), ") ")
		const parent, firstTime, tick = 1, 11, 10 * time.Millisecond
		if fields := strings.Fields(rest); len(fields) > firstTime+4 && (process.Name() == pid || fields[parent] == pid) {
			for _, field := range fields[firstTime:][:4] { // its own, and that of its children that have ended
				ticks, _ := strconv.Atoi(field)
				total += time.Duration(ticks) * tick
			}
		}
	}
	return total
}
