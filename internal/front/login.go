package front

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	sessionCookie = "hourgate_session"
	sessionLife   = 12 * time.Hour
	maxLoginForm  = 64 << 10
	maxSignedOut  = 4096
)

// session returns a cookie's value. It is signed with the admin token, so that every
// replica knows it with no store, and a new token ends all sessions.
func (g *guard) session(terms string) string {
	mac := hmac.New(sha256.New, []byte(g.cfg.AdminToken))
	mac.Write([]byte("dashboard session until " + terms))
	return terms + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// newSession's terms are its expiry, and a random part so that it can be ended alone.
func (g *guard) newSession() string {
	return g.session(strconv.FormatInt(time.Now().Add(sessionLife).Unix(), 10) + "-" + rand.Text())
}

// sessionOf returns r's cookie if that holds, and else "".
func (g *guard) sessionOf(r *http.Request) string {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return ""
	}
	terms, _, _ := strings.Cut(cookie.Value, ".")
	expiry, _, _ := strings.Cut(terms, "-")
	until, _ := strconv.ParseInt(expiry, 10, 64) // 0 has passed
	if time.Now().Unix() >= until || !hmac.Equal([]byte(cookie.Value), []byte(g.session(terms))) || g.signedOut.Contains(cookie.Value) {
		return ""
	}
	return cookie.Value
}

// signIn needs no token against forgery: checkSender has refused other origins' forms.
func (g *guard) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxLoginForm)
	next, token := ownPath(r.PostFormValue("next")), strings.TrimSpace(r.PostFormValue("token"))
	if g.cfg.AdminToken != "" {
		switch g.guesses.judge(r, token, digestOf(token) == g.admin) {
		case admitted:
			setSession(w, r, g.newSession(), int(sessionLife.Seconds()))
		case denied:
			next = loginURL(next, "wrong")
		case throttled:
			next = loginURL(next, "wait")
		}
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
}

func (g *guard) signOut(w http.ResponseWriter, r *http.Request) {
	if session := g.sessionOf(r); session != "" {
		g.signedOut.Add(strings.Clone(session), struct{}{})
	}
	setSession(w, r, "", -1)
	http.Redirect(w, r, "/login", http.StatusSeeOther)
}

func setSession(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https:"), // as it is behind a proxy that ends TLS
	})
}

// ownPath returns an address if it stays on this site, and else the first page.
func ownPath(address string) string {
	const longest = 1000 // that the login page takes
	u, err := url.ParseRequestURI(address)
	if err != nil || address[0] != '/' || strings.HasPrefix(address, "//") || strings.Contains(u.Path, `\`) || len(address) > longest {
		return "/"
	}
	return u.RequestURI()
}

// loginURL returns the address of the login page, which tells of a fault if one is named.
func loginURL(next, fault string) string {
	query := url.Values{}
	if next = ownPath(next); next != "/" {
		query.Set("next", next)
	}
	if fault != "" {
		query.Set(fault, "true")
	}
	return (&url.URL{Path: "/login", RawQuery: query.Encode()}).String()
}
