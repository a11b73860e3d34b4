package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/toolquay/toolquay/internal/surface"
)

// describeCommand feeds the reference page and the compatibility check. It is not for users.
func describeCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "__describe",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(surface.Commands(cmd.Root()))
		},
	}
}
