package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/calljson"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/replay"
	"github.com/interlock/interlock/pdp/internal/suite"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const maxTestCase = 32 << 10

// testCase returns a line for `interlock test` that passes once a blocked call is no longer denied. If it was
// a person or the clock that refused an ask, it passes once the call is allowed outright. The
// entry is the one in which rules decided. An error says why there can be no such line.
func (s *Service) testCase(ctx context.Context, block *pb.AuditRecord, e audit.Entry) (string, error) {
	line, err := testLine(block.Id, e)
	if err != nil {
		return "", err
	}
	d, err := s.decideLine(ctx, e, line)
	switch rule := audit.BlockingRule(e.Record); {
	case err != nil:
		return "", fmt.Errorf("the call cannot be tried as a test: %w", err)
	case d.Effect == pb.EffectAllow || d.Effect == pb.EffectAsk && e.Record.Effect != pb.EffectAsk:
		return "", fmt.Errorf("a test of this call alone passes with the policy unchanged, since %s went by earlier calls, an operator or the disk", rule)
	case !slices.Contains(d.Rules, rule):
		return "", fmt.Errorf("a test of this call alone fails by %s, and not by %s", strings.Join(d.Rules, ", "), rule)
	}
	return string(line), nil
}

func testLine(id string, e audit.Entry) ([]byte, error) {
	call := replay.CallOf(e)
	switch {
	case e.Record.Stage == "input" || e.Record.Stage == "output":
		return nil, errors.New("the log keeps no texts or results")
	case call == nil:
		return nil, errors.New("the log has no facts of the call")
	case e.Evidence.Redacted || e.Evidence.Approximate:
		return nil, errors.New("the log has masked or cut the call, or what its rules saw")
	}
	text, err := calljson.Format(call)
	if err != nil {
		return nil, err
	}
	want := []string{pb.EffectAllow, pb.EffectAsk}
	if e.Record.Effect == pb.EffectAsk {
		want = want[:1]
	}
	line, err := json.Marshal(struct {
		Name string          `json:"name"`
		Call json.RawMessage `json:"call"`
		At   string          `json:"at"`
		Want []string        `json:"want"`
	}{"false block " + id, text, e.Record.Time.AsTime().Format(time.RFC3339), want})
	if len(line) > maxTestCase {
		return nil, fmt.Errorf("its line would be over %d KiB", maxTestCase>>10)
	}
	return line, err
}

// decideLine runs a line as `interlock test` would, under the revision of an entry.
func (s *Service) decideLine(ctx context.Context, e audit.Entry, line []byte) (decision *pb.DecideResponse, _ error) {
	files, err := replay.FilesOf(ctx, s.State, e)
	if err != nil {
		return nil, err
	}
	table, err := suite.ReadTable("the line", bytes.NewReader(line))
	if err != nil {
		return nil, err
	}
	tests, err := suite.Open(files, engine.Compiled, 0)
	if err != nil {
		return nil, err
	}
	err = tests.Decide(ctx, table, func(_ suite.Row, d *pb.DecideResponse) { decision = d })
	return decision, err
}
