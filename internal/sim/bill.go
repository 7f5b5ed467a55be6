package sim

import (
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/sim/dialect"
	"github.com/hourgate/hourgate/internal/sim/llm"
)

// A Bill is what the provider did for one call that generates, whether or not its caller stayed
// to the end: all the input, and the output that it had made by then. A refusal has none.
type Bill struct {
	llm.Usage
	At      time.Time
	Model   string
	Opening string        // the first bytes of the prompt, by which a test can tell its calls apart
	Took    time.Duration // 0 if Later
	Later   bool          // an item of a batch, or a background response
}

func newBill(prompt *llm.Prompt, reply *llm.Reply) Bill {
	const openingBytes = 32
	b := Bill{Usage: reply.Usage, At: reply.Created, Model: prompt.Model}
	if len(prompt.Parts) > 0 {
		text := prompt.Parts[0].Text
		b.Opening = strings.Clone(text[:min(len(text), openingBytes)])
	}
	return b
}

// bill notes a live call that has just ended.
func (v *visit) bill(prompt *llm.Prompt, reply *llm.Reply, s *schedule) {
	if !v.cfg.Metered {
		return
	}
	b := newBill(prompt, reply)
	b.Took = time.Since(v.start)
	b.Output = sort.Search(s.made, func(made int) bool { return s.due(made+1) > b.Took })
	b.Thinking = min(b.Thinking, b.Output)
	v.mu.Lock()
	defer v.mu.Unlock()
	v.bills = append(v.bills, b)
}

// Bills returns those of a provider that is [Config.Metered]: first the live calls that have
// ended, and then the work for later that has succeeded, whether or not it was fetched.
func (s *Server) Bills() []Bill {
	s.mu.Lock()
	bills := slices.Clone(s.bills)
	s.mu.Unlock()
	_ = s.shelf.open(func(now time.Time) *llm.Error {
		for _, b := range s.shelf.batches {
			for i, bill := range b.bills {
				if bill.Later = true; b.outcome(&b.items[i], now) == dialect.Succeeded {
					bills = append(bills, bill)
				}
			}
		}
		return nil
	})
	return bills
}
