package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
)

// A view is a page's own part. The layout supplies the rest.
type view struct {
	template string
	Title    string
	Body     any
}

type layout struct {
	*view
	Nav     []link
	Demo    bool
	Dropped int64
	Version string
	// SignedIn is set if the reader came through the login.
	SignedIn bool
}

type link struct {
	Label, URL string
	Current    bool
}

// A figure is a headline number, or a cell of a list.
type figure struct {
	Name, Value, Aside string
	Missing            bool // Value says why there is none
}

// A problem is an error that is the reader's to mend, and is shown to them.
type problem struct {
	status  int
	Message string `json:"message"`
	Param   string `json:"param,omitempty"`
}

func (p *problem) Error() string { return p.Message }

// Title heads the problem's page.
func (p *problem) Title() string { return http.StatusText(p.status) }

// page serves what build draws. Any parameter but those listed is refused.
func (s *server) page(build func(*query) (*view, error), params ...string) http.Handler {
	return s.handle(params, func(w http.ResponseWriter, q *query) error {
		v, err := build(q)
		if err != nil {
			return err
		}
		return s.writePage(w, http.StatusOK, q, v)
	})
}

func (s *server) handle(params []string, serve func(http.ResponseWriter, *query) error) http.Handler {
	return s.readOnly(func(w http.ResponseWriter, r *http.Request) {
		q, err := parseQuery(r, params, s.Zone, s.Now())
		if err == nil {
			err = serve(w, q)
		}
		if err != nil {
			s.refuse(w, r, err)
		}
	})
}

// refuse answers with err, as JSON under /api and as a page elsewhere.
func (s *server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	p, ok := errors.AsType[*problem](err)
	if !ok {
		if r.Context().Err() == nil { // else the reader has merely left
			s.Log.Error("the dashboard could not answer", "pattern", r.Pattern, "err", err)
		}
		p = &problem{status: http.StatusInternalServerError, Message: "Hourgate could not read its store, and its log says why. Live calls do not wait for the store, and go on."}
	}
	if strings.HasPrefix(r.URL.Path, "/api/") {
		err = writeJSON(w, p.status, struct {
			Error *problem `json:"error"`
		}{p})
	} else {
		err = s.writePage(w, p.status, &query{request: r}, &view{"problem", p.Title(), p})
	}
	if err != nil {
		http.Error(w, p.Message, p.status)
	}
}

// writePage draws the whole page first, so that an error can still replace it.
func (s *server) writePage(w http.ResponseWriter, status int, q *query, v *view) error {
	l := layout{view: v, Demo: s.Demo, Dropped: s.Dropped(), Version: s.Version}
	here, _, _ := strings.Cut(strings.TrimPrefix(q.request.URL.Path, "/"), "/")
	for _, item := range navigation {
		to := q.linkTo(item.path)
		switch item.path {
		case "/jobs":
			to = q.linkInZone(item.path, "since", q.values.Get("since"), "until", q.values.Get("until"))
		case "/evals":
			to = q.linkInZone(item.path)
		}
		l.Nav = append(l.Nav, link{item.label, to, item.path == "/"+here})
	}
	l.SignedIn = s.Config.AdminToken != "" && q.request.Header["Authorization"] == nil
	if isPublic(q.request) {
		l = layout{view: v}
	}
	var page bytes.Buffer
	if err := s.pages[v.template].ExecuteTemplate(&page, "layout", l); err != nil {
		return err
	}
	write(w, status, "text/html; charset=utf-8", page.Bytes())
	return nil
}

func writeJSON(w http.ResponseWriter, status int, result any) error {
	body, err := json.Marshal(result)
	if err == nil {
		write(w, status, "application/json", append(body, '\n'))
	}
	return err
}

func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only if the reader has left
}
