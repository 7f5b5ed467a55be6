package app

import (
	"net/url"
	"strings"
	"testing"
	"time"
)

const form, browser = "Content-Type: application/x-www-form-urlencoded", "Accept: text/html,*/*"

func TestAdmin_Login(t *testing.T) {
	var cookie string
	with(t, oneProvider+withKeys, func(g *gateway) {
		equal(g, "a stranger goes to", g.do("GET /slo?since=7d", "", browser).header.Get("Location"), "/login?next=%2Fslo%3Fsince%3D7d")
		equal(g, "the login page", g.do("GET /login", "", browser).status, 200)
		for _, token := range []string{"", "wrong", "web-secret"} {
			h := g.do("POST /login", "next=/slo&token="+token, form).header
			equal(g, token, h.Get("Location")+h.Get("Set-Cookie"), "/login?next=%2Fslo&wrong=true")
		}
		equal(g, "another site's form", g.do("POST /login", "token=admin-secret", form, "Origin: https://elsewhere.test").status, 403)
		for next, want := range map[string]string{
			"/slo?since=7d": "/slo?since=7d", "": "/", "//elsewhere.test": "/", "https://elsewhere.test/a": "/", `/\elsewhere.test`: "/", "/\t/elsewhere.test": "/",
		} {
			h := g.do("POST /login", "token=admin-secret&next="+url.QueryEscape(next), form).header
			equal(g, next, h.Get("Location"), want)
			contains(g, h.Get("Set-Cookie"), "HttpOnly; SameSite=Lax")
			cookie, _, _ = strings.Cut("Cookie: "+h.Get("Set-Cookie"), ";")
		}
		equal(g, "signed in", g.do("GET /slo", "", cookie).body, "dashboard")
		equal(g, "a session is no key", g.do(chat.plain, chat.body, cookie).status, 401)
		equal(g, "a later expiry", g.do("GET /slo", "", strings.Replace(cookie, "=", "=1", 1)).status, 401)
		other, _, _ := strings.Cut("Cookie: "+g.do("POST /login", "token=admin-secret", form).header.Get("Set-Cookie"), ";")
		contains(g, g.do("POST /logout", "", other).header.Get("Set-Cookie"), "Max-Age=0")
		equal(g, "a copy of a cookie that has signed out", g.do("GET /slo", "", other).status, 401)
		equal(g, "another browser", g.do("GET /slo", "", cookie).status, 200)
		time.Sleep(12 * time.Hour)
		equal(g, "expired", g.do("GET /slo", "", cookie).status, 401)
	})
	// Virtual time starts afresh.
	with(t, oneProvider+withKeys, func(g *gateway) { equal(g, "at a replica", g.do("GET /", "", cookie).status, 200) })
	with(t, oneProvider+"admin_token: new", func(g *gateway) { equal(g, "with a new token", g.do("GET /", "", cookie).status, 401) })
}

func TestAdmin_WhoOpensWhat(t *testing.T) {
	const metrics, keys = "metrics_token: metrics-secret\n", "keys: {web: {secret: web-secret}}\n"
	for _, tt := range []struct {
		config, token string
		page, metrics int
	}{
		{withKeys + metrics, "metrics-secret", 401, 200},
		{withKeys + metrics, "admin-secret", 200, 200},
		{withKeys + metrics, "web-secret", 401, 401},
		{withKeys, "", 401, 401},
		{metrics, "", 200, 401},
		{keys, "web-secret", 401, 401},
		{keys, "", 200, 200},
		{withKeys + "admin_listen: 127.0.0.1:8485", "admin-secret", 404, 404},
	} {
		with(t, oneProvider+tt.config, func(g *gateway) {
			header := "Authorization: Bearer " + tt.token
			equal(g, tt.config+tt.token, [2]int{g.do("GET /api/v1/usage", "", header).status, g.do("GET /metrics", "", header).status}, [2]int{tt.page, tt.metrics})
		})
	}
}
