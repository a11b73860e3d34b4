package admin

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/apimachinery/pkg/util/validation"

	pb "github.com/toolquay/toolquay/api/proto/toolquay/v1"
	"github.com/toolquay/toolquay/internal/access"
	"github.com/toolquay/toolquay/internal/directory"
	"github.com/toolquay/toolquay/internal/rpc"
	"github.com/toolquay/toolquay/internal/store"
)

type tenants struct {
	pb.UnimplementedTenantServiceServer
	*Service
}

func (s tenants) CreateTenant(ctx context.Context, request *pb.CreateTenantRequest) (*pb.Tenant, error) {
	tenant := request.Tenant
	if err := directory.CheckTenantName(tenant.Name); err != nil {
		return nil, rpc.Invalid("name", "%v", err)
	}
	return change(ctx, s.Service, func(t tx) (*pb.Tenant, error) {
		_, err := t.CreateTenant(ctx, store.CreateTenantParams{Name: tenant.Name, Labels: store.Labels{}, CreatedAt: s.config.Now()})
		if err != nil {
			return nil, taken(err, "tenant", tenant.Name)
		}
		return t.saveTenant(ctx, tenant, "tenant.create")
	})
}

func (s tenants) ListTenants(ctx context.Context, request *pb.ListTenantsRequest) (*pb.ListTenantsResponse, error) {
	page, err := rpc.OpenPage[string](request)
	if err != nil {
		return nil, err
	}
	t := s.read(ctx)
	rows, err := t.ListTenants(ctx, store.ListTenantsParams{After: page.After, Search: strings.TrimSpace(request.Search), MaxRows: page.MaxRows()})
	if err != nil {
		return nil, err
	}
	listed, next := rpc.ClosePage(page, rows, func(row store.Tenant) string { return row.Name }, tenantMessage)
	return &pb.ListTenantsResponse{Tenants: listed, NextPageToken: next}, t.addDomains(ctx, listed...)
}

func (s tenants) GetTenant(ctx context.Context, request *pb.GetTenantRequest) (*pb.Tenant, error) {
	t := s.read(ctx)
	name, err := t.actor.Within(request.Name)
	if err != nil {
		return nil, err
	}
	row, err := t.tenant(ctx, name)
	if err != nil {
		return nil, err
	}
	tenant := tenantMessage(row)
	return tenant, t.addDomains(ctx, tenant)
}

func (s tenants) UpdateTenant(ctx context.Context, request *pb.UpdateTenantRequest) (*pb.Tenant, error) {
	return change(ctx, s.Service, func(t tx) (*pb.Tenant, error) {
		// Domains may be taken from providers. Locks are always taken in this order.
		if err := t.LockIdentityProviders(ctx); err != nil {
			return nil, err
		}
		row, err := t.LockTenant(ctx, request.Name)
		if err != nil {
			return nil, missing(err, "tenant", request.Name)
		}
		tenant := tenantMessage(row)
		if err := t.addDomains(ctx, tenant); err != nil {
			return nil, err
		}
		fields, err := rpc.Patch(tenant, request.Tenant, request.UpdateMask)
		if err != nil {
			return nil, err
		}
		return t.saveTenant(ctx, tenant, "tenant.update", fields...)
	})
}

func (s tenants) DeleteTenant(ctx context.Context, request *pb.DeleteTenantRequest) (*emptypb.Empty, error) {
	if request.Name == access.DefaultTenant {
		return nil, status.Error(codes.FailedPrecondition, "the tenant default always exists: disable it instead")
	}
	return change(ctx, s.Service, func(t tx) (*emptypb.Empty, error) {
		deleted, err := t.DeleteTenant(ctx, request.Name)
		if err != nil {
			return nil, err
		}
		if deleted == 0 {
			return nil, rpc.NotFound("tenant", request.Name)
		}
		return new(emptypb.Empty), t.record(ctx, request.Name, "tenant.delete", request.Name)
	})
}

func (t tx) tenant(ctx context.Context, name string) (store.Tenant, error) {
	row, err := t.GetTenant(ctx, name)
	return row, missing(err, "tenant", name)
}

func (t tx) saveTenant(ctx context.Context, tenant *pb.Tenant, action string, fields ...string) (*pb.Tenant, error) {
	labels := store.Labels{}
	for key, value := range tenant.Labels {
		if problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(problems) > 0 {
			return nil, rpc.Invalid("labels", "%q=%q: %s", key, value, problems[0])
		}
		labels[key] = value
	}
	domains, err := parseDomains(tenant.Domains)
	if err != nil {
		return nil, err
	}
	if err := t.ReleaseDomains(ctx, domains, tenant.Name); err != nil {
		return nil, err
	}
	if err := t.claimDomains(ctx, tenant.Name, domains); err != nil {
		return nil, err
	}
	row, err := t.UpdateTenant(ctx, store.UpdateTenantParams{Name: tenant.Name, Labels: labels, Disabled: tenant.Disabled})
	if err != nil {
		return nil, err
	}
	saved := tenantMessage(row)
	saved.Domains = domains
	return saved, t.record(ctx, row.Name, action, row.Name, fields...)
}

func (t tx) claimDomains(ctx context.Context, tenant string, domains []string) error {
	for _, domain := range domains {
		owner, err := t.ClaimDomain(ctx, domain, tenant)
		if err != nil {
			return err
		}
		if owner != tenant {
			return status.Errorf(codes.AlreadyExists, "the domain %s belongs to the tenant %s", domain, owner)
		}
	}
	return nil
}

func (t tx) addDomains(ctx context.Context, tenants ...*pb.Tenant) error {
	names := make([]string, len(tenants))
	for i, tenant := range tenants {
		names[i] = tenant.Name
	}
	rows, err := t.ListTenantDomains(ctx, names)
	for _, row := range rows {
		tenant := tenants[slices.Index(names, row.Tenant)]
		tenant.Domains = append(tenant.Domains, row.Domain)
	}
	return err
}

func parseDomains(texts []string) ([]string, error) {
	domains := make([]string, len(texts))
	for i, text := range texts {
		var err error
		if domains[i], err = directory.ParseDomain(text); err != nil {
			return nil, rpc.Invalid("domains", "%v", err)
		}
	}
	return distinct(domains), nil
}

// distinct returns a sorted copy without repeats. It is nil only if there is nothing in it.
func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func tenantMessage(row store.Tenant) *pb.Tenant {
	return &pb.Tenant{Name: row.Name, Labels: row.Labels, Disabled: row.Disabled, CreateTime: timestamppb.New(row.CreatedAt)}
}
