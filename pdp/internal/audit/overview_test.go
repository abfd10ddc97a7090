package audit

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/pgtest"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

var noon = time.Date(2030, 1, 31, 12, 0, 30, 0, time.UTC)

// decided takes the stage, the effect, the rule and any shadow effect as words.
func decided(ago, took time.Duration, tool, words string) Entry {
	w := strings.Split(words+" ", " ")
	return Entry{Record: &pb.AuditRecord{
		Time: timestamppb.New(noon.Add(-ago)), Latency: durationpb.New(took), Kind: Decision, CallKind: pb.KindTool, Server: "s 1", Tool: tool,
		Stage: w[0], Effect: w[1], Rules: []string{w[2], "second"}, Shadow: w[3],
	}}
}

func figures(c *pb.Counts) string {
	return fmt.Sprint(c.GetAllow(), c.GetAsk(), c.GetDeny(), c.GetShadowDeny())
}

func TestOverview(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		l, ms := open(t, place), time.Millisecond
		// Outcomes fill the lots, so that some decisions are tallied from the table, some from their batch, and some not yet.
		filled := func(batch ...Entry) []Entry { return append(batch, slices.Repeat([]Entry{outcomeEntry()}, lot)...) }
		onChain(t, l, 0, filled(decided(3*24*time.Hour, ms, "a", "tool deny old"))...)
		onChain(t, l, 0, decided(time.Minute, ms, "a", "tool allow ok"))
		onChain(t, l, 0, filled(decided(0, ms, "b\xff", "tool ask mode"))...)
		onChain(t, l, 1, append(filled(decided(0, ms, "a", "tool deny path")), decided(0, ms, "", "input deny injection"))...)
		onChain(t, l, 0, decided(0, 100*ms, "a", "tool allow path deny"))

		o, err := l.Overview(t.Context(), 3*time.Minute, noon)
		must(t, err)
		got := []string{o.Start.AsTime().Format(time.TimeOnly), figures(o.Gates["tool"]), figures(o.Gates["input"])}
		for _, c := range o.Steps {
			got = append(got, figures(c))
		}
		for _, r := range o.Rules {
			got = append(got, fmt.Sprint(r.Rule, " ", r.Blocks))
		}
		if want := "11:58:00, 2 1 1 1, 0 0 1 0, 0 0 0 0, 1 0 0 0, 1 1 1 1, path 2, injection 1"; strings.Join(got, ", ") != want {
			t.Errorf("got  %s\nwant %s", strings.Join(got, ", "), want)
		}
		if o.P50.AsDuration().Round(ms/10) != ms || o.P99.AsDuration().Round(10*ms) != 100*ms {
			t.Errorf("the percentiles are %v and %v", o.P50, o.P99)
		}
		for window, want := range map[time.Duration]string{24 * time.Hour: "24 steps: 2 1 1 1", MaxWindow: "90 steps: 2 1 2 1"} {
			o, err := l.Overview(t.Context(), window, noon)
			must(t, err)
			if got := fmt.Sprint(len(o.Steps), " steps: ", figures(o.Gates["tool"])); got != want {
				t.Errorf("%v: got %s, want %s", window, got, want)
			}
		}
		tools, _, err := l.Called(t.Context(), noon)
		must(t, err)
		called := map[string]string{}
		for _, tool := range tools {
			called[tool.Server+"/"+tool.Tool] = figures(tool.Counts)
		}
		if want := "map[s 1/a:2 0 1 1 s 1/b\uFFFD:0 1 0 0]"; fmt.Sprint(called) != want {
			t.Errorf("the tools are %v, want %s", called, want)
		}
		var minutes int
		must(t, l.db.Reader.QueryRow(t.Context(), "SELECT count(*) FROM tallies WHERE step = 60 AND start < $1", noon.Add(-24*time.Hour).Unix()).Scan(&minutes))
		if minutes > 0 {
			t.Error("a minute's tally has outlived its use")
		}
	})
}

func outcomeEntry() Entry {
	return Entry{Record: &pb.AuditRecord{Time: timestamppb.New(noon), Kind: Outcome, Outcome: "ok"}}
}

func TestInventedNamesDoNotGrowATally(t *testing.T) {
	l, batch := open(t, t.TempDir()), []Entry{decided(0, 0, strings.Repeat("t", 500), "tool deny "+strings.Repeat("r", 500))}
	for n := range 2 * maxNames {
		batch = append(batch, decided(0, 0, fmt.Sprint("t", n), fmt.Sprint("stage", n, " deny r", n)))
	}
	onChain(t, l, 0, batch...)
	o, err := l.Overview(t.Context(), time.Hour, noon)
	must(t, err)
	tools, _, err := l.Called(t.Context(), noon)
	must(t, err)
	var blocks int64
	for _, r := range o.Rules {
		blocks += r.Blocks
	}
	if len(o.Gates) != 1 || len(o.Rules) > maxNames+1 || o.Rules[0].Rule != "" || blocks != int64(len(batch)) || len(tools) != maxNames {
		t.Errorf("got %d gates, %d tools, and %d rules with %d blocks", len(o.Gates), len(tools), len(o.Rules), blocks)
	}
}
