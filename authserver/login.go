package authserver

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"github.com/toolquay/toolquay/internal/directory"
	"github.com/toolquay/toolquay/internal/page"
	"github.com/toolquay/toolquay/internal/password"
	"github.com/toolquay/toolquay/internal/store"
	"github.com/toolquay/toolquay/internal/throttle"
	"github.com/toolquay/toolquay/internal/websession"
)

const (
	wrongPassword = "The email or the password is wrong."
	tooManyTries  = "There have been too many attempts from your network. Wait a moment, check the password and try again."
)

var (
	loginPage = page.MustParse(templates, "templates/login.html")

	// ownPath matches printable paths that no browser reads as the start of another host.
	ownPath = regexp.MustCompile(`^/([\w.~-][!-\[\]-~]*)?$`)
)

type loginForm struct {
	Email, Problem, SignedInAs string

	// next is the path of this site that the sign-in leads to.
	next string
}

// Return is next in a form that needs no escaping.
func (f loginForm) Return() string { return base64.RawURLEncoding.EncodeToString([]byte(f.next)) }

func postedNext(r *http.Request) string {
	next, _ := base64.RawURLEncoding.DecodeString(r.PostForm.Get("return"))
	return safeNext(string(next))
}

// safeNext falls back on the front page, which leads to the console.
func safeNext(next string) string {
	if len(next) > 4*maxQueryBytes || !ownPath.MatchString(next) {
		return "/"
	}
	return next
}

// showLogin shows the form even to someone who is signed in, who may want to change accounts.
func (s *Server) showLogin(w http.ResponseWriter, r *http.Request) error {
	user, err := s.browsers.User(r)
	if err != nil && !errors.Is(err, websession.ErrSignedOut) {
		return err
	}
	return s.renderLogin(w, r, http.StatusOK, loginForm{SignedInAs: user.Email, next: safeNext(r.URL.Query().Get("next"))})
}

func (s *Server) renderLogin(w http.ResponseWriter, r *http.Request, status int, form loginForm) error {
	return s.pages.Render(w, r, status, loginPage, form)
}

func (s *Server) renderLimited(w http.ResponseWriter, r *http.Request, form loginForm) error {
	s.counters.countSignIn(r.Context(), byPassword, "limited")
	w.Header().Set("Retry-After", "2")
	form.Problem = tooManyTries
	return s.renderLogin(w, r, http.StatusTooManyRequests, form)
}

// login checks the password of a local account if one was given, and otherwise leaves it to the
// identity provider of the email's domain. A provider thus never locks a local account out.
func (s *Server) login(w http.ResponseWriter, r *http.Request) error {
	form := loginForm{Email: r.PostForm.Get("email"), next: postedNext(r)}
	email, err := directory.ParseEmail(form.Email)
	if !s.limits.signIns.Take(s.signInSource(r, email)) {
		return s.renderLimited(w, r, form)
	}
	if err != nil {
		form.Problem = "Enter an email address, such as name@example.com."
		return s.renderLogin(w, r, http.StatusBadRequest, form)
	}
	form.Email = email

	local, err := s.db.GetLocalUser(r.Context(), email)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("look up a user: %w", err)
	}
	if local.PasswordHash == "" || r.PostForm.Get("password") == "" {
		provider, err := s.db.GetProviderForDomain(r.Context(), directory.EmailDomain(email))
		if err == nil {
			return s.startSSO(w, r, provider, form)
		}
		if !errors.Is(err, store.ErrNotFound) {
			return fmt.Errorf("look up an identity provider: %w", err)
		}
	}
	return s.loginWithPassword(w, r, local, form)
}

// loginWithPassword takes the zero user for an unknown email, and treats it like any other.
func (s *Server) loginWithPassword(w http.ResponseWriter, r *http.Request, user store.User, form loginForm) error {
	given, source := r.PostForm.Get("password"), s.signInSource(r, form.Email)
	right, err := s.limits.passwordGuesses.Guess(r.Context(), source+" "+form.Email, func() (bool, error) {
		leave, err := s.limits.hashes.Enter(r.Context(), source)
		if err != nil {
			return false, err
		}
		defer leave()
		right, err := password.Verify(r.Context(), user.PasswordHash, given)
		return right && given != "", err
	})
	switch {
	case errors.Is(err, throttle.ErrTooManyGuesses):
		return s.renderLimited(w, r, form)
	case err != nil:
		return fmt.Errorf("check a password: %w", err)
	}
	tried := attempt{method: byPassword, tenant: user.Tenant, email: form.Email}
	if right {
		return s.admit(w, r, tried, user, form.next)
	}
	if err := s.recordRefusal(r, tried, "wrong email or password"); err != nil {
		return err
	}
	form.Problem = wrongPassword
	return s.renderLogin(w, r, http.StatusUnauthorized, form)
}

func (s *Server) logout(w http.ResponseWriter, r *http.Request) error {
	if err := s.browsers.End(w, r); err != nil {
		return err
	}
	http.Redirect(w, r, postedNext(r), http.StatusSeeOther)
	return nil
}
