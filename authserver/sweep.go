package authserver

import (
	"context"
	"time"
)

const (
	sweepInterval = 5 * time.Minute
	sweepBatch    = 500
)

// Run deletes expired rows until ctx ends. Nothing relies on it for expiry, and replicas share the work.
func (s *Server) Run(ctx context.Context) error {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		if err := s.sweep(ctx); err != nil && ctx.Err() == nil {
			s.log.WarnContext(ctx, "cannot sweep expired rows", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

func (s *Server) sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sweepInterval)
	defer cancel()
	for _, deleteBatch := range []func(context.Context, time.Time, int32) (int64, error){
		s.db.SweepExpiredCodes,
		s.db.SweepExpiredRefreshTokens,
		s.db.SweepExpiredSessions,
		s.db.SweepExpiredClients, // after the sessions that would keep them
		s.db.SweepExpiredClientAssertions,
		s.db.SweepExpiredBrowserSessions,
		s.db.SweepExpiredPendingSignIns,
		s.db.SweepExpiredApprovals,
	} {
		for {
			deleted, err := deleteBatch(ctx, s.now(), sweepBatch)
			if err != nil {
				return err
			}
			if deleted < sweepBatch {
				break
			}
		}
	}
	return nil
}
