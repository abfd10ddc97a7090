//go:build unix

package pgtest

import (
	"context"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// Freeze stops the server's processes where they are, so that connections stay open and silent.
func (s *Server) Freeze() (thaw func(), err error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	if err := s.daemon.Process.Signal(syscall.SIGSTOP); err != nil { // first, so that it starts no more
		return nil, err
	}
	rows, _ := conn.Query(ctx, "SELECT pid FROM pg_stat_activity WHERE pid != pg_backend_pid()") // the rows have the error
	pids, err := pgx.CollectRows(rows, pgx.RowTo[int])
	pids = append(pids, s.daemon.Process.Pid)
	send := func(signal syscall.Signal) {
		for _, pid := range pids {
			_ = syscall.Kill(pid, signal) // one may have just ended
		}
	}
	send(syscall.SIGSTOP)
	return func() { send(syscall.SIGCONT) }, err
}
