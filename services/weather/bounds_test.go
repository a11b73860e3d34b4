package weather

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

func TestCachedCitiesAreBounded(t *testing.T) {
	c := newCache(func(context.Context, string) (outlook, error) { return outlook{}, nil }, time.Now)
	for i := range maxCachedCities + 1 {
		c.load(t.Context(), strconv.Itoa(i))
	}
	if c.answers.CleanUp(); c.answers.EstimatedSize() != maxCachedCities {
		t.Errorf("%d cities are held, want %d", c.answers.EstimatedSize(), maxCachedCities)
	}
}

func TestAFetchIsGivenUpAfterTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache(func(ctx context.Context, _ string) (outlook, error) { <-ctx.Done(); return outlook{}, ctx.Err() }, time.Now)
		start := time.Now()
		if _, err := c.outlook(t.Context(), "oslo"); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != 10*time.Second {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}
