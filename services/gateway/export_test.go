package gateway

import (
	"github.com/toolquay/toolquay/internal/catalog"
	"github.com/toolquay/toolquay/services/gateway/internal/capacity"
)

// TurnsPerCore is how many calls a round starts for each core.
const TurnsPerCore = turnsPerCore

// HoldStreams takes a tenant's room for idle streams at a server, and spares a test the sockets.
func (g *Gateway) HoldStreams(tenant string, server catalog.Ref, count int) (release func()) {
	holder := capacity.Holder{Tenant: tenant, Server: server}
	g.streams.Overdraw(holder, count)
	return func() { g.streams.Return(holder, count) }
}

// StopSweeping ends the one goroutine that outlives Run, which synctest would take for a deadlock.
func (g *Gateway) StopSweeping() { g.identities.cache.StopAllGoroutines() }

var WritePatiently = writePatiently
