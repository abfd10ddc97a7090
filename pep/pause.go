package pep

import (
	"cmp"
	"container/list"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	pauseTime = 15 * time.Minute // a person may be filling in a form
	maxPauses = 10_000
	maxRounds = 16 // the SDKs' clients stop after 10
)

// A round is one passage of an allowed call through the guard.
type round struct {
	request  *pb.DecideRequest
	number   int      // from 1
	approved []string // the rules that people have answered, in any round
}

// Pause notes that a server has answered an allowed call with input_required. The
// decision is the call's own from [Guard.Check], and state is the answer's
// requestState, which may be empty.
//
// The same call from the same caller may then come once more, within 15 minutes,
// with that state in [Call.Resumes]. It is decided again, but spends no rate limit,
// and nobody is asked again under the rules that were approved. Any other call, and
// the 17th round of one, is a new call.
func (g *Guard) Pause(_ context.Context, d Decision, state string) {
	if !d.Allowed || d.round.request == nil || d.round.number >= maxRounds {
		return
	}
	if key, ok := keyOf(d.round.request, state); ok {
		// A pause must not keep the arguments alive.
		g.pauses.add(key, round{number: d.round.number, approved: slices.Clip(d.round.approved)}, time.Now())
	}
}

// resume marks a request that matches a pause, and returns its last round.
func (g *Guard) resume(request *pb.DecideRequest, state string) (last round) {
	if key, ok := keyOf(request, state); ok {
		last = g.pauses.take(key, time.Now())
	}
	if last.number > 0 {
		request.Resumes = &pb.Resumption{ApprovedRules: last.approved}
	}
	return last
}

type pauseKey [sha256.Size]byte

// keyOf covers the folder too, since it gives relative paths their meaning.
func keyOf(r *pb.DecideRequest, state string) (key pauseKey, ok bool) {
	args := jsontext.Value(cmp.Or(r.GetArgsJson(), "{}"))
	if args.Format(jsontext.ReorderRawObjects(true)) != nil {
		return key, false
	}
	if args.Kind() == 'n' {
		args = jsontext.Value("{}")
	}
	hash, kind := sha256.New(), cmp.Or(r.GetKind(), pb.KindTool)
	for _, text := range [...]string{r.GetPrincipal().GetId(), r.GetServer(), r.GetOrigin(), kind, r.GetTool(), r.GetCwd(), state} {
		fmt.Fprintf(hash, "%d:%s", len(text), text)
	}
	hash.Write(args)
	return pauseKey(hash.Sum(nil)), true
}

type pause struct {
	key  pauseKey
	last round
	ends time.Time
}

// pauses is safe for concurrent use. Equal calls can be paused side by side.
type pauses struct {
	mu    sync.Mutex
	byAge list.List // of pause
	byKey map[pauseKey][]*list.Element
}

func (p *pauses) add(key pauseKey, last round, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byKey == nil {
		p.byKey = map[pauseKey][]*list.Element{}
	}
	p.byKey[key] = append(p.byKey[key], p.byAge.PushBack(pause{key, last, now.Add(pauseTime)}))
	p.trim(now)
}

// take returns the zero round if there is no such pause.
func (p *pauses) take(key pauseKey, now time.Time) round {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trim(now)
	if len(p.byKey[key]) == 0 {
		return round{}
	}
	return p.removeOldest(key)
}

func (p *pauses) trim(now time.Time) {
	for p.byAge.Len() > 0 {
		oldest := p.byAge.Front().Value.(pause)
		if p.byAge.Len() <= maxPauses && now.Before(oldest.ends) {
			return
		}
		p.removeOldest(oldest.key)
	}
}

func (p *pauses) removeOldest(key pauseKey) round {
	equal := p.byKey[key]
	p.byKey[key] = equal[1:]
	if len(equal) == 1 {
		delete(p.byKey, key)
	}
	return p.byAge.Remove(equal[0]).(pause).last
}
