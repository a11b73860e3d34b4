package weather

import "time"

// alertDays is how far ahead an alert counts as active: today and tomorrow.
const alertDays = 2

type alert struct {
	City     string    `json:"city"`
	Type     string    `json:"type"`
	Severity string    `json:"severity"`
	Expires  time.Time `json:"expires"`
}

// hazards say from which value of a day's measure an alert is moderate, and from which severe.
var hazards = []struct {
	name             string
	measure          func(day) *float64
	moderate, severe float64
}{
	{"heavy-rain", precipitationIf(false), 25, 50},
	{"heavy-snow", precipitationIf(true), 10, 20},
	{"strong-wind", func(d day) *float64 { return d.GustKmh }, 62, 89},
	{"extreme-heat", func(d day) *float64 { return &d.HighC }, 35, 40},
	{"extreme-cold", func(d day) *float64 { return new(-d.LowC) }, 15, 25},
}

func precipitationIf(snow bool) func(day) *float64 {
	return func(d day) *float64 {
		if (d.Condition == snowy) != snow {
			return nil
		}
		return d.PrecipitationMm
	}
}

// alerts has one entry for each hazard, at its worst, until the end of the last day that has it.
func (o outlook) alerts() []alert {
	var alerts []alert
	for _, hazard := range hazards {
		found := alert{City: o.place.City, Type: hazard.name, Severity: "moderate"}
		for _, d := range o.days[:min(alertDays, len(o.days))] {
			value := hazard.measure(d)
			start, err := time.ParseInLocation(time.DateOnly, d.Date, o.zone)
			if err != nil || value == nil || *value < hazard.moderate {
				continue
			}
			found.Expires = start.AddDate(0, 0, 1)
			if *value >= hazard.severe {
				found.Severity = "severe"
			}
		}
		if !found.Expires.IsZero() {
			alerts = append(alerts, found)
		}
	}
	return alerts
}
