package audit

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/database"
	"github.com/interlock/interlock/pdp/internal/disk"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// An Entry is a record on its way into the log, or out of it.
type Entry struct {
	Record *pb.AuditRecord
	// Masks redacts what agents wrote. Without it, secrets are masked.
	Masks    *sensitive.Scanner
	Evidence *Evidence
}

// Evidence is what it takes, beside its record, to decide a call again.
type Evidence struct {
	// Source is where the policy came from.
	Source string `json:"source,omitempty"`

	// The rest of the request. The folders are absolute.
	Cwd        string   `json:"cwd,omitempty"`
	Project    string   `json:"project,omitempty"`
	Home       string   `json:"home,omitempty"`
	Roles      []string `json:"roles,omitempty"`
	Scopes     []string `json:"scopes,omitempty"`
	CallID     string   `json:"call_id,omitempty"`
	OnRewrite  string   `json:"on_rewrite,omitempty"`
	HostTool   bool     `json:"host_tool,omitempty"`
	CanAskUser bool     `json:"can_ask_user,omitempty"`
	Resumed    []string `json:"resumed,omitempty"`
	// Schema is the tool's. The log keeps it once, under its digest.
	Schema       string `json:"-"`
	SchemaDigest string `json:"schema,omitempty"`

	// What the state said: an operator's switch, a definition that is not the pinned
	// one, and the session's labels, which are nil only if they were not read.
	Enabled *bool    `json:"enabled,omitempty"`
	Changed bool     `json:"changed,omitempty"`
	Labels  []string `json:"labels,omitzero"`
	// Adds is the labels that the call left, and Commit how long after its start it
	// reached the state.
	Adds   []string      `json:"adds,omitempty"`
	Commit time.Duration `json:"commit,omitempty"`
	// Passed says that the call counted as one that runs.
	Passed bool `json:"passed,omitempty"`
	// Held says that the call has an earlier record, and has waited for a person since.
	Held bool `json:"held,omitempty"`

	// Notes is what was learnt of the disk. It is read back as Disk.
	Notes disk.Notes      `json:"-"`
	Disk  json.RawMessage `json:"disk,omitempty"`
	// Redacted says that the record is not the call as it came.
	Redacted bool `json:"redacted,omitempty"`
}

var onlySecrets = Secrets(new(sensitive.Scanner))

// maxEvidence bounds what callers choose, such as their roles.
const maxEvidence = 64 << 10

// row returns the entry as it is stored, and adds its tool's schema to schemas.
func (e Entry) row(schemas map[string]string) row {
	masks := e.Masks
	if masks == nil {
		masks = onlySecrets
	}
	r, kept := e.Record, Redacted(e.Record, masks)
	if e.Evidence == nil {
		return rowOf(kept, "")
	}
	evidence := *e.Evidence
	evidence.Redacted = kept.Args != r.Args || kept.Tool != r.Tool || kept.Server != r.Server || kept.Caller != r.Caller || kept.Session != r.Session
	// A secret among the words of a command is no longer known for one as part of a path.
	if notes := evidence.Notes.JSON(); notes != nil && !evidence.Redacted {
		evidence.Disk = json.RawMessage(masks.Text(string(notes)).Masked)
		evidence.Redacted = string(evidence.Disk) != string(notes)
	}
	if evidence.Schema != "" {
		if schemas[evidence.Schema] == "" {
			schemas[evidence.Schema] = schemaDigest(evidence.Schema)
		}
		evidence.SchemaDigest = schemas[evidence.Schema]
	}
	text, err := json.Marshal(&evidence)
	if err != nil || len(text) > maxEvidence {
		text = fmt.Appendf(nil, `{"redacted":true,"held":%t,"passed":%t}`, evidence.Held, evidence.Passed)
	}
	return rowOf(kept, string(text))
}

func schemaDigest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

// keepSchemas notes, for retention, the last record that may need each.
func keepSchemas(ctx context.Context, tx *sql.Tx, schemas map[string]string) (err error) {
	for text, digest := range schemas {
		_, errOne := tx.ExecContext(ctx, "INSERT INTO schemas VALUES (?, (SELECT head FROM chain), ?) ON CONFLICT DO UPDATE SET last = excluded.last", digest, text)
		err = errors.Join(err, errOne)
	}
	return err
}

// Decisions sends those that have evidence, in the order of writing, up to the one that is
// the newest now. Progress is told how much of the log is done, from 0 to 1.
func (l *Log) Decisions(ctx context.Context, send func(Entry) error, progress func(float64)) error {
	var start, head int64
	if err := l.db.Reader.QueryRowContext(ctx, "SELECT start, head FROM chain").Scan(&start, &head); err != nil {
		return err
	}
	schemas := map[string]string{}
	for after := start; after < head; after += pageSize {
		page, err := l.entries(ctx, schemas, "sequence > ? AND sequence <= ? AND evidence != '' ORDER BY sequence", after, min(head, after+pageSize))
		for i := 0; i < len(page) && err == nil; i++ {
			err = send(page[i])
		}
		if err != nil {
			return err
		}
		progress(min(1, float64(after+pageSize-start)/float64(head-start)))
	}
	return nil
}

// ErrNoDecision means that the log has no decision with an ID.
var ErrNoDecision = errors.New("the audit log has no such decision")

// Decision returns one by its ID, and the entry in which rules decided it. The two differ for
// the end of a wait that no person's yes ended, whose entry is the one that asked.
func (l *Log) Decision(ctx context.Context, id string) (*pb.AuditRecord, Entry, error) {
	found, err := l.entries(ctx, map[string]string{}, "kind = 'decision' AND id = ? ORDER BY sequence DESC LIMIT 1", id)
	if len(found) == 0 {
		return nil, Entry{}, errors.Join(err, fmt.Errorf("%w: %.40q", ErrNoDecision, id))
	}
	e := found[0]
	if err == nil && e.Evidence == nil && e.Record.ApprovalId != "" {
		found, err = l.entries(ctx, map[string]string{}, "kind = 'decision' AND approval_id = ? ORDER BY sequence LIMIT 1", e.Record.ApprovalId)
	}
	return e.Record, append(found, e)[0], err
}

// maxSchemas is how many a reader remembers.
const maxSchemas = 1000

func (l *Log) entries(ctx context.Context, schemas map[string]string, where string, args ...any) ([]Entry, error) {
	var w row
	var hash sql.RawBytes
	columns := w.columns(&hash)
	entries, err := database.Collect(ctx, l.db.Reader, func(rows *sql.Rows, e *Entry) error {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		if e.Record = w.record(nil); w.evidence() == "" {
			return nil
		}
		return json.Unmarshal([]byte(w.evidence()), &e.Evidence)
	}, "SELECT * FROM audit WHERE "+where, args...)
	if len(schemas) > maxSchemas {
		clear(schemas)
	}
	for _, e := range entries {
		if e.Evidence == nil || e.Evidence.SchemaDigest == "" || err != nil {
			continue
		}
		digest := e.Evidence.SchemaDigest
		if e.Evidence.Schema = schemas[digest]; e.Evidence.Schema == "" {
			err = l.db.Reader.QueryRowContext(ctx, "SELECT coalesce(max(text), '') FROM schemas WHERE digest = ?", digest).Scan(&e.Evidence.Schema)
			if schemaDigest(e.Evidence.Schema) == digest { // the chain covers only the digest
				schemas[digest] = e.Evidence.Schema
			} else {
				e.Evidence.Redacted = true
			}
		}
	}
	return entries, err
}
