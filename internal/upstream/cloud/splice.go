package cloud

import (
	"bytes"
	"slices"

	"github.com/hourgate/hourgate/internal/wire"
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
	members := s.Texts().Skim(s.Body)
	for name := range members.Names {
		members.Skip()
		member := s.Body[end:members.Pos()] // with the comma before it
		end = members.Pos()
		if slices.Contains(s.removed, name) {
			continue
		}
		if len(pieces) == 1 {
			member = bytes.TrimPrefix(bytes.TrimLeft(member, " \t\r\n"), comma)
		}
		pieces = append(pieces, member)
	}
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
