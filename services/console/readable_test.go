package console

import (
	"strings"
	"testing"
)

func TestAServersTextIsShownWithinBounds(t *testing.T) {
	deep := strings.Repeat("[", 9000) + strings.Repeat("]", 9000) // 160 MB if it were indented
	long := strings.Repeat("a", maxShownBytes-1)
	for text, want := range map[string]string{
		`{"id":9007199254740993}`: "{\n  \"id\": 9007199254740993\n}",
		"not {JSON}":              "not {JSON}",
		deep:                      deep,
		long + "a":                long + "a",
		long + "é":                long + "\n… and 1 more byte",
	} {
		if got := readable(text); got != want {
			t.Errorf("%.40q is shown as %d bytes, %.40q; want %d", text, len(got), got, len(want))
		}
	}
}
