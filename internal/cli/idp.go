package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	pb "github.com/toolquay/toolquay/api/proto/toolquay/v1"
)

var idpTable = table[*pb.IdentityProvider]{
	columns: []string{"NAME", "TENANT", "ISSUER", "CLIENT ID", "DOMAINS", "TENANT CLAIM", "GROUPS CLAIM", "FROM"},
	row: func(p *pb.IdentityProvider) []string {
		return []string{
			p.Name, cmp.Or(p.Tenant, "(platform)"), p.Issuer, p.ClientId, joined(p.Domains),
			p.Claims.GetTenant() + either(p.CreateTenants, " (creates)", ""), p.Claims.GetGroups(), either(p.Configured, "settings", "api"),
		}
	},
	empty: "No identity providers. Add one with `toolquay idp create NAME`.",
}

func idpCommand() *cobra.Command {
	return branch(&cobra.Command{Use: "idp", Aliases: []string{"idps"}, Short: "Manage single sign-on"},
		createIDP(), listIDPs(), getIDP(), updateIDP(), deleteIDP())
}

func idpFields(idp *pb.IdentityProvider) fields {
	idp.Claims = new(pb.IdentityProvider_Claims)
	f := newFields()
	f.StringVar(&idp.Issuer, "issuer", "", "its OpenID Connect issuer URL")
	f.StringVar(&idp.ClientId, "client-id", "", "toolquay's client id there")
	f.StringSliceVar(&idp.Domains, "domains", nil, "all email domains whose people are sent to it")
	f.StringVar(&idp.Claims.Tenant, "claims-tenant", "", "the claim that names a user's tenant")
	f.StringVar(&idp.Claims.Groups, "claims-groups", "", "the claim that lists a user's groups")
	f.BoolVar(&idp.CreateTenants, "create-tenants", false, "create the tenant that the claim names, if need be")
	return f
}

func createIDP() *cobra.Command {
	idp := new(pb.IdentityProvider)
	cmd := idpFields(idp).addTo(&cobra.Command{
		Use: "create NAME", Short: "Add an OpenID Connect provider",
		Long:    "Add an OpenID Connect provider. Register <public URL>/login/callback with it as the redirect URI.",
		Example: "  toolquay idp create acme-sso --tenant acme --issuer https://login.acme.example --client-id toolquay --domains acme.example",
	})
	cmd.Flags().StringVarP(&idp.Tenant, "tenant", "t", "", "the one tenant that it signs people in to (default: your own, or for the platform's administrator, none)")
	secret := addSecret(cmd, "client-secret")
	return leaf(cmd, func(r *run, args []string) error {
		plain, err := secret.read(r)
		if err != nil {
			return err
		}
		idp.Name, idp.ClientSecret = args[0], &plain
		created, err := pb.NewIdentityProviderServiceClient(r).CreateIdentityProvider(r.ctx, &pb.CreateIdentityProviderRequest{Idp: idp})
		return show(r, idpTable, created, err)
	})
}

func listIDPs() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List identity providers", Example: "  toolquay idp list"}
	request, pages := new(pb.ListIdentityProvidersRequest), addPaging(cmd, 0)
	cmd.Flags().StringVarP(&request.Tenant, "tenant", "t", "", "only this tenant's")
	return leaf(cmd, func(r *run, _ []string) error {
		return list(r, pages, idpTable, request, pb.NewIdentityProviderServiceClient(r).ListIdentityProviders, (*pb.ListIdentityProvidersResponse).GetIdps)
	})
}

func getIDP() *cobra.Command {
	return leaf(&cobra.Command{Use: "get NAME", Short: "Show an identity provider", Example: "  toolquay idp get acme-sso"},
		func(r *run, args []string) error {
			idp, err := pb.NewIdentityProviderServiceClient(r).GetIdentityProvider(r.ctx, &pb.GetIdentityProviderRequest{Name: args[0]})
			return show(r, idpTable, idp, err)
		})
}

func updateIDP() *cobra.Command {
	idp := new(pb.IdentityProvider)
	f := idpFields(idp)
	cmd := f.addTo(&cobra.Command{
		Use: "update NAME", Aliases: []string{"patch"}, Short: "Change an identity provider",
		Example: "  toolquay idp update acme-sso --claims-groups groups\n  toolquay idp update acme-sso --client-secret-file secret.txt",
	})
	secret := addSecret(cmd, "client-secret")
	return leaf(cmd, func(r *run, args []string) error {
		var also []string
		if secret.given() || idp.Issuer != "" {
			plain, err := secret.require(r)
			if err != nil {
				return err
			}
			idp.ClientSecret, also = &plain, []string{"client_secret"}
		}
		mask, err := f.mask(r.cmd, also...)
		if err != nil {
			return err
		}
		updated, err := pb.NewIdentityProviderServiceClient(r).UpdateIdentityProvider(r.ctx, &pb.UpdateIdentityProviderRequest{Name: args[0], Idp: idp, UpdateMask: mask})
		return show(r, idpTable, updated, err)
	})
}

func deleteIDP() *cobra.Command {
	return leaf(&cobra.Command{Use: "delete NAME", Short: "Delete an identity provider", Example: "  toolquay idp delete acme-sso"},
		func(r *run, args []string) error {
			_, err := pb.NewIdentityProviderServiceClient(r).DeleteIdentityProvider(r.ctx, &pb.DeleteIdentityProviderRequest{Name: args[0]})
			return r.done(err, "Deleted the identity provider %s.", args[0])
		})
}
