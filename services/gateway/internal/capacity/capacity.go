// Package capacity shares out the room for work in flight, so that neither one tenant's flood nor
// one slow server can take it all.
//
// There are no fixed quotas. A tenant may hold no more at one server than is still free, and no
// tenant or server more than twice what is free. Alone, a flood gets half of the room; the fuller
// the room, the less anyone who already has much may add, while a newcomer still finds space.
package capacity

import (
	"sync"

	"github.com/toolquay/toolquay/internal/catalog"
)

// Room is a number of units to share.
type Room struct {
	size int

	mu       sync.Mutex
	free     int
	byHolder map[Holder]int
	byTenant map[string]int
	byServer map[catalog.Ref]int
}

// Holder is a tenant at a server.
type Holder struct {
	Tenant string
	Server catalog.Ref
}

// New returns an empty room of the given size.
func New(units int) *Room {
	return &Room{size: units, free: units, byHolder: map[Holder]int{}, byTenant: map[string]int{}, byServer: map[catalog.Ref]int{}}
}

// Take gives units to holder, unless that would be more than its share.
func (r *Room) Take(holder Holder, units int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	left := r.free - units
	if left < 0 || r.byHolder[holder] > left || max(r.byTenant[holder.Tenant], r.byServer[holder.Server]) > 2*left {
		return false
	}
	r.move(holder, units)
	return true
}

// Overdraw gives units to holder for work that can no longer be refused. New work pays for it.
func (r *Room) Overdraw(holder Holder, units int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.move(holder, units)
}

// Return takes units back.
func (r *Room) Return(holder Holder, units int) { r.Overdraw(holder, -units) }

// Used returns how many units are held.
func (r *Room) Used() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.size - r.free
}

func (r *Room) move(holder Holder, units int) {
	r.free -= units
	add(r.byHolder, holder, units)
	add(r.byTenant, holder.Tenant, units)
	add(r.byServer, holder.Server, units)
}

func add[K comparable](counts map[K]int, key K, n int) {
	if sum := counts[key] + n; sum == 0 {
		delete(counts, key)
	} else {
		counts[key] = sum
	}
}
