package weather

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/toolquay/toolquay/internal/mcphost"
)

type location struct {
	Name, Admin1, Country string
	Latitude, Longitude   float64
	Population            int
}

func (l location) coordinates() url.Values {
	return url.Values{
		"latitude":  {strconv.FormatFloat(l.Latitude, 'f', -1, 64)},
		"longitude": {strconv.FormatFloat(l.Longitude, 'f', -1, 64)},
	}
}

func (o *openMeteo) locate(ctx context.Context, city string) (location, error) {
	for _, language := range languagesOf(city) {
		var found struct{ Results []location }
		if err := o.get(ctx, o.geocodingURL, url.Values{"name": {city}, "language": {language}}, &found); err != nil {
			return location{}, err
		}
		if len(found.Results) > 0 {
			// A hamlet with the very name can rank above the city: 北京 is one, and 北京市 the capital.
			inhabited := slices.IndexFunc(found.Results, func(l location) bool { return l.Population > 0 })
			return found.Results[max(inhabited, 0)], nil
		}
	}
	return location{}, mcphost.Problemf("The city %q is unknown. Check the spelling, or try its English name or a larger city nearby.", city)
}

var scriptLanguages = []struct {
	script    *unicode.RangeTable
	languages []string
}{
	{unicode.Hiragana, []string{"ja"}},
	{unicode.Katakana, []string{"ja"}},
	{unicode.Han, []string{"zh", "ja"}},
	{unicode.Hangul, []string{"ko"}},
	{unicode.Cyrillic, []string{"ru", "uk", "bg"}},
	{unicode.Arabic, []string{"ar", "fa", "ur"}},
	{unicode.Hebrew, []string{"he"}},
	{unicode.Greek, []string{"el"}},
	{unicode.Thai, []string{"th"}},
	{unicode.Devanagari, []string{"hi"}},
	{unicode.Bengali, []string{"bn"}},
	{unicode.Tamil, []string{"ta"}},
	{unicode.Georgian, []string{"ka"}},
	{unicode.Armenian, []string{"hy"}},
}

// languagesOf lists the languages to search in: the geocoder finds a translated name only in its own.
func languagesOf(city string) []string {
	for _, entry := range scriptLanguages {
		if strings.ContainsFunc(city, func(r rune) bool { return unicode.Is(entry.script, r) }) {
			return slices.Concat(entry.languages, []string{"en"})
		}
	}
	return []string{"en"}
}
