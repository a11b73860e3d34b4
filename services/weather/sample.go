package weather

import (
	"slices"
	"strings"
	"time"
)

var chinaTime = time.FixedZone("CST", 8*60*60)

var samples = []struct {
	names   []string
	current conditions
	days    [forecastDays]day
}{
	{
		names:   []string{"Beijing", "北京", "北京市"},
		current: conditions{TemperatureC: 22, Condition: sunny, HumidityPercent: 45, WindKmh: 12, AirQuality: goodAir},
		days: [...]day{
			sampleDay(sunny, 24, 14, 0), sampleDay(sunny, 25, 15, 0), sampleDay(partlyCloudy, 23, 14, 0),
			sampleDay(overcast, 21, 13, 0), sampleDay(sunny, 24, 13, 0),
		},
	},
	{
		names:   []string{"Shanghai", "上海", "上海市"},
		current: conditions{TemperatureC: 25, Condition: partlyCloudy, HumidityPercent: 65, WindKmh: 15, AirQuality: moderateAir},
		days: [...]day{
			sampleDay(partlyCloudy, 27, 20, 0), sampleDay(overcast, 26, 20, 0), sampleDay(drizzle, 24, 19, 2),
			sampleDay(partlyCloudy, 26, 19, 0), sampleDay(sunny, 28, 20, 0),
		},
	},
	{
		names:   []string{"Shenzhen", "深圳", "深圳市"},
		current: conditions{TemperatureC: 28, Condition: rainy, HumidityPercent: 80, WindKmh: 8, AirQuality: goodAir},
		days: [...]day{
			sampleDay(rainy, 30, 25, 35), sampleDay(rainy, 29, 25, 12), sampleDay(overcast, 30, 25, 0),
			sampleDay(partlyCloudy, 31, 26, 0), sampleDay(sunny, 32, 26, 0),
		},
	},
}

func sampleDay(condition string, high, low, precipitation float64) day {
	return day{Condition: condition, HighC: high, LowC: low, PrecipitationMm: &precipitation}
}

func sampleOutlook(city string, now time.Time) (outlook, error) {
	isCity := func(name string) bool { return strings.EqualFold(name, strings.TrimSuffix(city, ", china")) }
	for _, sample := range samples {
		if !slices.ContainsFunc(sample.names, isCity) {
			continue
		}
		for i := range sample.days {
			sample.days[i].Date = now.In(chinaTime).AddDate(0, 0, i).Format(time.DateOnly)
		}
		return outlook{
			place: place{City: sample.names[0], Country: "China"}, zone: chinaTime,
			current: sample.current, days: sample.days[:], fetched: now,
		}, nil
	}
	return outlook{}, errUnknownCity
}
