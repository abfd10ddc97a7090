package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
)

func TestRacingClaimsShareACommitButNoFailure(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		claims := make([]Claim, 6)
		for i := range claims {
			claims[i] = Claim{Spends: counted("a", 3), Owner: session(fmt.Sprint(i)), Writes: labelling("b"), Call: Call{ID: fmt.Sprint(i)}}
		}
		const leaves, isFull = 1, 2
		f.fill(claims[isFull].Owner)
		claims[isFull].Spends[0].MayExceed = true
		q := f.queueOf(&claims[0])
		q.join(nil) // so that all wait
		waiting := func(n int) func() bool {
			return func() bool {
				q.mu.Lock()
				defer q.mu.Unlock()
				return len(q.waiting) == n
			}
		}
		leaving, leave := context.WithCancel(t.Context())
		defer leave()
		outcomes, errs := make([]Outcome, len(claims)), make([]error, len(claims))
		var group sync.WaitGroup
		for i := range claims {
			ctx := t.Context()
			if i == leaves {
				ctx = leaving
			}
			group.Go(func() { outcomes[i], errs[i] = f.Commit(ctx, claims[i]) })
			f.eventually("it waits", waiting(i+1))
		}
		leave()
		f.eventually("one has left", waiting(len(claims)-1))
		q.handOn()
		group.Wait()

		passed := 0
		for i, err := range errs {
			labels, _ := f.labels(claims[i].Owner)
			passes := err == nil && outcomes[i].Exceeded == nil
			if want := map[int]error{leaves: context.Canceled, isFull: ErrMemoryFull}[i]; !errors.Is(err, want) || passes != slices.Contains(labels, "b") {
				t.Errorf("claim %d ends with %v and %d labels", i, err, len(labels))
			}
			if passes {
				passed++
			}
		}
		if passed != 3 {
			t.Errorf("%d have passed, want 3", passed)
		}
	})
}

// fill gives a session as many labels as it can have, in commits that a slow machine ends in time.
func (f *fixture) fill(owner *Owner) {
	f.Helper()
	const atOnce = MaxEntries / 25
	for first := 0; first < MaxEntries; first += atOnce {
		claim := Claim{Owner: owner}
		for i := range atOnce {
			claim.Writes = append(claim.Writes, labelling(fmt.Sprint(first+i))...)
		}
		_, err := f.Commit(f.Context(), claim)
		f.must(err)
	}
}
