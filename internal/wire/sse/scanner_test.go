package sse

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// scan returns "name=data" for each event with data, and all of the raw bytes.
func scan(s *Scanner) (events []string, raw string, err error) {
	defer s.Close()
	var all strings.Builder
	keep := func(ev Event, ok bool) bool {
		if all.Write(ev.Raw); ev.Data != nil {
			events = append(events, string(ev.Name)+"="+string(ev.Data))
		}
		return ok
	}
	for err == nil {
		for err = s.Fill(); keep(s.Next()); {
			continue
		}
	}
	keep(s.Rest())
	return events, all.String(), err
}

// splits returns readers of text: whole, a byte at a time, and cut at each byte.
func splits(text string) []io.Reader {
	readers := []io.Reader{iotest.DataErrReader(strings.NewReader(text)), iotest.OneByteReader(strings.NewReader(text))}
	for i := range min(len(text), 200) {
		readers = append(readers, io.MultiReader(strings.NewReader(text[:i]), strings.NewReader(text[i:])))
	}
	return readers
}

func TestScanner_Framings(t *testing.T) {
	const stream = "\ufeffevent: a\ndata: é1\n\n: ping\n\nretry: 5\nid: 7\ndata: two\n: inside\ndata:  lines\n\ndata\n\ndata: last"
	want := []string{"a=é1", "=two\n lines", "=", "=last"}
	for _, text := range []string{
		stream,
		strings.ReplaceAll(stream, "\n", "\r\n"),
		strings.ReplaceAll(stream, "\n", "\r"),
		strings.NewReplacer("data: é", "data:é", "event: ", "event:", "\n\n", "\r\n\n").Replace(stream),
	} {
		for _, r := range splits(text) {
			if got, raw, _ := scan(NewScanner(r)); !slices.Equal(got, want) || raw != text {
				t.Fatalf("%q: events %q, bytes %q", text, got, raw)
			}
		}
	}
}

func TestScanner_HoldsNothingThatIsComplete(t *testing.T) {
	for _, text := range []string{"data: x\r\r", "data: x\r\n\r", ": keep-alive\n", "\n"} {
		s := NewScanner(strings.NewReader(text))
		_ = s.Fill()
		if ev, _ := s.Next(); string(ev.Raw) != text {
			t.Errorf("%q: got %q before the next read", text, ev.Raw)
		}
	}
}

func TestScanner_LargeEvents(t *testing.T) {
	big := strings.Repeat("x", 4<<20)
	events, _, _ := scan(NewScanner(strings.NewReader("data: a\n\ndata: " + big + "\n\ndata: b\n\n")))
	if !slices.Equal(events, []string{"=a", "=" + big, "=b"}) {
		t.Errorf("a 4 MiB line did not survive: %d events", len(events))
	}
	if _, _, err := scan(NewScanner(strings.NewReader(strings.Repeat(big, 17)))); !errors.Is(err, ErrTooLong) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestScanner_ReadsMuchOnlyWhileMuchIsWaiting(t *testing.T) {
	const event, events = "data: token\n\n", 1000
	for waiting, want := range map[int]int{0: smallSize / len(event), 300: smallSize / len(event), 4000: events} {
		s := NewScanner(io.MultiReader(strings.NewReader(strings.Repeat(event, events)), iotest.OneByteReader(strings.NewReader(event))))
		s.Expect(waiting)
		_ = s.Fill()
		got := 0
		for _, ok := s.Next(); ok; _, ok = s.Next() {
			got++
		}
		if got != want {
			t.Errorf("with %d bytes waiting, the first read has %d events, want %d", waiting, got, want)
		}
		for s.Fill() == nil {
			for _, ok := s.Next(); ok; {
				_, ok = s.Next()
			}
		}
		if len(s.buf) != smallSize {
			t.Errorf("after a trickle it still holds %d bytes", len(s.buf))
		}
	}
}

func TestArrayScanner(t *testing.T) {
	const text = "[{\"a\": \"}\\\"{\\\\\", \"b\": [{}]}\n,\r\n{}\n]"
	for _, r := range splits(text) {
		got, raw, _ := scan(NewArrayScanner(r))
		if !slices.Equal(got, []string{`={"a": "}\"{\\", "b": [{}]}`, "={}"}) || raw != text {
			t.Fatalf("events %q, bytes %q", got, raw)
		}
	}
}

var lineEnds = regexp.MustCompile("\r\n|\r|\n")

// plainly reads a whole stream in the most obvious way.
func plainly(text string) (events []string) {
	var name string
	var data []string
	for _, line := range append(lineEnds.Split(text, -1), "") {
		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch field = strings.TrimPrefix(field, "\ufeff"); {
		case line == "":
			if data != nil {
				events = append(events, name+"="+strings.Join(data, "\n"))
			}
			name, data = "", nil
		case field == "event":
			name = value
		case field == "data":
			data = append(data, value)
		}
	}
	return events
}

func FuzzScanner(f *testing.F) {
	f.Add("event: a\r\ndata: 1\r\n\r\n:c\rdata:2\ndata\n\n\ndata: 3")
	f.Add(`[{"a":"\"}"},{`)
	f.Fuzz(func(t *testing.T, text string) {
		want := plainly(text)
		objects, _, _ := scan(NewArrayScanner(strings.NewReader(text)))
		for _, r := range splits(text) {
			if got, raw, _ := scan(NewScanner(r)); !slices.Equal(got, want) || raw != text {
				t.Fatalf("events %q, want %q; bytes %q", got, want, raw)
			}
		}
		got, raw, _ := scan(NewArrayScanner(iotest.OneByteReader(strings.NewReader(text))))
		if !slices.Equal(got, objects) || raw != text {
			t.Fatalf("as an array: events %q, want %q; bytes %q", got, objects, raw)
		}
	})
}
