package sse

// An arrayFramer makes an event of each object in a JSON array. The bracket or
// comma before an object is part of its Raw; the closing bracket is the Rest.
type arrayFramer struct {
	searched, start, depth int
	inString, escaped      bool
}

func (f *arrayFramer) next(p []byte, atEOF bool) (Event, bool) {
	for i := f.searched; i < len(p); i++ {
		switch c := p[i]; {
		case f.escaped:
			f.escaped = false
		case f.inString:
			f.escaped, f.inString = c == '\\', c != '"'
		case c == '"':
			f.inString = true
		case c == '{':
			if f.depth++; f.depth == 1 {
				f.start = i
			}
		case c == '}' && f.depth > 0:
			if f.depth--; f.depth == 0 {
				ev := Event{Raw: p[:i+1], Data: p[f.start : i+1]}
				*f = arrayFramer{}
				return ev, true
			}
		}
	}
	f.searched = len(p)
	if !atEOF {
		return Event{}, false
	}
	ev := Event{Raw: p}
	if f.depth > 0 {
		ev.Data = p[f.start:]
	}
	return ev, true
}
