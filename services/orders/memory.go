package orders

import (
	"context"
	"sync"
)

// memory holds the samples, and at most one ticket for each.
type memory struct {
	mu      sync.Mutex
	tickets map[ticketKey]ticket
}

type ticketKey struct{ tenant, orderID string }

func newMemory() *memory { return &memory{tickets: map[ticketKey]ticket{}} }

func (*memory) order(_ context.Context, tenant, id string) (order, error) {
	for _, sample := range samples[tenant] {
		if sample.ID == id {
			return sample, nil
		}
	}
	return order{}, errNoSuchOrder
}

func (m *memory) openTicket(_ context.Context, tenant, orderID string, proposed ticket) (ticket, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	key := ticketKey{tenant, orderID}
	if _, exists := m.tickets[key]; !exists {
		m.tickets[key] = proposed
	}
	return m.tickets[key], nil
}
