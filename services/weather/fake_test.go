package weather_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
)

// fakeOpenMeteo follows Open-Meteo's API description. It answers only the variables asked for, and
// finds a name only in its own language.
type fakeOpenMeteo struct {
	// intercept, if set, sees each request first, and reports whether it has answered it.
	intercept func(http.ResponseWriter, *http.Request) bool
	searches  atomic.Int32
}

var (
	places = map[string]string{
		"en/são paulo": `{"name":"São Paulo","latitude":-23.5475,"longitude":-46.63611,"country":"Brazil","admin1":"São Paulo","population":10021295}`,
		"en/oslo":      `{"name":"Oslo","latitude":59.91273,"longitude":10.74609,"country":"Norway","population":580000}`,
		"ru/москва":    `{"name":"Москва","latitude":55.75222,"longitude":37.61556,"population":10381222}`,
		"zh/北京":        `{"name":"北京","latitude":30.7,"longitude":108.7}`,
		"zh/北京市":       `{"name":"北京市","latitude":39.9,"longitude":116.4,"population":18960744}`,
		"en/reine":     `{"name":"Reine","latitude":67.9,"longitude":13}`,
		"en/paris": `{"name":"Paris","latitude":48.9,"longitude":2.3,"country":"France","country_code":"FR","population":2138551},` +
			`{"name":"Paris","latitude":33.7,"longitude":-95.6,"admin1":"Texas","country":"United States","country_code":"US","population":24782}`,
	}
	variables = map[string]map[string]string{
		"current": {"temperature_2m": "18.4", "relative_humidity_2m": "71", "wind_speed_10m": "9.7", "weather_code": "0", "is_day": "0", "us_aqi": "151"},
		"daily": {
			"time":               `["2026-03-01","2026-03-02","2026-03-03","2026-03-04","2026-03-05"]`,
			"weather_code":       "[63,65,3,0,null]",
			"temperature_2m_max": "[21,19.5,41,23,null]",
			"temperature_2m_min": "[12,11,10,13,null]",
			"precipitation_sum":  "[25,61.2,null,0,null]",
			"wind_gusts_10m_max": "[62,30,20,20,null]",
		},
	}
)

func (f *fakeOpenMeteo) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if r.URL.Path == "/v1/search" {
		f.searches.Add(1)
	}
	if f.intercept != nil && f.intercept(w, r) {
		return
	}
	answer := map[string]any{"generationtime_ms": 0.1}
	switch r.URL.Path {
	case "/v1/search":
		if found, ok := places[query.Get("language")+"/"+strings.ToLower(query.Get("name"))]; ok {
			answer["results"] = json.RawMessage("[" + found + "]")
		}
	case "/v1/forecast", "/v1/air-quality":
		answer["utc_offset_seconds"] = -3 * 60 * 60
		for section, known := range variables {
			values := map[string]json.RawMessage{"time": json.RawMessage(variables["daily"]["time"])}
			for name := range strings.FieldsFuncSeq(query.Get(section), func(r rune) bool { return r == ',' }) {
				if values[name] = json.RawMessage(known[name]); known[name] == "" || !query.Has("latitude") || !query.Has("longitude") {
					refuse(w, http.StatusBadRequest, "Cannot initialize a variable from "+name)
					return
				}
			}
			answer[section] = values
		}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func refuse(w http.ResponseWriter, status int, reason string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error":true,"reason":%q}`, reason)
}
