package audit

import (
	"context"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Masked returns the record of an action as the log will hold it.
func Masked(r *pb.AuditRecord) *pb.AuditRecord { return Redacted(r, onlySecrets) }

// AddAction writes the masked record of an operator's action durably, unless some process has already.
func (l *Log) AddAction(ctx context.Context, r *pb.AuditRecord) error {
	return l.db.Write(ctx, true, []database.Lock{{ID: database.LockActions}}, func(ctx context.Context, tx database.Conn) error {
		var written bool
		if err := tx.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM audit WHERE kind = 'admin' AND id = $1)", r.Id).Scan(&written); err != nil || written {
			return err
		}
		var b batch
		b[actions].rows = []row{rowOf(r, "")}
		_, err := new(writer).add(ctx, tx, b)
		return err
	})
}
