// Command screenshot takes the README's picture of the console, from the demo. It needs Chromium:
//
//	make build && go run ./hack/screenshot
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const (
	program = "bin/toolquay"
	picture = "docs/console.png"
	address = "localhost:8100"
)

func main() {
	if err := photograph(); err != nil {
		log.Fatal(err)
	}
}

func photograph() error {
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	defer stop()
	dataDir, err := os.MkdirTemp("", "toolquay-screenshot-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dataDir)

	up := exec.CommandContext(ctx, program, "up", "--demo", "-o", "json", "--data-dir", dataDir,
		"--listen", address, "--public-url", "http://"+address, "--metrics-listen", "127.0.0.1:0")
	up.Stderr, up.Cancel = os.Stderr, func() error { return up.Process.Signal(os.Interrupt) }
	output, err := up.StdoutPipe()
	if err != nil {
		return err
	}
	if err := up.Start(); err != nil {
		return fmt.Errorf("run make build first: %w", err)
	}
	defer func() {
		stop()
		_ = up.Wait() // reports only that it was stopped
	}()
	var welcome struct {
		URL  string
		Demo struct {
			Users    []string
			Password string
		}
	}
	if err := json.NewDecoder(output).Decode(&welcome); err != nil {
		return fmt.Errorf("the demo did not start: %w", err)
	}

	png, err := capture(ctx, welcome.URL+"/console/servers/default/orders", welcome.Demo.Users[0], welcome.Demo.Password)
	if err != nil {
		return err
	}
	return os.WriteFile(picture, png, 0o644)
}

func capture(ctx context.Context, page, email, password string) ([]byte, error) {
	ctx, quit := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Flag("disable-lcd-text", true), chromedp.Flag("font-render-hinting", "none"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost"))...)
	defer quit()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	_, err := chromedp.RunResponse(ctx, chromedp.EmulateViewport(1440, 800), chromedp.Navigate(page))
	if err == nil {
		_, err = chromedp.RunResponse(ctx, chromedp.SendKeys(chromedp.CSS("input[name=email]"), email+kb.Tab+password+kb.Enter))
	}
	if err == nil {
		err = chromedp.Do(ctx, chromedp.Click(chromedp.CSS(".folds summary")))
	}
	if err != nil {
		return nil, err
	}
	return chromedp.Run(ctx, chromedp.CaptureScreenshot())
}
