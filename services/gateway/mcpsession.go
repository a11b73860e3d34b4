package gateway

import (
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/toolquay/toolquay/internal/audit"
	"github.com/toolquay/toolquay/internal/catalog"
	"github.com/toolquay/toolquay/internal/envelope"
	"github.com/toolquay/toolquay/internal/seal"
)

// errNoMCPSession does not say which of its causes holds, so that it tells nobody of another's session.
var errNoMCPSession = refuse(http.StatusNotFound, audit.Error, "the MCP session is unknown or has ended: initialize again").endingSession()

// mcpSession is a session between a client and one pod. The client holds it sealed, so that any
// replica can route its requests and none has to remember it.
type mcpSession struct {
	sealed string // the id that the client sees
	podUID string
	id     string // the id that the pod sees
}

// findMCPSession ties a call that belongs to an MCP session to that session's pod.
func (c *call) findMCPSession() error {
	if sealed := first(c.header, envelope.HeaderSession); sealed != "" {
		podUID, id, ok := c.unseal(c.mcpSessions, sealed)
		if !ok {
			return errNoMCPSession.as(audit.Denied)
		}
		c.mcpSession = mcpSession{sealed: sealed, podUID: podUID, id: id}
	}
	if c.mcpSession.podUID == "" {
		return nil
	}
	var found bool
	if c.pod, found = c.locate(c.mcpSession.podUID); !found {
		return errNoMCPSession
	}
	return nil
}

func (c *call) locate(podUID string) (catalog.Pod, bool) {
	for _, pod := range c.server.Pods {
		if pod.UID == podUID {
			return pod, true
		}
	}
	if c.config.Locate == nil {
		return catalog.Pod{}, false
	}
	return c.config.Locate(c.ctx, c.server.Ref, podUID)
}

// joinMCPSession notes the session that a pod's reply names.
func (c *call) joinMCPSession(id []byte) {
	if string(id) != c.mcpSession.id {
		c.mcpSession = mcpSession{sealed: c.seal(c.mcpSessions, c.pod.UID, string(id)), podUID: c.pod.UID, id: string(id)}
	}
}

// seal hides a place and an id there in a string that only this user, through this client, can use
// at this server. It is not tied to a token, so it outlives a refresh.
func (c *call) seal(sealer *seal.Sealer, place, id string) string {
	return base64.RawURLEncoding.EncodeToString(sealer.Seal([]byte(place+"\x00"+id), c.owner()))
}

func (c *call) unseal(sealer *seal.Sealer, text string) (place, id string, ok bool) {
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err != nil {
		return "", "", false
	}
	plain, err := sealer.Open(sealed, c.owner())
	if err != nil {
		return "", "", false
	}
	return strings.Cut(string(plain), "\x00")
}

func (c *call) owner() []byte {
	return []byte(c.server.Ref.String() + "\x00" + c.caller.Tenant + "\x00" + c.caller.Subject + "\x00" + c.caller.ClientID)
}
