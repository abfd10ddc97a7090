package amend

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/programs"
	"github.com/interlock/interlock/pdp/internal/replay"
	"github.com/interlock/interlock/pdp/internal/source"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Policy is one whose settings can be edited.
type Policy struct {
	// Path is that of the settings, and Text what they hold.
	Path, Text string

	files    *source.Files
	options  point.Options
	programs *programs.Table
	// needsAdmit says that a first entry under tools would shut the profiled tools out.
	needsAdmit bool
}

// Open takes options that name no state.
func Open(files *source.Files, options point.Options) (*Policy, error) {
	if sealed := files.Sealed(); sealed != "" {
		return nil, fmt.Errorf("the policy cannot be edited, since %s: name its files with --policy, or write some with `interlock init`", sealed)
	}
	p, err := OfDraft(files, options)
	if err != nil {
		return nil, err
	}
	p.Path = files.SettingsPath()
	text, err := os.ReadFile(p.Path)
	if err == nil && !utf8.Valid(text) {
		err = fmt.Errorf("%s is not UTF-8: save it in that encoding, or edit it by hand", p.Path)
	}
	p.Text = string(text)
	return p, err
}

// OfDraft is Open for files that need not be on the disk. Its Path is the settings' name among them.
func OfDraft(files *source.Files, options point.Options) (*Policy, error) {
	loaded, err := policy.Check(files)
	if err != nil {
		return nil, err
	}
	contents, _ := files.Contents() // they have loaded
	if contents.Settings == nil || contents.Settings.Relative == "" {
		return nil, fmt.Errorf("%s has no rules.yaml to add to", files.Name())
	}
	own := files.Texts()[0]
	return &Policy{Path: own.Name, Text: own.Text, files: files, options: options, programs: loaded.Matchers.Programs, needsAdmit: loaded.AdmitsByDefault()}, nil
}

// With returns the settings' text and the whole policy, after some edits.
func (p *Policy) With(edits []Proposal) (text string, files *source.Files, err error) {
	s := settings{p.Text, strings.EqualFold(filepath.Ext(p.Path), ".json")}
	if p.needsAdmit && slices.ContainsFunc(edits, func(e Proposal) bool { return e.Key == toolsKey }) {
		if s, err = s.set([]string{"admit"}, "profiled"); err != nil {
			return "", nil, err
		}
	}
	for _, e := range edits {
		if e.Key == toolsKey {
			s, err = s.set([]string{toolsKey, e.Entry, "mode"}, "auto")
		} else {
			s, err = s.set([]string{e.Key}, []any{e.Entry})
		}
		if err != nil {
			return "", nil, fmt.Errorf("%s: %w", p.Path, err)
		}
	}
	texts := p.files.Texts()
	texts[0].Text = s.text
	files, err = p.files.With(texts)
	return s.text, files, err
}

// A verdict is what would be enforced on a call.
type verdict struct {
	stop
	decision *pb.DecideResponse
}

func (v verdict) passes() bool { return v.decision.GetEffect() == pb.EffectAllow }

// decide returns a verdict for each call, under the policy with some edits.
func (p *Policy) decide(ctx context.Context, edits []Proposal, calls ...audit.Entry) (verdicts []verdict, err error) {
	_, files, err := p.With(edits)
	if err != nil {
		return nil, err
	}
	err = replay.Each(ctx, files, p.options, calls, func(call audit.Entry, d *pb.DecideResponse, input []byte) {
		d = cmp.Or(d.Shadow, d)
		verdicts = append(verdicts, verdict{p.stopOf(call, d.Rules, input), d})
	})
	return verdicts, err
}
