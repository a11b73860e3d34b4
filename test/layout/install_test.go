package layout_test

import (
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/zip"
)

const checkout = "../.."

// `go install` builds from a zip of what git holds, less vendor folders, nested modules and links.
func TestGoInstallGetsAllThatTheProgramsEmbed(t *testing.T) {
	var files []zip.File
	for _, name := range linesOf(t, "git", "-c", "core.quotePath=false", "ls-files", "--cached", "--others", "--exclude-standard") {
		if _, err := gitFile(name).Lstat(); err == nil {
			files = append(files, gitFile(name))
		}
	}
	checked, err := zip.CheckFiles(files)
	if err != nil {
		t.Fatal(err)
	}
	const format = `{{if and .Module .Module.Main}}{{range .EmbedFiles}}{{$.ImportPath}}/{{.}}{{"\n"}}{{end}}{{end}}`
	embedded := linesOf(t, "go", "list", "-deps", "-f", format, "./cmd/...")
	if len(embedded) == 0 {
		t.Fatal("found nothing embedded")
	}
	for _, file := range embedded {
		if !slices.Contains(checked.Valid, strings.TrimPrefix(file, module)) {
			t.Errorf("%s is embedded, but would be missing from the module", file)
		}
	}
}

func TestGoInstallAcceptsGoMod(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(checkout, "go.mod"))
	if err != nil {
		t.Fatal(err)
	}
	if parsed, err := modfile.Parse("go.mod", text, nil); err != nil || len(parsed.Replace)+len(parsed.Exclude) > 0 {
		t.Errorf("go.mod must parse, and have no replace or exclude lines (%v)", err)
	}
}

type gitFile string

func (f gitFile) Path() string                 { return string(f) }
func (f gitFile) Lstat() (fs.FileInfo, error)  { return os.Lstat(filepath.Join(checkout, f.Path())) }
func (f gitFile) Open() (io.ReadCloser, error) { return os.Open(filepath.Join(checkout, f.Path())) }

func linesOf(t *testing.T, program string, args ...string) []string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = checkout, t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", program, err)
	}
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' })
}
