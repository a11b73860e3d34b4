package authserver_test

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/oauth2"

	"github.com/toolquay/toolquay/authserver"
	"github.com/toolquay/toolquay/internal/directory"
	"github.com/toolquay/toolquay/internal/page/pagetest"
	"github.com/toolquay/toolquay/internal/site"
	"github.com/toolquay/toolquay/internal/store"
)

type said = map[string]any

// identityProvider signs anyone in at once, as the address that they gave, with the claims that it was last told.
type identityProvider struct {
	*httptest.Server
	in                *installation
	idToken, userInfo atomic.Pointer[said]
	requests          atomic.Int64
}

func (in *installation) addProvider(row store.PutIdentityProviderParams) *identityProvider {
	mux, key := http.NewServeMux(), newClientKey("one")
	p := &identityProvider{in: in}
	p.idToken.Store(&said{})
	p.userInfo.Store(&said{"sub": "subject"})
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		mux.ServeHTTP(w, r)
	}))
	in.t.Cleanup(p.Close)

	mux.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(said{
			"issuer": p.URL, "authorization_endpoint": p.URL + "/auth", "token_endpoint": p.URL + "/token",
			"userinfo_endpoint": p.URL + "/me", "jwks_uri": p.URL + "/keys", "id_token_signing_alg_values_supported": []string{"ES256"},
		})
	})
	mux.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, key.set()) })
	mux.HandleFunc("/me", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(p.userInfo.Load()) })
	mux.HandleFunc("/auth", func(w http.ResponseWriter, r *http.Request) {
		response := url.Values{"code": {r.URL.RawQuery}, "state": {r.FormValue("state")}}
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, `<form action="`+r.FormValue("redirect_uri")+"?"+response.Encode()+`"></form>`)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		request := must(url.ParseQuery(r.FormValue("code")))
		if _, secret, _ := r.BasicAuth(); secret != "upstream" || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != request.Get("code_challenge") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		sound := said{
			"iss": p.URL, "aud": "toolquay", "sub": "subject", "exp": in.config.Now().Unix() + 60,
			"nonce": request.Get("nonce"), "email": request.Get("login_hint"),
		}
		maps.Copy(sound, *p.idToken.Load())
		maps.DeleteFunc(sound, func(_ string, value any) bool { return value == nil })
		_ = json.NewEncoder(w).Encode(said{"access_token": "x", "token_type": "Bearer", "id_token": key.sign(sound)})
	})

	row.Issuer, row.ClientID = p.URL, "toolquay"
	row.SealedClientSecret = directory.SealProviderSecret(in.config.Keyring, row.Name, "upstream")
	must(in.config.DB.PutIdentityProvider(in.t.Context(), row))
	return p
}

// signIn goes to the provider and back in a new browser.
func (p *identityProvider) signIn(address, email string, idToken said) *pagetest.Page {
	p.in.t.Helper()
	p.idToken.Store(&idToken)
	browser := p.in.browser()
	atProvider := browser.Get(address).SignIn(email, "")
	if atProvider.URL.Host != p.Listener.Addr().String() {
		p.in.t.Fatalf("%s was not sent to the provider: HTTP %d %s", email, atProvider.Status, atProvider.Text)
	}
	return browser.Get(atProvider.Action)
}

const (
	loginURL       = issuer + "/login?next=/login"
	federatedUsers = `SELECT string_agg(concat_ws(' ', tenant, email, groups), ', ' ORDER BY tenant, email) FROM users WHERE issuer <> ''`
)

func acmeProvider() store.PutIdentityProviderParams {
	return store.PutIdentityProviderParams{Name: "acme-sso", Tenant: new("acme"), Domains: []string{"acme.example"}}
}

func TestSingleSignOnMapsGroups(t *testing.T) {
	in := newInstallation(t, allowLoopback)
	row := acmeProvider()
	row.GroupsClaim = "realm.roles"
	provider, client := in.addProvider(row), in.publicApp()
	address := client.authorizeURL("resource", ordersURL)

	consent := provider.signIn(address, " Agent@ACME.example", said{"realm": said{"roles": []any{"support", "eu", "support"}}})
	tokens := client.redeem(codeOf(t, consent.Approve().Redirect()))
	wantEqual(t, "scope", tokens.get("scope"), "read:orders write:refunds")
	wantEqual(t, "users", in.scalar(federatedUsers), "acme agent@acme.example {eu,support}")

	provider.signIn(address, "renamed@acme.example", nil)
	wantEqual(t, "users", in.scalar(federatedUsers), "acme renamed@acme.example {}")
	wantEqual(t, "scope", client.refresh(tokens).get("scope"), "read:orders")

	provider.userInfo.Store(&said{"sub": "subject", "email": "info@acme.example", "realm": said{"roles": "eu"}})
	provider.signIn(address, "agent@acme.example", said{"email": nil})
	wantEqual(t, "users", in.scalar(federatedUsers), "acme info@acme.example {eu}")

	in.exec(`UPDATE users SET disabled = true`)
	wantPage(t, provider.signIn(address, "agent@acme.example", nil), http.StatusForbidden, "disabled")
}

func TestProviderStaysInItsTenant(t *testing.T) {
	in := newInstallation(t, allowLoopback)
	row := acmeProvider()
	row.TenantClaim, row.CreateTenants = "org", true
	provider := in.addProvider(row)
	wantPage(t, provider.signIn(loginURL, staffer, said{"org": "globex"}), http.StatusForbidden, "another tenant")
	wantPage(t, provider.signIn(loginURL, staffer, said{"org": "initech"}), http.StatusForbidden, "another tenant")
	wantPage(t, provider.signIn(loginURL, staffer, said{"org": "acme", "email": outsider}), http.StatusForbidden, "not in a domain")
	wantEqual(t, "users", in.scalar(federatedUsers), "null")

	wantPage(t, provider.signIn(loginURL, supporter, said{"org": "acme"}), http.StatusOK, "signed in as "+supporter)
	wantEqual(t, "who signed in", in.scalar(`SELECT concat_ws(' ', issuer, groups) FROM users JOIN browser_sessions ON user_id = id`), provider.URL+" {}")
	in.signedIn(supporter)

	wantPage(t, provider.signIn(loginURL, staffer, nil), http.StatusOK, "signed in as "+staffer)
	wantEqual(t, "users", in.scalar(federatedUsers), "acme "+staffer+" {}")
}

func TestPlatformProviderFindsOrCreatesTenants(t *testing.T) {
	in := newInstallation(t)
	provider := in.addProvider(store.PutIdentityProviderParams{Name: "saas", Vetted: true})
	in.exec(`INSERT INTO tenant_domains VALUES ('globex.example', 'globex')`)
	provider.signIn(loginURL, "a@globex.example", nil)
	provider.signIn(loginURL, "b@unowned.example", nil)

	in.exec(`UPDATE identity_providers SET tenant_claim = 'https://saas.example/org'`)
	signIn := func(org any) *pagetest.Page {
		return provider.signIn(loginURL, "c@initech.example", said{"https://saas.example/org": org})
	}
	wantPage(t, signIn("initech"), http.StatusForbidden, "no tenant initech")
	in.exec(`UPDATE identity_providers SET create_tenants = true`)
	wantPage(t, signIn(nil), http.StatusForbidden, "exactly one tenant")
	wantPage(t, signIn([]string{"acme", "globex"}), http.StatusForbidden, "exactly one tenant")
	wantPage(t, signIn("Not a name"), http.StatusForbidden, "not a tenant's name")
	for _, org := range []any{"Initech", "initech", 4711} {
		wantPage(t, signIn(org), http.StatusOK, "signed in as")
	}
	wantEqual(t, "users", in.scalar(federatedUsers),
		"4711 c@initech.example {}, default b@unowned.example {}, globex a@globex.example {}, initech c@initech.example {}")
	wantEqual(t, "recorded tenants", in.scalar(`SELECT count(*) FROM events WHERE action = 'tenant.create'`), "2")
}

func TestUnsoundAnswersSignNobodyIn(t *testing.T) {
	in := newInstallation(t, allowLoopback)
	row := acmeProvider()
	row.GroupsClaim = "groups"
	provider := in.addProvider(row)
	manyGroups := make([]string, 257)
	for i := range manyGroups {
		manyGroups[i] = strconv.Itoa(i)
	}
	for name, idToken := range map[string]said{
		"another nonce":        {"nonce": "other"},
		"another audience":     {"aud": "other"},
		"another issuer":       {"iss": "https://elsewhere.example"},
		"another's user info":  {"sub": "other"},
		"an expired token":     {"exp": 1},
		"an unverified email":  {"email_verified": false},
		"no email":             {"email": nil},
		"too many groups":      {"groups": manyGroups},
		"a link to the groups": {"_claim_names": said{"groups": "src1"}, "_claim_sources": said{"src1": said{"endpoint": provider.URL}}},
	} {
		wantEqual(t, "refused with "+name, provider.signIn(loginURL, staffer, idToken).Status >= http.StatusBadRequest, true)
	}

	provider.idToken.Store(&said{})
	browser := in.browser()
	leave := func() string { return browser.Get(loginURL).SignIn(staffer, "").Action }
	wantPage(t, in.browser().Get(leave()), http.StatusBadRequest, "another browser")
	wantPage(t, browser.Get(leave()+"&iss=https://elsewhere.example"), http.StatusForbidden, "another identity provider")
	wantPage(t, browser.Get(leave()+"&error=access_denied"), http.StatusForbidden, "access_denied")
	wantPage(t, browser.Get(leave()+"&error=temporarily_unavailable"), http.StatusServiceUnavailable, "Try again")
	wantEqual(t, "sign-ins", in.scalar(`SELECT count(*) FROM browser_sessions`), "0")

	back := leave()
	wantPage(t, browser.Get(back), http.StatusOK, "signed in as")
	wantPage(t, browser.Get(back), http.StatusBadRequest, "finished already")

	back = leave()
	provider.Close()
	wantPage(t, browser.Get(back), http.StatusServiceUnavailable, "acme-sso cannot be reached")
}

func TestMisspeltIssuerIsNamed(t *testing.T) {
	in := newInstallation(t, allowLoopback)
	provider := in.addProvider(acmeProvider())
	in.exec(`UPDATE identity_providers SET issuer = issuer || '/'`)
	wantPage(t, in.browser().Get(loginURL).SignIn(staffer, ""), http.StatusForbidden, "exactly as the provider does: "+strconv.Quote(provider.URL))
}

func TestOnlyAVettedProviderMayBeInternal(t *testing.T) {
	in := newInstallation(t)
	provider := in.addProvider(acmeProvider())
	wantPage(t, in.browser().Get(loginURL).SignIn(staffer, ""), http.StatusServiceUnavailable, "cannot be reached")
	wantEqual(t, "requests", provider.requests.Load(), 0)

	in.exec(`UPDATE identity_providers SET vetted = true`)
	wantPage(t, provider.signIn(loginURL, staffer, nil), http.StatusOK, "signed in as")
}

func TestSingleSignOnFinishesUnderTheLoopbackNameThatItBeganWith(t *testing.T) {
	web := httptest.NewUnstartedServer(nil)
	defer web.Close()
	public := "http://" + strings.Replace(web.Listener.Addr().String(), "127.0.0.1", "localhost", 1)
	in := newInstallation(t, allowLoopback, func(config *authserver.Config) { config.Site = must(site.New(public, "")) })
	web.Config.Handler = in.replicas[0]
	web.Start()
	provider := in.addProvider(acmeProvider())
	for _, origin := range []string{public, web.URL} {
		wantPage(t, provider.signIn(origin+"/login?next=/login", staffer, nil), http.StatusOK, "signed in as")
	}
	for _, host := range []string{"elsewhere.example", "127.0.0.1:1", "user@" + web.Listener.Addr().String()} {
		state := "x-" + base64.RawURLEncoding.EncodeToString([]byte(host))
		wantPage(t, in.browser().Get(public+"/login/callback?state="+state), http.StatusBadRequest, "expired")
	}
}
