package cli

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	pb "github.com/toolquay/toolquay/api/proto/toolquay/v1"
	"github.com/toolquay/toolquay/internal/printable"
)

const completionTimeout = 3 * time.Second

// completeServer completes a first argument that names a server.
func completeServer(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return complete(cmd, typed, func(r *run, offer func(name, description string)) error {
		all, err := fetchPages(r.ctx, paging{}, &pb.ListServersRequest{Search: typed}, pb.NewRegistryServiceClient(r).ListServers, (*pb.ListServersResponse).GetServers)
		for _, server := range all.Servers {
			bare := server.Namespace == "default" && !strings.Contains(typed, "/")
			offer(either(bare, server.Name, refOf(server).String()), server.Title)
		}
		return err
	})
}

// completeTool completes a server, and then one of its tools.
func completeTool(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) != 1 {
		return completeServer(cmd, args, typed)
	}
	return complete(cmd, typed, func(r *run, offer func(name, description string)) error {
		server, err := r.server(args[0])
		for _, tool := range server.GetTools() {
			offer(tool.Name, tool.Summary)
		}
		return err
	})
}

// plainName is what can be handed to a shell. Completion scripts evaluate what they are given.
var plainName = regexp.MustCompile(`^[\w./-]+$`)

func complete(cmd *cobra.Command, typed string, find func(*run, func(name, description string)) error) ([]cobra.Completion, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	cmd.SetContext(ctx)
	var choices []cobra.Completion
	r, err := connect(cmd)
	if err == nil {
		err = find(r, func(name, description string) {
			if strings.HasPrefix(name, typed) && plainName.MatchString(name) {
				choices = append(choices, cobra.CompletionWithDesc(name, printable.Line(description, maxCellLength)))
			}
		})
	}
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}
