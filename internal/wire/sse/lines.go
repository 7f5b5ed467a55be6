package sse

import "bytes"

var byteOrderMark = []byte("\ufeff")

// A lineFramer follows the HTML standard's rules for an event stream.
type lineFramer struct {
	line     int  // where the current line starts
	searched int  // no line ends between line and here
	afterCR  bool // the last line ended in a CR that was the last byte read
	sawCR    bool // the stream has used CR, so look for it first

	name, data span
	dataLines  int
	joined     []byte // the data, if it has several lines
}

// A span survives the moving of the buffer, which a slice would not.
type span struct{ start, end int }

func (f *lineFramer) next(p []byte, atEOF bool) (Event, bool) {
	// Nearly every event of Chat's and Gemini's is one line of data, and comes whole.
	if data, ok := bytes.CutPrefix(p, []byte("data: ")); ok && f.searched == 0 && !f.afterCR && !f.sawCR {
		if n := bytes.IndexByte(data, '\n'); n >= 0 && n+1 < len(data) && data[n+1] == '\n' && bytes.IndexByte(data[:n], '\r') < 0 {
			return Event{Raw: p[:len("data: ")+n+2], Data: data[:n]}, true
		}
	}
	if f.afterCR && f.line < len(p) {
		f.afterCR = false
		if p[f.line] == '\n' {
			if f.line == 0 {
				return Event{Raw: p[:1], Tail: true}, true
			}
			f.line++
			f.searched = f.line
		}
	}
	for {
		end := f.lineEnd(p)
		if end < 0 {
			f.searched = len(p)
			if !atEOF {
				return Event{}, false
			}
			f.field(p, len(p))
			return f.event(p), true
		}
		next := end + 1
		if p[end] == '\r' {
			if f.afterCR = next == len(p); !f.afterCR && p[next] == '\n' {
				next++
			}
		}
		// A comment between events goes on at once: it may be a keepalive.
		if end == f.line || f.line == 0 && p[0] == ':' {
			return f.event(p[:next]), true
		}
		f.field(p, end)
		f.line, f.searched = next, next
	}
}

// lineEnd returns the index of the next CR or LF, or -1.
func (f *lineFramer) lineEnd(p []byte) int {
	rest := p[f.searched:]
	// Looking first for the one in use keeps each search within one line.
	usual, other := byte('\n'), byte('\r')
	if f.sawCR {
		usual, other = other, usual
	}
	i := bytes.IndexByte(rest, usual)
	if i >= 0 {
		rest = rest[:i]
	}
	if j := bytes.IndexByte(rest, other); j >= 0 {
		i, f.sawCR = j, !f.sawCR
	}
	if i < 0 {
		return -1
	}
	return f.searched + i
}

// field reads the line that ends at end.
func (f *lineFramer) field(p []byte, end int) {
	name, value, _ := bytes.Cut(p[f.line:end], []byte(":"))
	if len(value) > 0 && value[0] == ' ' {
		value = value[1:]
	}
	switch string(bytes.TrimPrefix(name, byteOrderMark)) {
	case "event":
		f.name = span{end - len(value), end}
	case "data":
		if f.dataLines++; f.dataLines == 1 {
			f.data = span{end - len(value), end}
			return
		}
		if f.dataLines == 2 {
			f.joined = append([]byte{}, p[f.data.start:f.data.end]...)
		}
		f.joined = append(append(f.joined, '\n'), value...)
	}
}

func (f *lineFramer) event(raw []byte) Event {
	ev := Event{Raw: raw, Name: raw[f.name.start:f.name.end], Data: f.joined}
	if f.dataLines == 1 {
		ev.Data = raw[f.data.start:f.data.end]
	}
	*f = lineFramer{afterCR: f.afterCR, sawCR: f.sawCR}
	return ev
}
