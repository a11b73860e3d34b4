package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// buildVersion is the tag or commit that the go command stamped into the program.
func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func versionCommand() *cobra.Command {
	output := outputFormat("text")
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			version, platform := buildVersion(), runtime.GOOS+"/"+runtime.GOARCH
			return output.print(cmd.OutOrStdout(),
				map[string]string{"version": version, "go": runtime.Version(), "platform": platform},
				fmt.Sprintf("toolquay %s %s %s", version, runtime.Version(), platform))
		},
	}
	output.register(cmd.Flags())
	return cmd
}
