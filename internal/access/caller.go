package access

import "slices"

// Principal is what a policy needs to know about whoever is calling.
type Principal struct {
	Tenant       string
	TenantLabels map[string]string
	Groups       []string
}

// Grant is the part of a server that one session was given.
type Grant struct {
	Scopes []string
	// Tools narrows the scopes to these tool names. Nil leaves them whole.
	Tools []string
}

func (g Grant) keeps(tool string) bool { return g.Tools == nil || slices.Contains(g.Tools, tool) }

// Caller is a verified session with its user's current standing. It is shared, and never changed.
type Caller struct {
	Principal
	Grant

	SessionID string
	// Subject identifies the user. A machine client or a key with no user is its own subject.
	Subject string
	// UserID and Email are empty unless a person stands behind the session.
	UserID string
	Email  string
	// ClientID is empty for an API key.
	ClientID string
	// Server is the one server that the session is for, as catalog.Ref prints it.
	Server string
}

// User names the caller in logs and audit records: by email if there is one.
func (c *Caller) User() string {
	if c.Email != "" {
		return c.Email
	}
	return c.Subject
}

// ManagementAPI stands in Caller.Server for a session with the admin API rather than with an MCP
// server, so that what a person grants to an AI client never administers anything.
const ManagementAPI = "api"

// AdminScope is the one scope of the management API.
const AdminScope = "admin"
