package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var sessionSettings = map[string]string{
	"search_path": "interlock", "default_transaction_isolation": "read committed",
	"idle_in_transaction_session_timeout": fmt.Sprint(postgresTimeout.Milliseconds()),
	// The server must let go of a machine that is lost in the middle of a statement.
	"tcp_keepalives_idle": "15", "tcp_keepalives_interval": "5", "tcp_keepalives_count": "3",
	// A plan is made once, and must still serve when a table that was empty has grown.
	"plan_cache_mode": "force_generic_plan", "enable_seqscan": "off", "enable_bitmapscan": "off", "jit": "off",
}

// configureSessions has each connection go to a host that takes writes, and make its settings
// once it is there. A pooler refuses most of them as startup parameters.
func (s *server) configureSessions() {
	startup, later := s.config.RuntimeParams, map[string]string{}
	for name, value := range startup {
		if name != "application_name" && name != "options" {
			later[strings.ToLower(name)] = value
			delete(startup, name)
		}
	}
	maps.Copy(later, sessionSettings)
	startup["client_encoding"], later["client_encoding"] = "UTF8", "UTF8"
	s.config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	bare := s.config.Config.Copy()
	s.config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		ctx, cancel := context.WithTimeout(ctx, postgresTimeout)
		defer cancel()
		if !s.keepsSessions.Load() {
			if err := checkSession(ctx, conn, bare); err != nil {
				return err
			}
			s.keepsSessions.Store(true)
		}
		return set(ctx, conn, later)
	}
}

func set(ctx context.Context, conn *pgconn.PgConn, settings map[string]string) error {
	var calls []string
	var args [][]byte
	for name, value := range settings {
		args = append(args, []byte(name), []byte(value))
		calls = append(calls, fmt.Sprintf("set_config($%d, $%d, false)", len(args)-1, len(args)))
	}
	return conn.ExecParams(ctx, "SELECT "+strings.Join(calls, ", "), args, nil, nil, nil).Read().Err
}

var errPooled = errors.New("the pooler shares sessions between its clients, so settings and LISTEN would be lost: " +
	"give this database pool_mode=session, or connect directly")

// checkSession refuses a pooler that gives a connection's server process to another, or gives it another.
func checkSession(ctx context.Context, conn *pgconn.PgConn, config *pgconn.Config) error {
	own, err := backendOf(ctx, conn)
	if err != nil || own == strconv.FormatUint(uint64(conn.PID()), 10) { // a pooler makes that number up
		return err
	}
	other, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer other.Close(ctx)
	others, errOthers := backendOf(ctx, other)
	again, errAgain := backendOf(ctx, conn)
	if err := errors.Join(errOthers, errAgain); err != nil {
		return err
	}
	if others == own || again != own {
		return errPooled
	}
	return nil
}

func backendOf(ctx context.Context, conn *pgconn.PgConn) (string, error) {
	result := conn.ExecParams(ctx, "SELECT pg_backend_pid()", nil, nil, nil, nil).Read()
	if result.Err != nil {
		return "", result.Err
	}
	return string(result.Rows[0][0]), nil
}

// isReadOnly reports whether a statement has met a host that no longer takes writes.
func isReadOnly(err error) bool {
	const readOnlySQLTransaction = "25006"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == readOnlySQLTransaction
}

const failoversKey = "failovers"

// noteFailovers marks a new connection for dropIfOutdated.
func (s *server) noteFailovers(_ context.Context, conn *pgx.Conn) error {
	conn.PgConn().CustomData()[failoversKey] = s.failovers.Load()
	return nil
}

// dropIfOutdated keeps a pool from using a connection that was made before the last failover.
func (s *server) dropIfOutdated(_ context.Context, conn *pgx.Conn) error {
	if conn.PgConn().CustomData()[failoversKey] != s.failovers.Load() {
		return driver.ErrBadConn
	}
	return nil
}
