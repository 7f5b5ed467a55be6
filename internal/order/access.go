package order

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// An access is a read or a write of a key.
type access struct {
	event   int32
	write   bool
	copied  bool // it is a write that repeats another on purpose, as a replica's does
	history *history
	version version
}

// A version is newer than those of lower level in its run. Of other runs, nothing is known.
type version struct {
	run   int32 // none if it cannot be placed
	level int64
}

func (v version) newerThan(other version) bool { return v.run == other.run && v.level > other.level }

// A history is the accesses of one key whose versions can be compared.
type history struct {
	accesses []*access
	numbered bool // every version is a number, so versions order themselves
}

// verbs says of the last word of an event's kind whether it is a write.
var verbs = map[string]bool{
	"write": true, "w": true, "put": true, "set": true, "update": true, "upsert": true, "insert": true, "delete": true,
	"commit": true, "store": true, "save": true, "cas": true, "写": true, "写入": true,
	"read": false, "r": false, "get": false, "fetch": false, "load": false, "select": false, "读": false, "读取": false,
}

func verbOf(kind string) (write, ok bool) {
	kind = strings.ToLower(kind)
	if write, ok = verbs[kind]; !ok {
		if words := strings.FieldsFunc(kind, func(r rune) bool { return !unicode.IsLetter(r) }); len(words) > 1 {
			write, ok = verbs[words[len(words)-1]]
		}
	}
	return write, ok
}

// histories groups the reads and writes by key. It also counts the events that have a version, but no kind that it knows.
func (g *graph) histories() (list []*history, unclear int) {
	byKey := map[string][]*access{}
	for i, e := range g.asLogged() {
		if e.Key == "" {
			continue
		}
		write, ok := verbOf(e.Kind)
		if !ok && e.Version != "" {
			unclear++
		}
		if !ok || !write && e.Version == "" {
			continue
		}
		byKey[e.Key] = append(byKey[e.Key], &access{event: i, write: write})
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		numbered, others := &history{numbered: true}, &history{}
		for _, a := range byKey[key] {
			n, err := strconv.ParseInt(strings.TrimLeft(g.events[a.event].Version, "vV"), 10, 64)
			a.history, a.version.level = numbered, n
			if err != nil {
				a.history = others
			}
			a.history.accesses = append(a.history.accesses, a)
		}
		// A hash may be all digits by chance. But a write with no version takes nothing from the order of numbers.
		if slices.ContainsFunc(others.accesses, func(a *access) bool { return g.events[a.event].Version != "" }) {
			for _, a := range numbered.accesses {
				a.history = others
			}
			numbered.accesses, others.accesses = nil, byKey[key]
		}
		for _, h := range [...]*history{numbered, others} {
			if len(h.accesses) > 0 {
				list = append(list, h)
			}
		}
	}
	return list, unclear
}

// versionName is the same for two spellings of one number.
func (g *graph) versionName(a *access) string {
	if a.history.numbered {
		return strconv.FormatInt(a.version.level, 10)
	}
	return g.events[a.event].Version
}

// joinReads puts each read after the write of its version, if only one wrote that. A hash can come back, so a read
// of one that is logged before its write may be of content from before the log.
func (g *graph) joinReads(h *history) {
	writer := map[string]int32{}
	for _, a := range h.accesses {
		if !a.write {
			continue
		}
		name := g.versionName(a)
		if _, twice := writer[name]; twice {
			writer[name] = none
		} else {
			writer[name] = a.event
		}
	}
	for _, a := range h.accesses {
		if w, ok := writer[g.versionName(a)]; ok && w != none && !a.write && (h.numbered || g.times[w] < g.times[g.ends[a.event]]) {
			g.join(w, g.ends[a.event], readFrom)
		}
	}
}

// placeVersions gives levels to versions that are not numbers, such as hashes. One is newer than another only if each
// write from that to this provably follows the one before. The accesses are by rank.
func (g *graph) placeVersions(h *history, s *search) {
	writer := map[string]*access{}
	var last *access
	for _, a := range h.accesses {
		if !a.write {
			continue
		}
		if last != nil {
			a.version = version{last.version.run, last.version.level + 1}
			if follows, _ := s.leads(g.ends[last.event], a.event, timed); !follows {
				a.version.run++
			}
		} else {
			a.version = version{}
		}
		name := g.versionName(a)
		if _, again := writer[name]; again { // content can come back, and its hash with it
			writer[name] = nil
		} else {
			writer[name] = a
		}
		last = a
	}
	for _, a := range h.accesses {
		if a.write {
			continue
		}
		a.version = version{run: none}
		if w := writer[g.versionName(a)]; w != nil && g.rank[w.event] < g.rank[g.ends[a.event]] {
			a.version = w.version
		}
	}
}

// byVersion sorts accesses from the oldest version to the newest, and keeps the order of those with one version.
func byVersion(accesses []*access) {
	slices.SortStableFunc(accesses, func(a, b *access) int {
		return cmp.Or(cmp.Compare(a.version.run, b.version.run), cmp.Compare(a.version.level, b.version.level))
	})
}
