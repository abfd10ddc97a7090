package process

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// statOf returns a program's name, which may hold anything, and the fields after it.
func statOf(pid int) (name string, fields []string) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // a process that has gone has no fields
	start, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if start < 0 || end < start {
		return "", nil
	}
	return string(stat[start+1 : end]), strings.Fields(string(stat[end+1:]))
}

const parentField, startField = 1, 19

// startOf returns a text that differs for each process that has had an ID on this machine.
func startOf(pid int) (string, error) {
	_, fields := statOf(pid)
	if len(fields) <= startField {
		return "", errors.New("the process has no start time")
	}
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(boot) + fields[startField], err
}

func nameOf(pid int) (name string, parent int) {
	name, fields := statOf(pid)
	if len(fields) > parentField {
		parent, _ = strconv.Atoi(fields[parentField]) // 0 is none
	}
	return name, parent
}

func startedAs(pid int) (args []string, hasTerminal bool) {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // nothing is then known
	isTerminal := func(fd int) bool {
		target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, fd))
		return strings.HasPrefix(target, "/dev/pts/") || strings.HasPrefix(target, "/dev/tty")
	}
	return strings.Split(string(line), "\x00"), isTerminal(0) && isTerminal(1)
}
