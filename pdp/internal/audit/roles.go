package audit

import (
	"encoding/json"
	"strings"
)

// A record's roles have no column. They are kept in its evidence, which the chain covers.

// rolesJSON returns an array. If the roles are too many for any evidence, its last one is "…".
func rolesJSON(roles []string) string {
	var kept []string
	size := 0
	for _, role := range roles {
		text, _ := json.Marshal(role) // a string always can be
		size += len(text) + len(",")
		if size > maxEvidence {
			kept = append(kept, `"…"`)
			break
		}
		kept = append(kept, string(text))
	}
	return "[" + strings.Join(kept, ",") + "]"
}

// bareEvidence is empty if there is no role.
func bareEvidence(roles []string) string {
	if len(roles) == 0 {
		return ""
	}
	return `{"roles":` + rolesJSON(roles) + `,"bare":true}`
}

func (w *row) roles() []string {
	if !strings.Contains(w.evidence(), `"roles":`) {
		return nil
	}
	var evidence struct {
		Roles []string `json:"roles"`
	}
	_ = json.Unmarshal([]byte(w.evidence()), &evidence) // a damaged record is still listed, and Verify names it
	return evidence.Roles
}
