package relay

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Most clients never end their sessions, so a full pool is usually full of abandoned ones. A
// newcomer takes the place of one of those, whose client, should it return, initializes again.
const (
	// minQuiet spares a client that is between two requests.
	minQuiet = time.Second
	// roomTimeout is how long a newcomer waits when every peer is in use.
	roomTimeout  = 5 * time.Second
	roomInterval = 100 * time.Millisecond
)

// seat waits until the peer has one of the pool's places.
func (p *pool) seat(peer *peer) error {
	deadline := p.Now().Add(roomTimeout)
	for {
		coming := p.makeRoom(peer.key.user)
		select {
		case p.places <- struct{}{}:
			p.mu.Lock()
			defer p.mu.Unlock()
			peer.usage.seated = true
			return nil
		case <-peer.life.Done():
			return context.Cause(peer.life)
		case <-time.After(roomInterval):
		}
		if !coming && p.Now().After(deadline) {
			return unavailable("all %d of the server's processes or connections are in use; try again shortly", p.MaxLinks)
		}
	}
}

// makeRoom ends a peer if that is what it takes to seat a newcomer, and reports whether a place is
// free or about to be.
func (p *pool) makeRoom(newcomer string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	var seated []*peer
	wanted := 0
	for _, peer := range p.peers {
		if peer.ended() {
			continue
		}
		if wanted++; peer.usage.seated {
			seated = append(seated, peer)
		}
	}
	if wanted <= p.MaxLinks {
		return true
	}
	if victim := leastMissed(seated, newcomer); victim != nil && p.Now().Sub(victim.usage.lastUsed) >= minQuiet {
		p.Log.Info("ending an idle MCP session to make room", "user", victim.key.user, "limit", p.MaxLinks)
		victim.end(unavailable("the server was stopped while idle, to make room for another session"))
		return true
	}
	return len(seated) < p.MaxLinks
}

// leastMissed picks the peer to end, if any may be. It takes the platform's first, and then from
// the user who has the most, so that one user's many sessions never push out another's few.
func leastMissed(seated []*peer, newcomer string) *peer {
	held := map[string]int{}
	for _, peer := range seated {
		held[peer.key.user]++
	}
	candidates := slices.DeleteFunc(slices.Clone(seated), func(peer *peer) bool {
		overShare := held[peer.key.user] > held[newcomer]+1
		return peer.usage.holders[working] > 0 || peer.usage.holders[listening] > 0 && !overShare
	})
	if len(candidates) == 0 {
		return nil
	}
	if i := slices.IndexFunc(candidates, func(peer *peer) bool { return peer.key.user == platform }); i >= 0 {
		return candidates[i]
	}
	return slices.MinFunc(candidates, func(a, b *peer) int {
		return cmp.Or(
			cmp.Compare(held[b.key.user], held[a.key.user]),
			cmp.Compare(a.usage.holders[listening], b.usage.holders[listening]),
			a.usage.lastUsed.Compare(b.usage.lastUsed),
		)
	})
}
