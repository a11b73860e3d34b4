package authserver

import (
	"context"
	"net/netip"

	"github.com/toolquay/toolquay/internal/clientaddr"
)

// HoldHash takes the place of one sign-in from address whose hash lasts until release.
func (s *Server) HoldHash(ctx context.Context, address string) (release func(), err error) {
	return s.limits.hashes.Enter(ctx, clientaddr.Network(netip.MustParseAddr(address)))
}
