package cloud

import (
	"bytes"
	"slices"

	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
)

// A splice takes members out of a body and adds others at its end. The rest is
// neither changed nor copied.
type splice struct {
	*wire.Request
	removed []string
	added   [][]byte
	edits   []string
}

func (s *splice) remove(name string) {
	if s.Raw(name) != nil {
		s.removed, s.edits = append(s.removed, name), append(s.edits, name)
	}
}

func (s *splice) set(name string, value []byte) {
	s.removed, s.edits = append(s.removed, name), append(s.edits, name)
	s.added = append(s.added, append([]byte(`"`+name+`":`), value...))
}

var comma = []byte(",")

// into makes the new body out's.
func (s *splice) into(out *wire.Outgoing) {
	end := bytes.IndexByte(s.Body, '{') + 1
	pieces := [][]byte{s.Body[:end]}
	// The body has been checked, so this scan cannot fail.
	_ = jsonscan.Parts(s.Body, func(p jsonscan.Part) bool {
		member := s.Body[end:p.End] // with the comma before it
		if end = p.End; slices.Contains(s.removed, jsonscan.Unquote(p.Name)) {
			return true
		}
		if len(pieces) == 1 {
			member = bytes.TrimPrefix(bytes.TrimLeft(member, " \t\r\n"), comma)
		}
		pieces = append(pieces, member)
		return true
	})
	for _, member := range s.added {
		if len(pieces) > 1 {
			pieces = append(pieces, comma)
		}
		pieces = append(pieces, member)
	}
	out.Body = slices.Concat(pieces, [][]byte{s.Body[end:]})
	for _, edit := range s.edits {
		if !slices.Contains(out.Edits, edit) {
			out.Edits = append(out.Edits, edit)
		}
	}
}
