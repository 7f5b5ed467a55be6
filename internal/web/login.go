package web

import "net/http"

// loginForm is the only page that is shown with no credentials. Its caller takes the form's POST.
type loginForm struct {
	Next  string
	Wrong bool
	Wait  bool // its token was not looked at
}

func (s *server) loginPage(w http.ResponseWriter, q *query) error {
	if s.Config.AdminToken == "" {
		http.Redirect(w, q.request, "/", http.StatusSeeOther)
		return nil
	}
	return s.writePage(w, http.StatusOK, q, &view{"login", "Sign in", loginForm{q.values.Get("next"), q.values.Has("wrong"), q.values.Has("wait")}})
}

// isPublic reports whether a stranger may be reading, so that the page must say nothing of this Hourgate.
func isPublic(r *http.Request) bool { return r.URL.Path == "/login" }
