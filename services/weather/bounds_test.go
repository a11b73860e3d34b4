package weather

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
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

func TestFourRequestsAreOpenAtOnceOrWithAKeySixtyFour(t *testing.T) {
	for key, want := range map[string]int32{"": 4, "a-key": 64} {
		synctest.Test(t, func(t *testing.T) {
			provider, err := newOpenMeteo("http://open-meteo.invalid", key)
			if err != nil {
				t.Fatal(err)
			}
			var open atomic.Int32
			provider.client.Transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
				open.Add(1)
				<-t.Context().Done()
				return nil, net.ErrClosed
			}}
			for range want + 1 {
				go func() { _, _ = provider.outlook(t.Context(), "oslo") }()
			}
			if synctest.Wait(); open.Load() != want {
				t.Errorf("%d requests are open, want %d", open.Load(), want)
			}
		})
	}
}
