package weather

import (
	"context"
	"errors"
	"strconv"
	"time"
)

// forecastResponse is Open-Meteo's answer. The daily values are parallel lists, and any value may be null.
type forecastResponse struct {
	UTCOffset int `json:"utc_offset_seconds"`
	Current   struct {
		Temperature *float64 `json:"temperature_2m"`
		Humidity    *float64 `json:"relative_humidity_2m"`
		Wind        *float64 `json:"wind_speed_10m"`
		Code        *float64 `json:"weather_code"`
		IsDay       *float64 `json:"is_day"`
	} `json:"current"`
	Daily struct {
		Time          []string `json:"time"`
		Code          series   `json:"weather_code"`
		High          series   `json:"temperature_2m_max"`
		Low           series   `json:"temperature_2m_min"`
		Precipitation series   `json:"precipitation_sum"`
		Gust          series   `json:"wind_gusts_10m_max"`
	} `json:"daily"`
}

type series []*float64

func (s series) at(i int) *float64 {
	if i >= len(s) {
		return nil
	}
	return s[i]
}

func (o *openMeteo) forecast(ctx context.Context, at location) (outlook, error) {
	// Up to ten variables count as one call against Open-Meteo's limits.
	query := at.coordinates()
	query.Set("current", "temperature_2m,relative_humidity_2m,wind_speed_10m,weather_code,is_day")
	query.Set("daily", "weather_code,temperature_2m_max,temperature_2m_min,precipitation_sum,wind_gusts_10m_max")
	query.Set("timezone", "auto")
	query.Set("forecast_days", strconv.Itoa(forecastDays))
	var response forecastResponse
	if err := o.get(ctx, o.forecasts, query, &response); err != nil {
		return outlook{}, err
	}
	now, days := response.Current, response.days()
	if now.Temperature == nil || now.Humidity == nil || now.Wind == nil || now.Code == nil || len(days) == 0 {
		return outlook{}, unavailable(errors.New("the forecast lacks current or daily values"))
	}
	return outlook{
		place: place{City: at.Name, Region: at.Admin1, Country: at.Country},
		zone:  time.FixedZone("", response.UTCOffset),
		days:  days,
		current: conditions{
			TemperatureC:    *now.Temperature,
			Condition:       conditionOf(int(*now.Code), now.IsDay == nil || *now.IsDay != 0),
			HumidityPercent: *now.Humidity,
			WindKmh:         *now.Wind,
		},
	}, nil
}

// days stops at the first day that lacks its basics, rather than make up a zero.
func (r *forecastResponse) days() []day {
	var days []day
	for i, date := range r.Daily.Time {
		code, high, low := r.Daily.Code.at(i), r.Daily.High.at(i), r.Daily.Low.at(i)
		if code == nil || high == nil || low == nil {
			break
		}
		days = append(days, day{
			Date: date, Condition: conditionOf(int(*code), true), HighC: *high, LowC: *low,
			PrecipitationMm: r.Daily.Precipitation.at(i), GustKmh: r.Daily.Gust.at(i),
		})
	}
	return days
}

// airQuality is Unknown if its API fails: the weather is worth having without it.
func (o *openMeteo) airQuality(ctx context.Context, at location) string {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout/2)
	defer cancel()
	query := at.coordinates()
	query.Set("current", "us_aqi")
	var response struct {
		Current struct {
			Index *float64 `json:"us_aqi"`
		} `json:"current"`
	}
	if err := o.get(ctx, o.air, query, &response); err != nil || response.Current.Index == nil {
		return unknown
	}
	return airQualityOf(*response.Current.Index)
}
