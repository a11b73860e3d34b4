package importer_test

import (
	"strings"
	"testing"

	"github.com/toolquay/toolquay/internal/importer"
)

func TestLongNamesAreCutAndStayApart(t *testing.T) {
	name := strings.Repeat("n", 50)
	manifests := string(must(importer.YAML(imported(`{"servers": {"` + name + `a": {"command": "npx"}, "` + name + `b": {"command": "npx"}}}`))))
	if !strings.Contains(manifests, "name: "+name+"\n") || !strings.Contains(manifests, "name: "+name+"-2\n") {
		t.Errorf("got\n%s", manifests)
	}
}
