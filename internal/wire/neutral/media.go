package neutral

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"path"
	"strings"
)

// Media is an image, a document or a recording: its bytes, or where they are.
type Media struct {
	Type   string // a media type; for a URL, a guess
	Data   string // in standard base64
	URL    string
	Name   string
	Detail string
}

// PDF is the one type of document that every dialect takes.
const PDF = "application/pdf"

var typesByExtension = map[string]string{
	".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp",
	".pdf": PDF, ".txt": "text/plain", ".md": "text/markdown", ".csv": "text/csv",
}

// TypeOf guesses a media type from the name of a file.
func TypeOf(name, otherwise string) string {
	return cmp.Or(typesByExtension[strings.ToLower(path.Ext(name))], otherwise)
}

// IsImage reports whether m is an image.
func (m *Media) IsImage() bool { return strings.HasPrefix(m.Type, "image/") }

// Link returns m's URL, or else m as a data URL.
func (m *Media) Link() string {
	if m.URL != "" {
		return m.URL
	}
	return "data:" + m.Type + ";base64," + m.Data
}

// Linked returns the part for a URL, which may be a data URL. m has what else
// is known, and the type to assume if the URL does not tell.
func (r *Request) Linked(link string, m Media) Part {
	if rest, ok := strings.CutPrefix(link, "data:"); ok {
		head, data, _ := strings.Cut(rest, ",")
		if !strings.HasSuffix(head, ";base64") {
			r.Refuse("a data URL is not in base64")
		}
		m.Type, m.Data = cmp.Or(strings.TrimSuffix(head, ";base64"), m.Type), data
		return r.Inline(m)
	}
	if u, err := url.Parse(link); err != nil || u.Scheme != "http" && u.Scheme != "https" {
		r.Refuse("an image or file has neither data nor an http URL")
	} else {
		m.Type, m.URL = TypeOf(u.Path, m.Type), link
	}
	return Part{Kind: MediaPart, Media: &m}
}

// Inline returns the part for media whose bytes are given. A text file becomes
// text, which every model can read.
func (r *Request) Inline(m Media) Part {
	m.Type, _, _ = strings.Cut(strings.ToLower(m.Type), ";")
	if m.Type == "image/jpg" {
		m.Type = "image/jpeg"
	}
	const longestLine = 76 // of base64 that is wrapped
	wrapped := strings.ContainsAny(m.Data[:min(len(m.Data), longestLine+1)], "\r\n")
	if wrapped || strings.Contains(m.Data, "-") || strings.Contains(m.Data, "_") || len(m.Data)%4 != 0 {
		m.Data = toStandard.Replace(strings.Join(strings.Fields(m.Data), ""))
		m.Data += "==="[:(4-len(m.Data)%4)%4]
	}
	if !strings.HasPrefix(m.Type, "text/") && m.Type != "application/json" {
		return Part{Kind: MediaPart, Media: &m}
	}
	text, err := base64.StdEncoding.DecodeString(m.Data)
	if err != nil {
		r.Refuse("a file's data is not base64")
	}
	return r.Document(m.Name, string(text))
}

// Document returns a text document as text, under its title.
func (r *Request) Document(title, text string) Part {
	r.Change("text document", "sent as text")
	if title != "" {
		text = title + "\n\n" + text
	}
	return Part{Text: text}
}

// RefuseMedia notes that the target's dialect has no place for m.
func (r *Request) RefuseMedia(m *Media) {
	if m.URL != "" {
		r.Refuse("it takes no %s by URL", Word(m.Type))
	}
	r.Refuse("it takes no %s", Word(m.Type))
}
