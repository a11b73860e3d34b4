package capacity

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/toolquay/toolquay/internal/catalog"
)

func holder(tenant, server int) Holder {
	return Holder{Tenant: fmt.Sprint(tenant), Server: catalog.Ref{Name: fmt.Sprint(server)}}
}

func TestFloodsLeaveRoomForOthers(t *testing.T) {
	for name, test := range map[string]struct {
		flood func(i int) Holder
		want  int
	}{
		"one tenant at one server":   {func(int) Holder { return holder(0, 0) }, 300},
		"one tenant at many servers": {func(i int) Holder { return holder(0, i) }, 400},
		"many tenants at one server": {func(i int) Holder { return holder(i, 0) }, 400},
	} {
		room, taken := New(600), 0
		for i := range 1000 {
			if room.Take(test.flood(i), 1) {
				taken++
			}
		}
		if other := room.Take(holder(-1, -1), 1); taken != test.want || !other {
			t.Errorf("%s took %d, want %d; room for another: %v", name, taken, test.want, other)
		}
	}
}

func TestRoomIsNeverExceededAndForgetsWhatIsReturned(t *testing.T) {
	const size = 100
	random, room := rand.New(rand.NewPCG(1, 2)), New(size)
	held, total := map[Holder]int{}, 0
	for range 10_000 {
		h := holder(random.IntN(8), random.IntN(8))
		if units := 1 + random.IntN(5); random.IntN(4) == 0 {
			room.Return(h, held[h])
			total, held[h] = total-held[h], 0
		} else if room.Take(h, units) {
			total, held[h] = total+units, held[h]+units
		}
		if total > size {
			t.Fatalf("%d units are held of %d", total, size)
		}
	}
	for h, units := range held {
		room.Return(h, units)
	}
	if entries := len(room.byHolder) + len(room.byTenant) + len(room.byServer); room.free != size || entries != 0 {
		t.Errorf("%d units are free and %d entries are left", room.free, entries)
	}
}
