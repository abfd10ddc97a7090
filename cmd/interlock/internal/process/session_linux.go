package process

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// startOf returns a text that differs for each process that has had an ID on this machine.
func startOf(pid int) (string, error) {
	stat, errStat := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	boot, errBoot := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err := errors.Join(errStat, errBoot); err != nil {
		return "", err
	}
	const startTime = 19 // among the fields after the program's name, which may hold anything
	fields := strings.Fields(string(stat)[strings.LastIndexByte(string(stat), ')')+1:])
	if len(fields) <= startTime {
		return "", errors.New("the process has no start time")
	}
	return string(boot) + fields[startTime], nil
}
