//go:build bench

package promptcache

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/promptcache"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// prompt returns about 200 KB of source code, in so many messages.
func prompt(messages int) []byte {
	const line = "\tif err := store.Append(ctx, records); err != nil { // the batch is kept for the next try\n"
	text := strings.Repeat(line, 4) + "\t\treturn fmt.Errorf(\"append: %w\", err)\n"
	text = strings.Repeat(text, max(200_000/messages/len(text), 1))
	var list []string
	for i := range messages {
		list = append(list, fmt.Sprintf(`{"role":%q,"content":[{"type":"text","text":%q}]}`, []string{"user", "assistant"}[i%2], text))
	}
	return []byte(`{"model":"m","system":"You review code.","messages":[` + strings.Join(list, ",") + `]}`)
}

func BenchmarkTurn(b *testing.B) {
	cfg, to := &config.Config{}, config.Target{Provider: "anthropic", Model: "claude-sonnet-4-5"}
	for _, messages := range []int{1, 41, 401} {
		body, rec := prompt(messages), &record.Record{PrefixHash: "p"}
		req := &wire.Request{Endpoint: wire.Endpoint{Dialect: record.Messages, Operation: record.Generate}}
		conversations, marker := promptcache.NewConversations(cfg), promptcache.NewMarker(cfg)
		var check time.Duration
		run := func(name string, do func()) {
			b.Run(fmt.Sprintf("%d messages/%s", messages, name), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					do()
				}
				if each := b.Elapsed() / time.Duration(b.N); name == "check" {
					check = each
				} else if check > 0 {
					b.ReportMetric(float64(each)/float64(check), "checks")
				}
			})
		}
		parse := func() {
			if err := req.Parse(body); err != nil {
				b.Fatal(err)
			}
		}
		parse()
		run("check", parse)
		run("find", func() {
			turn := conversations.Find(time.Now(), req, rec)
			conversations.Served(&turn, &record.Attempt{})
		})
		run("mark", func() { marker.Mark(time.Now(), req, to, rec) })
	}
}
