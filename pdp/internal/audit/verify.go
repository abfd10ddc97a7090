package audit

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Verify checks every chain. Its head is their last hashes, with commas between them. If noted
// is set, each of its hashes must be some record's.
func (l *Log) Verify(ctx context.Context, noted string) (*pb.VerifyAuditResponse, error) {
	result := new(pb.VerifyAuditResponse)
	wanted := strings.FieldsFunc(strings.ToLower(noted), func(r rune) bool { return r == ',' })
	err := l.db.View(ctx, func(tx database.Conn) error {
		all, err := chains(ctx, tx)
		var heads []string
		for i := 0; i < len(all) && err == nil && result.Fault == ""; i++ {
			before := result.Records
			result.Fault, err = all[i].verify(ctx, tx, func(hash []byte) {
				result.Records++
				if len(wanted) > 0 {
					text := hex.EncodeToString(hash)
					wanted = slices.DeleteFunc(wanted, func(one string) bool { return one == text })
				}
			})
			if result.Records > before {
				heads = append(heads, hex.EncodeToString(all[i].startHash))
			}
		}
		result.Head = strings.Join(heads, ",")
		if err != nil || result.Fault != "" {
			return err
		}
		var count int64
		err = tx.QueryRow(ctx, "SELECT count(*) FROM audit").Scan(&count)
		if count > result.Records {
			result.Fault = fmt.Sprintf("%d records are in no chain", count-result.Records)
		}
		return err
	})
	if result.Fault == "" && len(wanted) > 0 {
		result.Fault = "no record has the hash that was noted: the log has been rewritten, or retention has removed that record"
	}
	return result, err
}

// verify visits the records that the chain vouches for, and moves its start to the last of them.
func (c *chain) verify(ctx context.Context, tx database.Conn, visit func(hash []byte)) (fault string, _ error) {
	var w stored
	columns, base := w.columns(&w.own), c.number()*span
	for r, err := range tx.Rows(ctx, "SELECT * FROM audit WHERE sequence > $1 AND sequence < $2 ORDER BY sequence", base, base+span) {
		if err != nil {
			return "", err
		}
		if r.Scan(columns...) != nil {
			return fmt.Sprintf("record %d cannot be read", c.start+1), ctx.Err()
		}
		if fault = c.follows(&w.row, w.own); fault != "" {
			return fault, nil
		}
		visit(w.own)
	}
	if c.start != c.head || string(c.startHash) != string(c.headHash) {
		fault = fmt.Sprintf("the log ends at record %d, but the last one written was %d", c.start, c.head)
	}
	return fault, nil
}
