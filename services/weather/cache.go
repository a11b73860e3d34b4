package weather

import (
	"context"
	"errors"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"
)

const (
	cacheLifetime   = 10 * time.Minute
	maxCachedCities = 2000
	fetchTimeout    = 10 * time.Second
)

// cache remembers a provider's answers, and asks it about each city only once at a time.
type cache struct {
	fetch   func(context.Context, string) (outlook, error)
	now     func() time.Time
	answers *otter.Cache[string, answer]
	flights singleflight.Group
}

// answer is an outlook, or the news that there is no such city. Outages are not remembered.
type answer struct {
	outlook outlook
	err     error
}

func newCache(fetch func(context.Context, string) (outlook, error), now func() time.Time) *cache {
	return &cache{fetch: fetch, now: now, answers: otter.Must(&otter.Options[string, answer]{MaximumSize: maxCachedCities})}
}

func (c *cache) outlook(ctx context.Context, city string) (outlook, error) {
	// The fetch is shared, so it must outlive a caller who gives up.
	flight := c.flights.DoChan(city, func() (any, error) { return c.load(context.WithoutCancel(ctx), city), nil })
	select {
	case result := <-flight:
		got := result.Val.(answer)
		return got.outlook, got.err
	case <-ctx.Done():
		return outlook{}, ctx.Err()
	}
}

func (c *cache) load(ctx context.Context, city string) answer {
	if known, ok := c.answers.GetIfPresent(city); ok && c.now().Sub(known.outlook.fetched) < cacheLifetime {
		return known
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	var got answer
	got.outlook, got.err = c.fetch(ctx, city)
	got.outlook.fetched = c.now()
	if got.err == nil || errors.Is(got.err, errUnknownCity) {
		c.answers.Set(city, got)
	}
	return got
}
