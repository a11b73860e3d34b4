// Package sso signs people in at OpenID Connect providers, and decides which tenant they belong to.
package sso

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/maypok86/otter/v2"
	"golang.org/x/oauth2"

	"github.com/toolquay/toolquay/internal/directory"
	"github.com/toolquay/toolquay/internal/safefetch"
	"github.com/toolquay/toolquay/internal/seal"
	"github.com/toolquay/toolquay/internal/store"
)

const (
	discoveryLifetime = 5 * time.Minute
	maxCachedIssuers  = 1000
)

// Refusal is a reason, fit to be shown, why someone cannot be signed in.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refusal(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// Trip is one browser's way to a provider and back. Its nonce and PKCE verifier derive from the
// browser's secret id, so nothing secret has to be stored.
type Trip struct {
	Browser, State string
}

func (t Trip) derive(purpose string) string {
	sum := sha256.Sum256([]byte(purpose + "\x00" + t.Browser + "\x00" + t.State))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// Providers talks to identity providers.
type Providers struct {
	callbackURL     string
	keyring         *seal.Keyring
	inside, outside *http.Client
	now             func() time.Time
	issuers         *otter.Cache[issuerKey, issuer]
}

type issuerKey struct {
	url    string
	client *http.Client
}

// issuer is a provider's discovery document, and its keys.
type issuer struct {
	*oidc.Provider
	scopes  []string
	expires time.Time
}

// New returns providers that send browsers back to callbackURL. Those that the platform's
// administrator has not vetted are reached through outside.
func New(callbackURL string, keyring *seal.Keyring, outside *http.Client, now func() time.Time) *Providers {
	return &Providers{
		callbackURL: callbackURL,
		keyring:     keyring,
		inside:      safefetch.Bounded(http.DefaultTransport),
		outside:     outside,
		now:         now,
		issuers:     otter.Must(&otter.Options[issuerKey, issuer]{MaximumSize: maxCachedIssuers}),
	}
}

// SignInURL returns where to send the browser of someone who gave an email.
func (p *Providers) SignInURL(ctx context.Context, provider store.IdentityProvider, trip Trip, email string) (string, error) {
	_, config, err := p.discover(ctx, provider)
	if err != nil {
		return "", err
	}
	return config.AuthCodeURL(trip.State, oidc.Nonce(trip.derive("nonce")),
		oauth2.S256ChallengeOption(trip.derive("verifier")), oauth2.SetAuthURLParam("login_hint", email)), nil
}

// Identify redeems the response with which the browser came back.
func (p *Providers) Identify(ctx context.Context, provider store.IdentityProvider, trip Trip, response url.Values) (Identity, error) {
	if response.Has("iss") && response.Get("iss") != provider.Issuer {
		return Identity{}, Refusal("the answer came from another identity provider than the one that was asked")
	}
	switch code := response.Get("error"); code {
	case "":
	case "server_error", "temporarily_unavailable":
		return Identity{}, fmt.Errorf("it answered %s", code)
	default:
		return Identity{}, refusal("the identity provider answered %.64q", code)
	}
	issuer, config, err := p.discover(ctx, provider)
	if err != nil {
		return Identity{}, err
	}
	ctx = oidc.ClientContext(ctx, p.clientFor(provider))
	tokens, err := config.Exchange(ctx, response.Get("code"), oauth2.VerifierOption(trip.derive("verifier")))
	if err != nil {
		return Identity{}, fmt.Errorf("redeem the code: %w", withoutBody(err))
	}
	raw, _ := tokens.Extra("id_token").(string)
	idToken, err := issuer.Verifier(&oidc.Config{ClientID: provider.ClientID, Now: p.now}).Verify(ctx, raw)
	if err != nil {
		return Identity{}, fmt.Errorf("verify the ID token: %w", err)
	}
	if idToken.Nonce != trip.derive("nonce") {
		return Identity{}, Refusal("the identity provider's answer belongs to another sign-in")
	}
	var said claims
	if err := idToken.Claims(&said); err != nil {
		return Identity{}, fmt.Errorf("read the ID token: %w", err)
	}
	// Many providers keep all but the subject out of the ID token.
	if said.lacksAny("email", provider.TenantClaim, provider.GroupsClaim) && issuer.UserInfoEndpoint() != "" {
		if err := said.addUserInfo(ctx, issuer.Provider, tokens, idToken.Subject); err != nil {
			return Identity{}, err
		}
	}
	return said.identity(provider, idToken.Subject)
}

func (p *Providers) discover(ctx context.Context, provider store.IdentityProvider) (issuer, *oauth2.Config, error) {
	key := issuerKey{url: provider.Issuer, client: p.clientFor(provider)}
	found, _ := p.issuers.GetIfPresent(key)
	if !p.now().Before(found.expires) {
		discovered, err := oidc.NewProvider(oidc.ClientContext(ctx, key.client), key.url)
		if mismatch, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok {
			return issuer{}, nil, refusal("the issuer of the identity provider %s must be written exactly as the provider does: %.200q", provider.Name, mismatch.Discovered)
		}
		if err != nil {
			return issuer{}, nil, fmt.Errorf("read the discovery document: %w", err)
		}
		var document struct {
			Scopes []string `json:"scopes_supported"`
		}
		if err := discovered.Claims(&document); err != nil {
			return issuer{}, nil, fmt.Errorf("read the discovery document: %w", err)
		}
		found = issuer{Provider: discovered, scopes: document.Scopes, expires: p.now().Add(discoveryLifetime)}
		p.issuers.Set(key, found)
	}
	clientSecret, err := directory.OpenProviderSecret(p.keyring, provider)
	return found, &oauth2.Config{
		ClientID:     provider.ClientID,
		ClientSecret: clientSecret,
		Endpoint:     found.Endpoint(),
		RedirectURL:  p.callbackURL,
		Scopes:       found.scopesFor(provider),
	}, err
}

func (p *Providers) clientFor(provider store.IdentityProvider) *http.Client {
	if provider.Vetted {
		return p.inside
	}
	return p.outside
}

// scopesFor also asks for a mapped claim by name, where the issuer offers it as a scope.
func (i issuer) scopesFor(provider store.IdentityProvider) []string {
	scopes := []string{oidc.ScopeOpenID, "email", "profile"}
	for _, claim := range []string{provider.TenantClaim, provider.GroupsClaim} {
		if slices.Contains(i.scopes, claim) && !slices.Contains(scopes, claim) {
			scopes = append(scopes, claim)
		}
	}
	return scopes
}

// withoutBody keeps a token endpoint's reply, which may repeat the request's secrets, out of the log.
func withoutBody(err error) error {
	if reply, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the token endpoint answered HTTP %d, %.64q", reply.Response.StatusCode, reply.ErrorCode)
	}
	return err
}
