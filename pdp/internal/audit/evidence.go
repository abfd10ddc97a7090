package audit

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/database"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/recall"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// An Entry is a record on its way into the log, or out of it.
type Entry struct {
	Record *pb.AuditRecord
	// Masks redacts what agents wrote. Without it, secrets are masked.
	Masks    *sensitive.Scanner
	Evidence *Evidence
}

// GivenServer returns the server's name as the policy saw it.
func (e Entry) GivenServer() string {
	if e.Evidence != nil && e.Evidence.Origin != "" {
		return ""
	}
	return e.Record.Server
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
	Claims     string   `json:"claims,omitempty"`
	Context    string   `json:"context,omitempty"`
	CallID     string   `json:"call_id,omitempty"`
	OnRewrite  string   `json:"on_rewrite,omitempty"`
	HostTool   bool     `json:"host_tool,omitempty"`
	CanAskUser bool     `json:"can_ask_user,omitempty"`
	HostDirs   []string `json:"host_dirs,omitempty"`
	Sandboxed  bool     `json:"sandboxed,omitempty"`
	Resumed    []string `json:"resumed,omitempty"`
	// Origin is set if the record's server has a derived name.
	Origin string `json:"origin,omitempty"`
	// Schema is the tool's. The log keeps it once, under its digest.
	Schema       string `json:"-"`
	SchemaDigest string `json:"schema,omitempty"`

	// What the state said: an operator's switch, a definition that is not the pinned
	// one, and the session's labels, which are nil only if they were not read.
	Enabled *bool    `json:"enabled,omitempty"`
	Switch  string   `json:"switch,omitempty"` // in words, if it disables
	Changed bool     `json:"changed,omitempty"`
	Labels  []string `json:"labels,omitzero"`
	Stop    string   `json:"stop,omitempty"` // in words
	// What rules read beside that.
	Memory *recall.Seen      `json:"memory,omitempty"`
	Recent *recall.Counts    `json:"recent,omitempty"`
	Data   []recall.SeenData `json:"data,omitempty"`
	// Approximate says that some of that, or of the claims or the context, is masked or left out.
	Approximate bool `json:"approximate,omitempty"`
	// Writes and Spent are what the call changed, and Failed the call that an error has ended.
	Writes []state.Entry `json:"writes,omitempty"`
	Spent  []Spent       `json:"spent,omitempty"`
	Failed *state.End    `json:"failed,omitempty"`
	// Exceeded is the budgets that had no room.
	Exceeded []Exceeded `json:"exceeded,omitempty"`
	// Adds is the labels that the call left, and Commit how long after its start it
	// reached the state.
	Adds   []string      `json:"adds,omitempty"`
	Commit time.Duration `json:"commit,omitempty"`
	// Balanced is how long after its start it read its budgets.
	Balanced time.Duration `json:"balanced,omitempty"`
	// Passed says that the call counted as one that runs.
	Passed bool `json:"passed,omitempty"`
	// Held says that the call has an earlier record, and has waited for a person since.
	Held bool `json:"held,omitempty"`

	// Notes is what was learnt of the disk. It is read back as Disk.
	Notes disk.Notes      `json:"-"`
	Disk  json.RawMessage `json:"disk,omitempty"`
	// Redacted says that the record is not the call as it came.
	Redacted bool `json:"redacted,omitempty"`
	// Bare says that it holds only the Roles, for the record. Readers of the log take it for none.
	Bare bool `json:"bare,omitempty"`
}

var onlySecrets = sensitive.Secrets(new(sensitive.Scanner))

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
	if e.Evidence.Bare {
		return rowOf(kept, bareEvidence(e.Evidence.Roles))
	}
	evidence := *e.Evidence
	evidence.Redacted = kept.Args != r.Args || kept.Tool != r.Tool || kept.Server != r.Server || kept.Caller != r.Caller || kept.Session != r.Session
	evidence.maskAttributes(masks)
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
		text = fmt.Appendf(nil, `{"redacted":true,"held":%t,"passed":%t,"roles":%s}`, evidence.Held, evidence.Passed, rolesJSON(evidence.Roles))
	}
	return rowOf(kept, string(text))
}

func schemaDigest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

// keepSchemas notes, for retention, the last record of a chain that may need each.
func keepSchemas(ctx context.Context, tx database.Conn, c chain, schemas map[string]string) error {
	for text, digest := range schemas {
		known, err := tx.Affect(ctx, "UPDATE schemas SET last = $1 WHERE digest = $2 AND last / $3 = $4", c.head, digest, span, c.number())
		if err == nil && known == 0 {
			err = tx.Exec(ctx, "INSERT INTO schemas VALUES ($1, $2, $3)", digest, c.head, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
