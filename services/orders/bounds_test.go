package orders

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/toolquay/toolquay/internal/store/storetest"
)

func TestAQueryIsGivenUpAfterFiveSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := postgres{storetest.Silent(t).Pool}
		for name, query := range map[string]func() error{
			"order":  func() error { _, err := db.order(t.Context(), "acme", "ORD-1001"); return err },
			"ticket": func() error { _, err := db.openTicket(t.Context(), "acme", "ORD-1001", ticket{}); return err },
		} {
			start := time.Now()
			if err := query(); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != 5*time.Second {
				t.Errorf("%s: got %v after %v", name, err, time.Since(start))
			}
		}
	})
}
