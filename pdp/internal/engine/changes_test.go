package engine

import (
	"testing"
	"time"
)

func TestLifetime(t *testing.T) {
	for text, want := range map[string]time.Duration{
		`"day"`: day, `" 7 Days "`: 7 * day, `"2weeks"`: 14 * day, `"min"`: time.Minute, `"5m"`: 5 * time.Minute, `"s"`: time.Second,
		`"5ms"`: 5 * time.Millisecond, `"1h30m"`: 90 * time.Minute, `1.5`: 1500 * time.Millisecond, `"3660d"`: maxLifetime,
		`"3661d"`: 0, `"999999999d"`: 0, `"1000000000s"`: 0, `"0s"`: 0, `-1`: 0, `""`: 0, `"7"`: 0, `"month"`: 0, `"7  days"`: 0, `true`: 0,
	} {
		if got, err := Lifetime(parseJSON(t, text)); got != want || (err != nil) != (want == 0) {
			t.Errorf("%s: got %v (%v), want %v", text, got, err, want)
		}
	}
}
