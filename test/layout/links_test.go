package layout_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^):]+)\)`) // a link to another site has a colon
	heading     = regexp.MustCompile(`(?m)^#+ (.+)`)
	punctuation = regexp.MustCompile(`[^-\w ]`)
)

func TestLinksBetweenPagesResolve(t *testing.T) {
	for _, page := range linesOf(t, "git", "ls-files", "*.md") {
		page = filepath.Join(checkout, page)
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !hasAnchor(target, anchor) {
				t.Errorf("%s links to %s, which is not there", page, match[1])
			}
		}
	}
}

// hasAnchor names headings as GitHub does.
func hasAnchor(page, anchor string) bool {
	text, _ := os.ReadFile(page)
	for _, match := range heading.FindAllStringSubmatch(strings.ToLower(string(text)), -1) {
		if strings.ReplaceAll(punctuation.ReplaceAllString(match[1], ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
