package notify

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock/pdp/internal/actions"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// routes are the addresses of one built-in channel.
type routes struct {
	general  string
	byGroup  map[string]string  // as a variable spells it
	channels map[string]Channel // by address, since each has one pace
}

var inVariable = strings.NewReplacer(".", "_", "-", "_")

func spell(group string) string { return inVariable.Replace(strings.ToUpper(group)) }

// builtIn reads INTERLOCK_NAME_URL, and each INTERLOCK_NAME_URL_GROUP.
func builtIn(name string, recorder *actions.Recorder) (Channel, error) {
	general := "INTERLOCK_" + strings.ToUpper(name) + "_URL"
	r := routes{general: strings.TrimSpace(os.Getenv(general)), byGroup: map[string]string{}, channels: map[string]Channel{}}
	var err error
	if r.channels[r.general], err = channelAt(name, general, r.general, recorder); err != nil {
		return nil, err
	}
	for _, entry := range os.Environ() {
		variable, address, _ := strings.Cut(entry, "=")
		address = strings.TrimSpace(address)
		group, isOurs := strings.CutPrefix(variable, general+"_")
		if !isOurs || address == "" {
			continue
		}
		r.byGroup[spell(group)] = address
		if r.channels[address], err = channelAt(name, variable, address, recorder); err != nil {
			return nil, err
		}
	}
	return r.send, nil
}

// send tells each address once, and all side by side, since a webhook waits for its answer.
func (r routes) send(ctx context.Context, notice *pb.Notice) error {
	addresses := map[string]bool{}
	for _, q := range notice.GetApproval().GetQuorums() {
		addresses[cmp.Or(r.byGroup[spell(q.Group)], r.general)] = true
	}
	if len(addresses) == 0 {
		return r.channels[r.general](ctx, notice)
	}
	var sending sync.WaitGroup
	failures := make([]error, len(addresses))
	for i, address := range slices.Collect(maps.Keys(addresses)) {
		sending.Go(func() { failures[i] = r.channels[address](ctx, notice) })
	}
	sending.Wait()
	return errors.Join(failures...)
}
