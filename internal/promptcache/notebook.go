package promptcache

import (
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hourgate/hourgate/internal/timenote"
)

// These bound a Notebook's memory. A turn takes one note, or none, and two to nine names.
const maxNotes, maxNoteNames = 1 << 16, 1 << 18

// searched is how many messages back a known turn is looked for.
const searched = 2000

// A Notebook adds the time to a conversation's newest message, and puts back the notes that its earlier
// ones had, which the client never saw. It keeps hashes and its own notes, and is safe for concurrent use.
//
// A turn is known by all the messages up to it, and by the reply that it got. So two users who open
// alike, and two replies to one question, each lead back to their own note.
type Notebook struct {
	// OnAdd may be set before first use, to be told what each turn adds. It must not block.
	OnAdd func(NotebookCopy)

	names *lru.Cache[uint64, uint64] // to the ID of the last note that a turn was sent with, or 0
	notes *lru.Cache[uint64, *entry]
}

// An entry is a note where it was put. It is never changed.
type entry struct {
	timenote.Note
	Place  int    // among the messages that are not the model's or the system's
	Joined bool   // see [slot.fill]
	Before uint64 // the ID of the conversation's note before it, or 0
}

func (e *entry) id() uint64 {
	joined := uint64(0)
	if e.Joined {
		joined = 1
	}
	return mix(e.Before, uint64(e.Place), joined, hash(e.Text))
}

// NewNotebook returns an empty Notebook.
func NewNotebook() *Notebook {
	b := new(Notebook)
	b.names, _ = lru.New[uint64, uint64](maxNoteNames) // fails only for a size under 1
	b.notes, _ = lru.New[uint64, *entry](maxNotes)
	return b
}

// An ask is a message of the user's or of a tool's.
type ask struct {
	*message
	history uint64 // of all up to it
	reply   echo   // the next after it, if any
	round   int    // how many replies come before it
}

// asksOf sums up replies by their answers alone, since clients drop thinking from older turns.
func asksOf(history uint64, messages []message) (asks []ask) {
	round, answered := 0, 0
	for i := 0; i < len(messages); {
		end := i + 1
		switch m := &messages[i]; m.from {
		case user, tool:
			history = mix(history, decodedDigest(m.raw))
			asks = append(asks, ask{message: m, history: history, round: round})
		case assistant:
			for end < len(messages) && messages[end].from == assistant {
				end++
			}
			reply := echoIn(messages[i:end])
			for ; answered < len(asks); answered++ {
				asks[answered].reply = reply
			}
			history, round = mix(history, reply.text), round+1
		}
		i = end
	}
	return asks
}

// trail returns a note that is at or before a place, after those that led to it.
func (b *Notebook) trail(id uint64, place int) (entries []*entry) {
	for e, ok := b.notes.Get(id); ok && e.Place >= 0 && e.Place <= place; e, ok = b.notes.Get(e.Before) {
		entries, place = append(entries, e), e.Place-1
	}
	slices.Reverse(entries)
	return entries
}
