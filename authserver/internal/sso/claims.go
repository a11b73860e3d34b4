package sso

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/toolquay/toolquay/internal/directory"
	"github.com/toolquay/toolquay/internal/store"
)

const (
	maxGroups     = 256
	maxNameLength = 255 // of a subject or a group
)

const googleIssuer = "https://accounts.google.com"

var gmailDomains = []string{"gmail.com", "googlemail.com"}

// Identity is who a provider says that someone is.
type Identity struct {
	Subject, Email string
	// Tenant is empty, and Groups nil, unless the provider has a claim for it.
	Tenant string
	Groups []string
}

type claims map[string]any

// find reads a claim by its whole name, which may be a URL, or else by a path such as realm.roles.
func (c claims) find(name string) any {
	if value, ok := c[name]; ok {
		return value
	}
	outer, inner, _ := strings.Cut(name, ".")
	if nested, ok := c[outer].(map[string]any); ok {
		return claims(nested).find(inner)
	}
	return nil
}

// texts reads a claim that is a string, a number, or a list of them.
func (c claims) texts(name string) []string {
	values, isList := c.find(name).([]any)
	if !isList {
		values = []any{c.find(name)}
	}
	texts := []string{}
	for _, value := range values {
		switch value := value.(type) {
		case string:
			texts = append(texts, value)
		case float64:
			// Past 2^53, two numbers can read as one.
			if max(value, -value) < 1<<53 {
				texts = append(texts, strconv.FormatFloat(value, 'f', -1, 64))
			}
		}
	}
	return texts
}

func (c claims) lacksAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return name != "" && c.find(name) == nil })
}

// addUserInfo adds what the userinfo endpoint says. The ID token's claims stand.
func (c *claims) addUserInfo(ctx context.Context, issuer *oidc.Provider, tokens *oauth2.Token, subject string) error {
	info, err := issuer.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return fmt.Errorf("ask the userinfo endpoint: %w", err)
	}
	var more claims
	if info.Subject != subject || info.Claims(&more) != nil {
		return errors.New("the userinfo endpoint describes someone other than the ID token does")
	}
	maps.Copy(more, *c)
	*c = more
	return nil
}

func (c claims) identity(provider store.IdentityProvider, subject string) (Identity, error) {
	address, _ := c["email"].(string)
	email, err := directory.ParseEmail(address)
	switch {
	case err != nil || !isName(subject):
		return Identity{}, Refusal("the identity provider gave no usable subject or email address")
	case c["email_verified"] == false || c["email_verified"] == "false":
		return Identity{}, refusal("the identity provider has not verified the address %s", email)
	case provider.Issuer == googleIssuer && c["hd"] == nil && !slices.Contains(gmailDomains, directory.EmailDomain(email)):
		// Whoever could once read mail at an address can keep a Google account under it.
		return Identity{}, refusal("%s is a personal Google account, not one that its domain manages", email)
	}
	identity := Identity{Subject: subject, Email: email}
	// A tenant's own provider need not name it: the email's domain shows who belongs there.
	if provider.TenantClaim != "" && (provider.Tenant == nil || c.find(provider.TenantClaim) != nil) {
		tenants := c.texts(provider.TenantClaim)
		if len(tenants) == 1 {
			identity.Tenant = strings.ToLower(strings.TrimSpace(tenants[0]))
		}
		if identity.Tenant == "" {
			return Identity{}, refusal("the claim %s must name exactly one tenant", provider.TenantClaim)
		}
	}
	if provider.GroupsClaim != "" {
		// Entra ID gives a link in place of over 200 groups, which must not read as none.
		if c.lacksAny(provider.GroupsClaim) && c.find("_claim_names."+provider.GroupsClaim) != nil {
			return Identity{}, refusal("the identity provider gave a link in place of the claim %s: have it send only the groups that are assigned to this application", provider.GroupsClaim)
		}
		identity.Groups = slices.DeleteFunc(c.texts(provider.GroupsClaim), func(group string) bool { return !isName(group) })
		slices.Sort(identity.Groups)
		if identity.Groups = slices.Compact(identity.Groups); len(identity.Groups) > maxGroups {
			return Identity{}, refusal("the claim %s lists more than %d groups", provider.GroupsClaim, maxGroups)
		}
	}
	return identity, nil
}

func isName(text string) bool {
	return text != "" && len(text) <= maxNameLength && !strings.ContainsFunc(text, unicode.IsControl)
}
