package browser

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/chromedp/chromedp"

	"github.com/toolquay/toolquay/test/internal/node"
)

// ConsoleErrors starts to watch the browser's console. The function that it returns gives the errors
// since then, among them failed requests and what the content security policy blocked.
func (b *Browser) ConsoleErrors() func() []string {
	const end = "the end of the watch"
	messages := chromedp.Console(b.ctx)
	return func() (errors []string) {
		b.t.Helper()
		evaluate[bool](b, `console.info("`+end+`"), true`)
		for message, err := range messages {
			switch {
			case err != nil:
				b.t.Fatal(err)
			case message.Text == end:
				return errors
			case message.Type == chromedp.ConsoleError || message.IsException():
				errors = append(errors, message.URL+": "+message.Text)
			}
		}
		return errors
	}
}

const runAxe = `axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) => violations
	.filter(rule => ["serious", "critical"].includes(rule.impact))
	.flatMap(rule => rule.nodes.map(node => rule.id + " at " + node.target + ": " + node.failureSummary)))`

// Axe returns a function that fails the test for each serious finding of axe-core on the page, on a
// dark phone or a light desktop.
func (b *Browser) Axe() func() {
	b.t.Helper()
	script, err := os.ReadFile(filepath.Join(node.New(b.t, node.Axe).Modules, "axe-core", "axe.min.js"))
	if err != nil {
		b.t.Fatal(err)
	}
	return func() {
		b.t.Helper()
		evaluate[bool](b, string(script)+"\n;true")
		for _, look := range []chromedp.Action[chromedp.Void]{
			chromedp.Steps(chromedp.EmulateViewport(320, 640), prefer("dark")), chromedp.Steps(chromedp.EmulateViewport(1280, 800), prefer("light")),
		} {
			b.Do(look)
			if findings := Run(b, chromedp.Evaluate[[]string](runAxe, chromedp.EvalAwaitPromise)); len(findings) > 0 {
				b.t.Errorf("axe-core finds on %s:\n%s", b.URL(), strings.Join(findings, "\n"))
			}
		}
	}
}
