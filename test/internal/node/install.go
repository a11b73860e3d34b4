package node

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

const majorVersion = "24"

var findNode = sync.OnceValues(func() (string, error) {
	recentEnough := "process.exit(parseInt(process.versions.node) >= " + majorVersion + " ? 0 : 1)"
	if path, err := exec.LookPath("node"); err == nil && exec.Command(path, "-e", recentEnough).Run() == nil {
		return path, nil
	}
	prefix, err := once("node"+majorVersion, func(prefix string) error {
		if _, err := exec.LookPath("micromamba"); err != nil {
			return errors.New("these tests need Node " + majorVersion + " or newer on PATH, or micromamba to install it")
		}
		return run(exec.Command("micromamba", "create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", "nodejs="+majorVersion))
	})
	return filepath.Join(prefix, "bin", "node"), err
})

func installPackages(node string, packages []Package) (prefix string, err error) {
	var specs []string
	for _, p := range slices.Sorted(slices.Values(packages)) {
		specs = append(specs, string(p))
	}
	key := sha256.Sum256([]byte(strings.Join(specs, " ")))
	return once(fmt.Sprintf("npm-%x", key[:6]), func(prefix string) error {
		if err := os.MkdirAll(prefix, 0o755); err != nil || len(specs) == 0 {
			return err
		}
		cmd := exec.Command("npm", append([]string{"install", "--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund"}, specs...)...)
		cmd.Env = append(os.Environ(), pathWith(filepath.Dir(node)))
		return run(cmd)
	})
}

// once fills a folder of the cache unless that has been done. An install that was cut short is redone.
func once(name string, install func(prefix string) error) (prefix string, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	prefix = filepath.Join(cache, "toolquay-test", name)
	if err := os.MkdirAll(filepath.Dir(prefix), 0o755); err != nil {
		return "", err
	}
	lock, err := os.Create(prefix + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	done := filepath.Join(prefix, ".installed")
	if _, err := os.Stat(done); err == nil {
		return prefix, nil
	}
	if err := os.RemoveAll(prefix); err != nil {
		return "", err
	}
	if err := install(prefix); err != nil {
		return "", err
	}
	return prefix, os.WriteFile(done, nil, 0o644)
}

func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
