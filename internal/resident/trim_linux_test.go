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

func mappedKiB(t *testing.T) (total int) {
	status, err := os.ReadFile("/proc/self/status")
	for _, field := range []string{"RssFile:", "RssShmem:"} { // a file on tmpfs counts as the second
		var size int
		_, value, _ := strings.Cut(string(status), field)
		if _, scanErr := fmt.Sscan(value, &size); scanErr != nil {
			t.Fatal(err, scanErr)
		}
		total += size
	}
	return total
}
