package authserver_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestRegistrationKeepsWhatIsSupported(t *testing.T) {
	in := newInstallation(t)
	got := in.register(`{"redirect_uris": ["` + callback + `"], "scope": "mcp:tools", "client_name": null, "logo_uri": "", "x": {},
		"grant_types": ["refresh_token", "urn:ietf:params:oauth:grant-type:device_code", "client_credentials", "authorization_code"]}`)
	wantStatus(t, got, http.StatusCreated)
	want := map[string]any{
		"client_id":                  got.get("client_id"),
		"client_id_issued_at":        float64(in.config.Now().Unix()),
		"client_secret":              got.get("client_secret"),
		"client_secret_expires_at":   0.0,
		"redirect_uris":              []any{callback},
		"grant_types":                []any{"authorization_code", "refresh_token"},
		"response_types":             []any{"code"},
		"token_endpoint_auth_method": "client_secret_basic",
	}
	if diff := cmp.Diff(want, got.body); diff != "" {
		t.Error(diff)
	}
	client := app{in: in, id: got.get("client_id"), secret: got.get("client_secret")}
	tokens := client.tokens(staffer)
	wantEqual(t, "scope", tokens.get("scope"), "read:weather")
	wantError(t, client.refresh(tokens, "client_secret", ""), http.StatusUnauthorized, "invalid_client")
	wantEqual(t, "stored secrets", in.scalar(`SELECT count(*) FROM clients c WHERE strpos(c::text, $1) > 0`, client.secret), "0")
}

func TestBadRegistrations(t *testing.T) {
	in := newInstallation(t)
	sound := `{"redirect_uris": ["` + callback + `"], `
	for body, want := range map[string]string{
		``:                     "invalid_client_metadata",
		`[]`:                   "invalid_client_metadata",
		`{"redirect_uris": 1}`: "invalid_client_metadata",
		`{}`:                   "invalid_redirect_uri",
		`{"redirect_uris": ["javascript:alert(1)"]}`:                                                                    "invalid_redirect_uri",
		`{"redirect_uris": ["` + callback + `", "http://app.example.com/"]}`:                                            "invalid_redirect_uri",
		`{"redirect_uris": [` + strings.Repeat(`"app:/a", `, 32) + `"app:/a"]}`:                                         "invalid_redirect_uri",
		sound + `"client_name": "` + strings.Repeat("é", 201) + `"}`:                                                    "invalid_client_metadata",
		sound + `"grant_types": ["client_credentials"]}`:                                                                "invalid_client_metadata",
		sound + `"response_types": ["token"]}`:                                                                          "invalid_client_metadata",
		sound + `"token_endpoint_auth_method": "tls_client_auth"}`:                                                      "invalid_client_metadata",
		sound + `"token_endpoint_auth_method": "private_key_jwt"}`:                                                      "invalid_client_metadata",
		sound + `"token_endpoint_auth_method": "private_key_jwt", "jwks_uri": "http://app.example.com/keys"}`:           "invalid_client_metadata",
		sound + `"token_endpoint_auth_method": "private_key_jwt", "jwks": {"keys": [{"kty": "oct", "k": "c2VjcmV0"}]}}`: "invalid_client_metadata",
	} {
		wantError(t, in.register(body), http.StatusBadRequest, want)
	}
	wantEqual(t, "a mistyped field", in.register(`{"redirect_uris": "app:/a"}`).get("error_description"), "redirect_uris cannot be a JSON string")
	wantError(t, in.register(sound+`"x": "`+strings.Repeat("x", 64<<10)+`"}`), http.StatusRequestEntityTooLarge, "invalid_request")
	wantEqual(t, "clients", in.scalar(`SELECT count(*) FROM clients`), "0")
}

func TestFloodsAreLimitedByAddress(t *testing.T) {
	in := newInstallation(t)
	in.oneReplica()
	// accepted counts the requests that get through before the first 429.
	accepted := func(send func(i int) reply) (count int) {
		for count < 2000 && send(count).status != http.StatusTooManyRequests {
			count++
		}
		return count
	}
	wantEqual(t, "identical registrations", accepted(func(int) reply { return in.register(`{}`) }), 400)
	wantEqual(t, "further registrations", accepted(func(i int) reply { return in.register(fmt.Sprint(i)) }), 600)
	wantEqual(t, "refused token requests", accepted(func(int) reply { return in.post("/token", url.Values{}) }), 600)
	wantEqual(t, "has Retry-After", in.post("/token", url.Values{}).header.Get("Retry-After") != "", true)

	in.adminApp("portal", "", "authorization_code").tokens(staffer)

	body := `{"redirect_uris": ["` + callback + `"]}`
	wantError(t, network{in: in}.send(http.MethodPost, "/register", body, "X-Forwarded-For", "192.0.2.2"), http.StatusTooManyRequests, "temporarily_unavailable")
	wantStatus(t, network{in: in, address: "192.0.2.2"}.send(http.MethodPost, "/register", body), http.StatusCreated)

	in.advance(time.Second)
	wantEqual(t, "identical registrations a second later", accepted(func(int) reply { return in.register(`{}`) }), 2)
	wantEqual(t, "further ones", accepted(func(i int) reply { return in.register(fmt.Sprint(i)) }), 3)
	wantEqual(t, "refused token requests", accepted(func(int) reply { return in.post("/token", url.Values{}) }), 20)
	in.advance(time.Second)
	in.publicApp().tokens(staffer)
}

func TestExpiredRowsAreSwept(t *testing.T) {
	const counts = `SELECT concat_ws(' ', (SELECT count(*) FROM clients), (SELECT count(*) FROM sessions),
		(SELECT count(*) FROM refresh_tokens), (SELECT count(*) FROM authorization_codes), (SELECT count(*) FROM browser_sessions))`
	in := newInstallation(t)
	sweepUntil := func(want string) {
		t.Helper()
		ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
		stopped := make(chan error)
		go func() { stopped <- in.replicas[0].Run(ctx) }()
		for in.scalar(counts) != want && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		stop()
		wantEqual(t, "Run's error", <-stopped, nil)
		wantEqual(t, "clients, sessions, refresh tokens, codes and sign-ins", in.scalar(counts), want)
	}
	in.publicApp()
	in.adminApp("portal", "", "authorization_code").tokens(staffer)
	used := in.publicApp()
	tokens := used.tokens(staffer)
	in.exec(`INSERT INTO browser_sessions SELECT int4send(n), (SELECT id FROM users LIMIT 1), now() FROM generate_series(1, 1200) n`)

	in.advance(25 * time.Hour)
	sweepUntil("2 1 1 0 0")
	wantStatus(t, used.refresh(tokens), http.StatusOK)
	in.advance(91 * 24 * time.Hour)
	sweepUntil("2 0 0 0 0")
	in.advance(365 * 24 * time.Hour)
	sweepUntil("1 0 0 0 0")
}
