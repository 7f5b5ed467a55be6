package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/story"
)

//go:embed static templates
var files embed.FS

// An asset is a file that pages link to.
type asset struct {
	path, contentType, hash string
	body                    []byte
}

var assets = map[string]*asset{
	"style.css": newAsset("style.css", "text/css; charset=utf-8", "static/*.css"),
	"icon.svg":  newAsset("icon.svg", "image/svg+xml", "static/icon.svg"),
}

// newAsset joins the files that match pattern, in the order of their names.
func newAsset(name, contentType, pattern string) *asset {
	a := &asset{path: "/assets/" + name, contentType: contentType}
	for _, file := range must(fs.Glob(files, pattern)) {
		a.body = append(a.body, must(files.ReadFile(file))...)
	}
	a.hash = fmt.Sprintf("%.6x", sha256.Sum256(a.body))
	return a
}

// url changes with the content, so that a browser may keep what it fetched.
func (a *asset) url() string { return a.path + "?v=" + a.hash }

func (a *asset) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", a.contentType)
	if r.URL.Query().Get("v") == a.hash {
		w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(a.body))
}

// parsePages returns a template for each file of templates/pages, by its bare
// name. Each defines "main", and may use all that templates/*.html define.
func parsePages() map[string]*template.Template {
	shared := must(template.New("").Funcs(template.FuncMap{
		"asset":    func(name string) string { return assets[name].url() },
		"duration": story.Duration,
		"outcome":  story.Outcome,
		"place":    func(percent float64) string { return fmt.Sprintf("%.2f%%", percent) },
		"plural":   story.Plural[int64],
		"ticked":   ticked,
		"unbroken": unbroken,
	}).ParseFS(files, "templates/*.html"))
	pages := map[string]*template.Template{}
	for _, file := range must(fs.Glob(files, "templates/pages/*.html")) {
		pages[strings.TrimSuffix(path.Base(file), ".html")] = must(must(shared.Clone()).ParseFS(files, file))
	}
	return pages
}

// must is for embedded files, which can be wrong only in a broken build.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
