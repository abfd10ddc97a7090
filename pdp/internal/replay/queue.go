package replay

import (
	"cmp"
	"slices"

	"github.com/interlock/interlock/pdp/internal/audit"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

type queued struct {
	audit.Entry
	moment int64
	// These are set only for a call that a candidate is to compare.
	request *pb.DecideRequest
	size    int64
}

// A queue is a heap with the earliest call on top.
type queue []queued

func (q *queue) Len() int      { return len(*q) }
func (q *queue) Swap(i, j int) { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *queue) Push(x any)    { *q = append(*q, x.(queued)) }

func (q *queue) Less(i, j int) bool {
	a, b := (*q)[i], (*q)[j]
	return cmp.Or(cmp.Compare(a.moment, b.moment), cmp.Compare(a.Record.Sequence, b.Record.Sequence)) < 0
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = slices.Delete(*q, len(*q)-1, len(*q)) // which lets go of the call
	return last
}
