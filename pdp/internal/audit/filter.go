package audit

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A filter chooses records by a condition in SQL, and then by how they count.
type filter struct {
	where string
	args  []any

	blocked, firstOnly bool
	blockedBy          string
}

// add takes a test with %d for the number of its argument.
func (f *filter) add(test string, wanted any) {
	f.args = append(f.args, wanted)
	f.where += " AND " + fmt.Sprintf(test, len(f.args))
}

func (f *filter) keeps(w *row) bool {
	s := w.sample()
	switch {
	case f.firstOnly && w.kind() == Decision && s.isLater():
		return false
	case f.blockedBy != "" && s.blockingRule() != f.blockedBy:
		return false
	default:
		return !f.blocked || s.counts().hasBlock()
	}
}

// searchable is all that a list shows of a record, in the words that it uses, and the record's IDs.
const searchable = `server || '/' || tool || ' ' || args || ' ' || reason || ' ' || rules || ' ' || findings || ' ' || caller || ' ' || session || ' ' ||
	approvers || ' ' || effect || ' ' || action || ' ' || id || ' ' || approval_id || ' ' || trace_id || ' ' || revision ||
	CASE WHEN shadow IN ('', effect) THEN '' ELSE ' would ' || shadow END ||
	CASE WHEN stage NOT IN ('input', 'output') THEN '' WHEN server || tool = '' THEN ' ' || stage || ' text' ELSE ' ' || stage || ' of' END ||
	CASE WHEN call_kind IN ('resource', 'prompt') THEN ' ' || call_kind ELSE '' END ||
	CASE WHEN kind IN ('decision', 'difference') THEN CASE WHEN caller = '' THEN ' anonymous' ELSE '' END WHEN action = '' THEN ' ' || kind ELSE '' END ||
	CASE WHEN server || tool || stage = '' AND revision != '' THEN ' revision' ELSE '' END`

// MaxWords is the most in the text of a search, unless that holds an ID.
const MaxWords = 50

// CheckText refuses one that would take too long to look for.
func CheckText(text string) error {
	if words := len(strings.Fields(text)); words > MaxWords && idIn(text) == "" {
		return fmt.Errorf("a search may have %d words, and this has %d", MaxWords, words)
	}
	return nil
}

func filterOf(q database.Conn, r *pb.SearchAuditRequest) filter {
	f := filter{blocked: r.GetBlocked() || r.GetBlockedBy() != "", blockedBy: r.GetBlockedBy(), firstOnly: r.GetFirstOnly()}
	f.where, f.args = conditions(q, &pb.ListAuditRequest{
		Caller: r.GetCaller(), Session: r.GetSession(), Tool: r.GetTool(), Effect: r.GetEffect(), Rule: r.GetRule(), Kind: r.GetKind(), All: r.GetAll(),
	})
	position := q.Either("instr", "strpos")
	if r.Server != nil {
		f.add("server = $%d", r.GetServer())
	}
	if r.GetStage() == "tool" { // as in the tallies: a call that is refused may name any
		f.where += " AND stage NOT IN ('', 'input', 'output')"
	} else if r.GetStage() != "" {
		f.add("stage = $%d", r.GetStage())
	}
	if r.GetCallKind() != "" {
		f.add("call_kind = $%d", r.GetCallKind())
	}
	if r.GetSince() != nil {
		f.add("time >= $%d", nanoseconds(r.GetSince()))
	}
	if r.GetUntil() != nil {
		f.add("time < $%d", nanoseconds(r.GetUntil()))
	}
	if f.blocked {
		f.where += " AND kind = 'decision' AND 'deny' IN (effect, shadow)"
	}
	if f.blockedBy != "" {
		f.add(position+"(rules, $%d) > 0", f.blockedBy)
	}
	if r.GetKind() == "" {
		f.where += " AND kind != 'outcome'"
	}
	for word := range strings.FieldsSeq(r.GetText()) {
		f.add(position+"(lower("+searchable+"), lower($%d)) > 0", word)
	}
	return f
}

var idPattern = regexp.MustCompile(`(?i)\b[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}\b`)

// idIn returns the first ID of Interlock's form in a text, such as an agent's refusal, or "".
func idIn(text string) string { return strings.ToLower(idPattern.FindString(text)) }

// filterOfID also looks where agents put IDs of that form which are their own.
func filterOfID(id string) filter {
	return filter{where: "kind != 'outcome' AND (id = $1 OR approval_id = $1 OR lower(session || ' ' || caller || ' ' || args || ' ' || reason) LIKE $2)", args: []any{id, "%" + id + "%"}}
}
