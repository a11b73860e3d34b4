package weather

import (
	"context"
	"strconv"
	"testing"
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
