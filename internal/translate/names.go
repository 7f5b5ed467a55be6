package translate

import (
	"crypto/sha256"
	"math/big"
	"strconv"
	"strings"

	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// digest returns letters and digits that stand for text, at nearly 6 bits each.
func digest(text string, length int) string {
	sum := sha256.Sum256([]byte(text))
	digits := new(big.Int).SetBytes(append([]byte{1}, sum[:]...)).Text(62)
	return digits[len(digits)-length:]
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// plain returns text with all but letters, digits, _ and - made _.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if isAlphanumeric(r) || r == '-' {
			return r
		}
		return '_'
	}, text)
}

// callIDs maps the IDs of a conversation's calls, in order, to ones that a target
// takes. Each depends only on what precedes it, so later turns map it the same.
type callIDs struct {
	*fitting
	given map[string]bool
	uses  map[string]int
	open  map[string][]string
}

func (f *fitting) callIDs() *callIDs {
	return &callIDs{fitting: f}
}

const mistralID = 9 // the one length that it takes

func (ids *callIDs) accepts(id string) bool {
	switch {
	case id == "":
		return false
	case ids.to.Kind == "mistral":
		return len(id) == mistralID && !strings.ContainsFunc(id, func(r rune) bool { return !isAlphanumeric(r) })
	}
	terms := ids.terms()
	return (terms.MaxCallID == 0 || len(id) <= terms.MaxCallID) && (!terms.PlainCallIDs || plain(id) == id)
}

// call returns the ID for a call. One that has been used stays, unless the dialect refuses that.
func (ids *callIDs) call(id string) string {
	if ids.given == nil { // most conversations have no call
		ids.given, ids.uses, ids.open = map[string]bool{}, map[string]int{}, map[string][]string{}
	}
	mapped := id
	for !ids.accepts(mapped) || ids.given[mapped] && (ids.terms().UniqueCallIDs || mapped != id) {
		ids.uses[id]++
		if seed := strconv.Itoa(ids.uses[id]) + " " + id; ids.to.Kind == "mistral" {
			mapped = digest(seed, mistralID)
		} else {
			mapped = "call_" + digest(seed, 24)
		}
	}
	ids.given[mapped], ids.open[id] = true, append(ids.open[id], mapped)
	return mapped
}

// result returns the ID that was given to the call which a result answers.
func (ids *callIDs) result(id string) string {
	open := ids.open[id]
	if len(open) == 0 {
		return id
	}
	ids.open[id] = open[1:]
	return open[0]
}

func (c *conversion) nameCalls() {
	ids := c.callIDs()
	for p := range c.Parts() {
		switch id := p.ID; p.Kind {
		case neutral.CallPart:
			if p.ID = ids.call(id); p.ID != id {
				c.Change("tool call IDs", "replaced")
			}
		case neutral.ResultPart:
			p.ID = ids.result(id)
		}
	}
}

// toolName returns the name by which the target is to know a tool. taken has
// the names of the tools that are in no namespace.
func (c *conversion) toolName(t neutral.ToolName, taken map[string]bool) string {
	const longest, tail = 64, 10
	name := t.Name
	if t.Namespace != "" {
		name = strings.TrimSuffix(t.Namespace, "__") + "__" + name
	}
	safe := plain(name)
	if safe == "" || c.terms().ToolsStartWithLetter && (safe[0] == '-' || '0' <= safe[0] && safe[0] <= '9') {
		safe = "_" + safe
	}
	if safe == name && len(name) <= longest && (t.Namespace == "" || !taken[name]) {
		return name
	}
	return safe[:min(len(safe), longest-tail-1)] + "_" + digest(t.Namespace+"\x00"+t.Name, tail)
}
