package gate

import (
	"context"
	"slices"

	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// labelsOf returns the labels of a call's session, if any rule reads them.
func (g *Gate) labelsOf(ctx context.Context, request *pb.DecideRequest, o occasion) ([]string, error) {
	if !g.readsLabels {
		return nil, nil
	}
	if o.past != nil && o.past.Alone {
		o.past.LacksLabels = o.past.Evidence.Labels == nil
		return o.past.Evidence.Labels, nil
	}
	store, err := g.store()
	if err != nil {
		return nil, err
	}
	labels, err := store.Labels(ctx, g.sessionKey(request))
	switch {
	case err != nil:
	case o.evidence != nil:
		o.evidence.Labels = append([]string{}, labels...)
	case o.past != nil && o.past.Evidence.Labels != nil:
		var recorded []string
		recorded, err = store.Labels(ctx, recordedKey(request))
		labels = asSeen(labels, recorded, o.past.Evidence.Labels)
	}
	return labels, err
}

// asSeen corrects the labels that past calls have left under this policy. Times cannot tell
// whether a call saw the label of one that ran beside it, and the log may start after a label.
// So where what it saw is not what the records before it left, what it saw counts.
func asSeen(labels, recorded, seen []string) []string {
	labels = slices.DeleteFunc(labels, func(label string) bool { return slices.Contains(recorded, label) && !slices.Contains(seen, label) })
	for _, label := range seen {
		if !slices.Contains(recorded, label) {
			labels = append(labels, label)
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// recordedKey holds the labels that a session's past calls left at the time.
func recordedKey(request *pb.DecideRequest) state.Key {
	return state.NewKey(request.GetPrincipal().GetId(), request.GetSession(), "recorded")
}

// keepRecorded must follow each past call, for asSeen.
func (g *Gate) keepRecorded(ctx context.Context, p *Past) error {
	if !g.readsLabels || !p.Evidence.Passed || len(p.Evidence.Adds) == 0 {
		return nil
	}
	return g.spend(ctx, state.Claim{Session: recordedKey(p.Request), Labels: p.Evidence.Adds})
}
