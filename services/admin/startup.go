package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"sigs.k8s.io/yaml"

	pb "github.com/toolquay/toolquay/api/proto/toolquay/v1"
	"github.com/toolquay/toolquay/internal/directory"
	"github.com/toolquay/toolquay/internal/rpc"
	"github.com/toolquay/toolquay/internal/store"
)

// atStart runs work as the settings, with the table of providers locked, so that replicas take turns.
func (s *Service) atStart(ctx context.Context, work func(tx) error) error {
	return s.config.DB.InTx(ctx, func(queries *store.Queries) error {
		if err := queries.LockIdentityProviders(ctx); err != nil {
			return err
		}
		return work(tx{Queries: queries, config: &s.config, actor: rpc.Actor{Name: "settings", PlatformAdmin: true}})
	})
}

// resealProviders moves every secret to the first master key, after which the others can be dropped.
func (s *Service) resealProviders(ctx context.Context) error {
	return s.atStart(ctx, func(t tx) error {
		rows, err := t.ListIdentityProviders(ctx, store.ListIdentityProvidersParams{MaxRows: math.MaxInt32})
		if err != nil {
			return err
		}
		for _, row := range rows {
			plain, err := directory.OpenProviderSecret(s.config.Keyring, row)
			if err != nil {
				// Refusing to start would also take away the API that can set it again.
				s.config.Telemetry.Log.WarnContext(ctx, "an identity provider needs its secret set again", "error", err)
				continue
			}
			if err := t.ResealIdentityProvider(ctx, directory.SealProviderSecret(s.config.Keyring, row.Name, plain), row.Name); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Service) applyProviders(ctx context.Context) error {
	idps, err := s.parseProviders()
	if err != nil {
		return err
	}
	names := make([]string, len(idps))
	for i, idp := range idps {
		if slices.Contains(names[:i], idp.Name) {
			return fmt.Errorf("%q is listed twice", idp.Name)
		}
		names[i] = idp.Name
	}
	return s.atStart(ctx, func(t tx) error {
		dropped, err := t.DeleteConfiguredProviders(ctx, names)
		if err != nil {
			return err
		}
		for _, row := range dropped {
			if err := t.record(ctx, orEmpty(row.Tenant), "idp.delete", row.Name, row.Issuer); err != nil {
				return err
			}
		}
		return t.applyAll(ctx, idps)
	})
}

func (t tx) applyAll(ctx context.Context, idps []*pb.IdentityProvider) error {
	before := make([]*pb.IdentityProvider, len(idps))
	for i, idp := range idps {
		row, err := t.GetIdentityProvider(ctx, idp.Name)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		before[i] = providerMessage(row)
	}
	// A domain may be moving from one listed provider to another.
	if err := t.SuspendConfiguredProviders(ctx); err != nil {
		return err
	}
	for i, idp := range idps {
		if err := t.apply(ctx, idp, before[i]); err != nil {
			return fmt.Errorf("%q: %s", idp.Name, status.Convert(err).Message())
		}
	}
	return nil
}

func (t tx) apply(ctx context.Context, idp, before *pb.IdentityProvider) error {
	if idp.Tenant != "" {
		if err := directory.CheckTenantName(idp.Tenant); err != nil {
			return err
		}
		if _, err := t.EnsureTenant(ctx, idp.Tenant); err != nil {
			return err
		}
	}
	row, err := t.saveProvider(ctx, idp, store.IdentityProvider{Configured: true})
	if err != nil || proto.Equal(before, providerMessage(row)) {
		return err
	}
	return t.record(ctx, idp.Tenant, "idp.apply", row.Name, row.Issuer)
}

func (s *Service) parseProviders() ([]*pb.IdentityProvider, error) {
	var entries []map[string]any
	if err := yaml.UnmarshalStrict(s.config.IdentityProviders, &entries); err != nil {
		return nil, fmt.Errorf("they must be a list of objects: %w", err)
	}
	idps := make([]*pb.IdentityProvider, len(entries))
	for i, entry := range entries {
		var err error
		if idps[i], err = parseProvider(entry); err == nil {
			err = s.Validate(idps[i])
		}
		if err != nil {
			return nil, fmt.Errorf("entry %d: %s", i+1, status.Convert(err).Message())
		}
	}
	return idps, nil
}

func parseProvider(entry map[string]any) (*pb.IdentityProvider, error) {
	const secretEnv = "clientSecretEnv"
	if variable, ok := entry[secretEnv].(string); ok {
		if os.Getenv(variable) == "" {
			return nil, fmt.Errorf("%s names the variable %q, which is not set", secretEnv, variable)
		}
		entry["clientSecret"] = os.Getenv(variable)
		delete(entry, secretEnv)
	}
	encoded, err := json.Marshal(entry)
	if err != nil {
		return nil, err
	}
	idp := new(pb.IdentityProvider)
	return idp, protojson.Unmarshal(encoded, idp)
}
