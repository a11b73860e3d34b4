package authserver_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
)

func TestAClientHasAtMostSixteenKeys(t *testing.T) {
	in := newInstallation(t)
	register := func(count int) reply {
		var set jose.JSONWebKeySet
		for i := range count {
			set.Keys = append(set.Keys, newClientKey(fmt.Sprint(i)).Key.(*jose.JSONWebKey).Public())
		}
		return in.register(fmt.Sprintf(`{"redirect_uris": [%q], "token_endpoint_auth_method": "private_key_jwt", "jwks": %s}`, callback, must(json.Marshal(set))))
	}
	wantStatus(t, register(16), http.StatusCreated)
	wantError(t, register(17), http.StatusBadRequest, "invalid_client_metadata")
}

func TestSoundTokenRequestsAreLimitedToo(t *testing.T) {
	in := newInstallation(t)
	in.oneReplica()
	client := in.publicApp()
	code := client.code(staffer)
	for range 20_000 { // refused requests count as well, and cost the database nothing
		in.post("/token", url.Values{})
	}
	wantStatus(t, client.redeem(code), http.StatusTooManyRequests)
	in.advance(time.Second / 5000)
	wantStatus(t, client.redeem(code), http.StatusOK)
}
