package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolquay/toolquay/internal/seal"
)

// setFromEnvironment gives each flag that the command line left out the value of TOOLQUAY_<FLAG>.
func setFromEnvironment(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "TOOLQUAY_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(name)
		_, builtIn := flag.Annotations[cobra.FlagSetByCobraAnnotation] // --help and --version
		if value == "" || flag.Changed || builtIn {
			return
		}
		if err := flags.Set(flag.Name, value); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	})
	return errors.Join(errs...)
}

// aboveZero refuses a duration, count or size that a service would take for its default, or worse.
func aboveZero(flags *pflag.FlagSet, names ...string) error {
	for _, name := range names {
		flag := flags.Lookup(name)
		if flag == nil {
			continue
		}
		if value := flag.Value.String(); value == "0" || value == "0s" || strings.HasPrefix(value, "-") {
			return fmt.Errorf("--%s must be above zero, not %s", name, value)
		}
	}
	return nil
}

// Secrets are never flags, which anyone on the machine can read.
const (
	envDatabaseURL  = "TOOLQUAY_DATABASE_URL"
	envMasterKey    = "TOOLQUAY_MASTER_KEY"
	envAdminToken   = "TOOLQUAY_ADMIN_TOKEN"
	envDemoPassword = "TOOLQUAY_DEMO_PASSWORD"
)

func requireEnv(name string) (string, error) {
	value := strings.TrimSpace(os.Getenv(name))
	if value == "" {
		return "", fmt.Errorf("%s is not set", name)
	}
	return value, nil
}

func masterKeys() (*seal.Keyring, error) {
	list, err := requireEnv(envMasterKey)
	if err != nil {
		return nil, err
	}
	return seal.ParseKeyring(list)
}
