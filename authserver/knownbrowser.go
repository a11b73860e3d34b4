package authserver

import (
	"encoding/base64"
	"net/http"
	"time"
)

// This cookie shows that a browser once signed in with an email. It signs nobody in.
const (
	knownCookie   = "toolquay_known"
	knownLifetime = 365 * 24 * time.Hour
)

func (s *Server) rememberBrowser(w http.ResponseWriter, email string) {
	s.pages.SetCookie(w, knownCookie, base64.RawURLEncoding.EncodeToString(s.known.Seal(nil, []byte(email))), knownLifetime)
}

// signInSource is what an attempt to sign in counts against: its network, unless the browser has
// signed in with this email before. A stranger behind the same address cannot use that allowance up.
func (s *Server) signInSource(r *http.Request, email string) string {
	sealed, _ := base64.RawURLEncoding.DecodeString(s.pages.Cookie(r, knownCookie))
	if _, err := s.known.Open(sealed, []byte(email)); err != nil {
		return s.network(r)
	}
	return "known " + s.network(r) + " " + email
}
