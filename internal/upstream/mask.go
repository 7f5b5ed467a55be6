package upstream

import (
	"bytes"
	"io"
	"net/http"
	"slices"

	"github.com/hourgate/hourgate/internal/wire"
)

// Mask keeps p's secrets out of a reply that is passed on unread. Since nothing tells an error
// inside a 200 from a client's own data there, such a reply loses only the keys themselves.
func (p *Provider) Mask(client http.Header, resp *http.Response) error {
	var hidden secrets
	switch h := resp.Header; {
	case resp.StatusCode >= http.StatusBadRequest:
		hidden = p.secrets(client, resp)
		hidden.hideInHeader(h)
	case resp.StatusCode == http.StatusOK && (hasType(h, jsonType) || hasType(h, eventStreamType)):
		hidden = p.keys(client, resp)
	}
	if hidden == nil || resp.Body == http.NoBody {
		return nil
	}
	encoding := resp.Header.Get("Content-Encoding") // though none was asked for
	plain, err := wire.Decompress(encoding, resp.Body)
	if err != nil {
		return err
	}
	if encoding != "" {
		delete(resp.Header, "Content-Encoding")
		delete(resp.Header, "Content-Length")
	}
	resp.Body = &masker{from: plain, body: resp.Body, hidden: hidden}
	return nil
}

// A masker overwrites secrets as they pass, so a body keeps its length. It holds back only what may be the start of one.
type masker struct {
	from   io.ReadCloser
	body   io.Closer
	hidden secrets

	text  []byte // read, and not yet returned
	clear int    // how much of that may be
	err   error
}

func (m *masker) Read(p []byte) (int, error) {
	for m.clear == 0 && len(p) > 0 {
		if m.err != nil {
			return 0, m.err
		}
		var n int
		n, m.err = m.from.Read(p)
		m.text = append(m.text, p[:n]...)
		m.hidden.overwrite(m.text)
		if m.clear = len(m.text); m.err == nil {
			m.clear -= m.hidden.begunAtEnd(m.text)
		}
	}
	n := copy(p, m.text[:m.clear])
	m.text, m.clear = slices.Delete(m.text, 0, n), m.clear-n
	return n, nil
}

func (m *masker) Close() error {
	_ = m.from.Close() // it only frees a decoder
	return m.body.Close()
}

func (s secrets) overwrite(text []byte) {
	for _, secret := range s {
		if bytes.Contains(text, secret) {
			mask := append([]byte(redacted), bytes.Repeat([]byte("*"), len(secret)-len(redacted))...)
			copy(text, bytes.ReplaceAll(text, secret, mask))
		}
	}
}
