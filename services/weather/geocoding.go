package weather

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

type location struct {
	Name, Admin1, Country string
	CountryCode           string `json:"country_code"`
	Latitude, Longitude   float64
	Population            int
}

func (l location) isIn(area string) bool {
	return strings.EqualFold(l.Admin1, area) || strings.EqualFold(l.Country, area) || strings.EqualFold(l.CountryCode, area)
}

func (l location) coordinates() url.Values {
	return url.Values{
		"latitude":  {strconv.FormatFloat(l.Latitude, 'f', -1, 64)},
		"longitude": {strconv.FormatFloat(l.Longitude, 'f', -1, 64)},
	}
}

// locate prefers a place where people are known to live: a hamlet can rank above its namesake city.
func (o *openMeteo) locate(ctx context.Context, city string) (location, error) {
	var hamlets []location
	for _, language := range languagesOf(city) {
		for _, search := range searchesFor(city) {
			found, err := o.search(ctx, search, language)
			if err != nil {
				return location{}, err
			}
			if i := slices.IndexFunc(found, func(l location) bool { return l.Population > 0 }); i >= 0 {
				return found[i], nil
			}
			hamlets = append(hamlets, found...)
		}
	}
	if len(hamlets) > 0 {
		return hamlets[0], nil
	}
	return location{}, errUnknownCity
}

// search is a name for the geocoder, and the area, if any, that we narrow its results to.
type search struct{ name, area string }

func searchesFor(city string) []search {
	searches := []search{{name: city}}
	name, areas, _ := strings.Cut(city, ",")
	area, _, _ := strings.Cut(areas, ",")
	name, area = strings.TrimSpace(name), strings.TrimSpace(area)
	if area != "" {
		// Not every version of the geocoder knows a state, or a country's code, after the comma.
		searches = append(searches, search{name, area})
	}
	if runes := []rune(name); len(runes) == 2 && unicode.Is(unicode.Han, runes[0]) {
		// Two characters match only exactly: 北京 is some hamlets, and the capital is 北京市.
		searches = append(searches, search{name + "市", area})
	}
	return searches
}

func (o *openMeteo) search(ctx context.Context, s search, language string) ([]location, error) {
	query := url.Values{"name": {s.name}, "language": {language}}
	if s.area != "" || strings.Contains(s.name, ",") {
		query.Set("count", "100") // the most that it gives; an area narrows only what was counted
	}
	var found struct{ Results []location }
	err := o.get(ctx, o.geocoding, query, &found)
	return slices.DeleteFunc(found.Results, func(l location) bool { return s.area != "" && !l.isIn(s.area) }), err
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
