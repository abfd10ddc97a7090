package process

import (
	"errors"
	"fmt"

	"golang.org/x/sys/windows"
)

func startOf(pid int) (string, error) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return "", err
	}
	var created, ended, kernel, user windows.Filetime
	err = windows.GetProcessTimes(process, &created, &ended, &kernel, &user)
	return fmt.Sprint(created.Nanoseconds()), errors.Join(err, windows.CloseHandle(process))
}

func nameOf(int) (name string, parent int) { return "", 0 }

func startedAs(int) (args []string, hasTerminal bool) { return nil, false }
