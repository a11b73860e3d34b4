package resident

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTrimUnmapsTheProgramWhichGoesOnRunning(t *testing.T) {
	// A first look maps what looking needs, so that the second and third differ only by Trim.
	mappedKiB(t)
	before := mappedKiB(t)
	if err := Trim(); err != nil {
		t.Fatal(err)
	}
	if after := mappedKiB(t); after >= before {
		t.Errorf("%d KiB of files were mapped, and now %d are", before, after)
	}
}

func mappedKiB(t *testing.T) (size int) {
	status, err := os.ReadFile("/proc/self/status")
	_, value, _ := strings.Cut(string(status), "RssFile:")
	if _, scanErr := fmt.Sscan(value, &size); scanErr != nil {
		t.Fatal(err, scanErr)
	}
	return size
}
