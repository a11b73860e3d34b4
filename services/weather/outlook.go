package weather

import "time"

// forecastDays is how far every outlook reaches, today included.
const forecastDays = 5

// outlook is all that is known of one city's weather.
type outlook struct {
	place   place
	zone    *time.Location
	current conditions
	days    []day
	fetched time.Time
}

type place struct {
	City    string `json:"city" jsonschema:"The place that the name was taken to mean"`
	Region  string `json:"region,omitempty" jsonschema:"Its state or province"`
	Country string `json:"country,omitempty" jsonschema:"Its country"`
}

type conditions struct {
	TemperatureC    float64 `json:"temperatureC" jsonschema:"Air temperature in degrees Celsius"`
	Condition       string  `json:"condition" jsonschema:"The sky in words, such as Sunny or Rainy"`
	HumidityPercent float64 `json:"humidityPercent" jsonschema:"Relative humidity"`
	WindKmh         float64 `json:"windKmh" jsonschema:"Wind speed in km/h"`
	AirQuality      string  `json:"airQuality" jsonschema:"Category of the US Air Quality Index, or Unknown"`
}

type day struct {
	Date            string   `json:"date" jsonschema:"The local date, as YYYY-MM-DD"`
	Condition       string   `json:"condition" jsonschema:"The day's most severe weather, in words"`
	HighC           float64  `json:"highC" jsonschema:"Highest temperature in degrees Celsius"`
	LowC            float64  `json:"lowC" jsonschema:"Lowest temperature in degrees Celsius"`
	PrecipitationMm *float64 `json:"precipitationMm,omitempty" jsonschema:"Rain and melted snow in millimetres, if known"`
	GustKmh         *float64 `json:"gustKmh,omitempty" jsonschema:"Strongest gust in km/h, if known"`
}

const (
	sunny        = "Sunny"
	partlyCloudy = "Partly Cloudy"
	overcast     = "Overcast"
	foggy        = "Foggy"
	drizzle      = "Drizzle"
	rainy        = "Rainy"
	freezingRain = "Freezing Rain"
	snowy        = "Snowy"
	thunderstorm = "Thunderstorm"
	unknown      = "Unknown"
)

// conditionOf puts a WMO weather code into words.
func conditionOf(code int, daytime bool) string {
	switch code {
	case 0, 1:
		if !daytime {
			return "Clear"
		}
		return sunny
	case 2:
		return partlyCloudy
	case 3:
		return overcast
	case 45, 48:
		return foggy
	case 51, 53, 55:
		return drizzle
	case 56, 57, 66, 67:
		return freezingRain
	case 61, 63, 65, 80, 81, 82:
		return rainy
	case 71, 73, 75, 77, 85, 86:
		return snowy
	case 95, 96, 99:
		return thunderstorm
	default:
		return unknown
	}
}

const (
	goodAir     = "Good"
	moderateAir = "Moderate"
)

// airQualityOf names the category of a US Air Quality Index.
func airQualityOf(index float64) string {
	switch {
	case index <= 50:
		return goodAir
	case index <= 100:
		return moderateAir
	case index <= 150:
		return "Unhealthy for Sensitive Groups"
	case index <= 200:
		return "Unhealthy"
	case index <= 300:
		return "Very Unhealthy"
	default:
		return "Hazardous"
	}
}
