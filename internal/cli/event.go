package cli

import (
	"github.com/spf13/cobra"

	pb "github.com/toolquay/toolquay/api/proto/toolquay/v1"
)

var eventTable = table[*pb.Event]{
	columns: []string{"TIME", "TENANT", "ACTOR", "ADDRESS", "ACTION", "TARGET", "DETAIL"},
	row: func(e *pb.Event) []string {
		return []string{when(e.Time), e.Tenant, e.Actor, e.Address, e.Action, e.Target, e.Detail}
	},
	empty: "No events match.",
}

func eventsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "events", Short: "List who changed what, and who signed in",
		Example: "  toolquay events --tenant acme\n  toolquay events --action signin.refused",
	}
	request, pages := new(pb.ListEventsRequest), addPaging(cmd, 50)
	cmd.Flags().StringVarP(&request.Tenant, "tenant", "t", "", "only this tenant's")
	cmd.Flags().StringVar(&request.Actor, "actor", "", "only what this email, or admin-token, did")
	cmd.Flags().StringVar(&request.Action, "action", "", "only actions that start with this, such as signin or user.delete")
	return leaf(cmd, func(r *run, _ []string) error {
		return list(r, pages, eventTable, request, pb.NewEventServiceClient(r).ListEvents, (*pb.ListEventsResponse).GetEvents)
	})
}
