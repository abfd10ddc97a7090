package state

import (
	"testing"

	"github.com/interlock/interlock/pdp/internal/value"
)

func TestAPutOfManyKeysReplacesTheLast(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		const keys = 1000
		for _, put := range []struct{ first, divisor int }{{0, 2}, {keys / 2, 3}, {keys / 2, 3}} {
			users := value.New(value.KindObject)
			for n := put.first; n < put.first+keys; n++ {
				users.Put(value.String("\x00"+value.Int(int64(n)).String()), value.Bool(n%put.divisor == 0))
			}
			f.must(f.SetData(t.Context(), DataPath{"users"}, users))
			got, err := f.Data(t.Context(), DataPath{"users"})
			f.must(err)
			if !value.Equal(got, users) {
				t.Errorf("after the put %+v, there are other users: %d of them", put, got.Len())
			}
		}
	})
}
