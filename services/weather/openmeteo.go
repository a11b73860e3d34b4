package weather

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/toolquay/toolquay/internal/mcphost"
)

const maxResponseBytes = 1 << 20

// openMeteo is a client of the three APIs of https://open-meteo.com that an outlook needs.
type openMeteo struct {
	geocodingURL, forecastURL, airQualityURL string

	apiKey string
	client *http.Client
}

func newOpenMeteo(baseURL, apiKey string) (*openMeteo, error) {
	if parsed, err := url.Parse(baseURL); baseURL != "" && (err != nil || parsed.Host == "") {
		return nil, errors.New("the Open-Meteo URL must look like https://weather.example.com")
	}
	endpoint := func(host, path string) string {
		if apiKey != "" {
			host = "customer-" + host
		}
		return cmp.Or(strings.TrimSuffix(baseURL, "/"), "https://"+host+".open-meteo.com") + path
	}
	connections := http.DefaultTransport.(*http.Transport).Clone()
	connections.MaxIdleConnsPerHost = maxCities
	return &openMeteo{
		geocodingURL:  endpoint("geocoding-api", "/v1/search"),
		forecastURL:   endpoint("api", "/v1/forecast"),
		airQualityURL: endpoint("air-quality-api", "/v1/air-quality"),
		apiKey:        apiKey,
		client:        &http.Client{Transport: connections},
	}, nil
}

func (o *openMeteo) outlook(ctx context.Context, city string) (outlook, error) {
	found, err := o.locate(ctx, city)
	if err != nil {
		return outlook{}, err
	}
	airQuality := make(chan string, 1)
	go func() { airQuality <- o.airQuality(ctx, found) }()
	result, err := o.forecast(ctx, found)
	if err != nil {
		return outlook{}, err
	}
	result.current.AirQuality = <-airQuality
	return result, nil
}

// get decodes one API call's answer. Its errors are worded for a model.
func (o *openMeteo) get(ctx context.Context, endpoint string, query url.Values, into any) error {
	if o.apiKey != "" {
		query.Set("apikey", o.apiKey)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint+"?"+query.Encode(), http.NoBody)
	if err != nil {
		return err
	}
	response, err := o.client.Do(request)
	if err != nil {
		// Unwrapping drops the URL, which holds the key and the caller's argument.
		return unavailable(fmt.Errorf("%s: %w", endpoint, errors.Unwrap(err)))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes))
	if err != nil {
		return unavailable(fmt.Errorf("%s: %w", endpoint, err))
	}
	if response.StatusCode != http.StatusOK {
		return refused(endpoint, response.StatusCode, body)
	}
	if err := json.Unmarshal(body, into); err != nil {
		return unavailable(fmt.Errorf("%s: %w", endpoint, err))
	}
	return nil
}

func refused(endpoint string, status int, body []byte) error {
	var refusal struct{ Reason string }
	_ = json.Unmarshal(body, &refusal) // a proxy's error page gives no reason
	cause := fmt.Errorf("%s answered %d: %s", endpoint, status, refusal.Reason)
	switch {
	case status == http.StatusTooManyRequests:
		return &mcphost.Problem{Advice: "The weather provider is limiting this server's requests. Wait a minute, then try again.", Cause: cause}
	case status < http.StatusInternalServerError:
		return &mcphost.Problem{Advice: "The weather provider refused this server's request. Retrying will not help; tell the server's operator.", Cause: cause}
	default:
		return unavailable(cause)
	}
}

func unavailable(cause error) error {
	return &mcphost.Problem{Advice: "The weather provider is unavailable, so there is no data. Try again in a minute, and do not guess the weather.", Cause: cause}
}
