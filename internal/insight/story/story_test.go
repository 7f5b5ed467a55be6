package story

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hourgate/hourgate/internal/record"
)

var null record.Opt[float64]

func ms(v float64) record.Opt[float64] { return record.Some(v) }

// stream returns a streamed success with the given marks.
func stream(thinking record.Thinking, firstByte, firstToken, firstAnswer, total record.Opt[float64]) record.Result {
	return record.Result{Provider: "p", Model: "m", Stream: true, Outcome: record.OK, Timing: record.Timing{
		Thinking: thinking, FirstByteMS: firstByte, FirstTokenMS: firstToken, FirstAnswerMS: firstAnswer, TotalMS: total,
	}}
}

func failure(o record.Outcome, total float64) record.Result {
	return record.Result{Provider: "p", Model: "m", Outcome: o, Timing: record.Timing{TotalMS: ms(total)}}
}

func sketch(phases []Phase) string {
	var parts []string
	for _, p := range phases {
		parts = append(parts, fmt.Sprintf("%s %v..%v", p.Kind, p.StartMS, p.EndMS))
	}
	return strings.Join(parts, ", ")
}

func TestPhases(t *testing.T) {
	plain := stream(record.NoThinking, ms(900), null, null, ms(905))
	plain.Stream = false
	served := stream(record.NoThinking, ms(400), ms(500), ms(500), ms(900))
	for name, tt := range map[string]struct {
		r    record.Record
		want string
	}{
		"shown thinking": {
			record.Record{BeforeMS: ms(350), QueueMS: ms(20), Result: stream(record.ShownThinking, ms(100), ms(300), ms(800), ms(1000))},
			"before -350..0, queue 0..20, wait 20..100, prefill 100..300, thinking 300..800, answer 800..1000",
		},
		"hidden thinking": {
			record.Record{Result: stream(record.HiddenThinking, ms(100), ms(800), ms(800), ms(1000))},
			"wait 0..100, hidden 100..800, answer 800..1000",
		},
		"thinking to the end": {
			record.Record{Result: stream(record.ShownThinking, ms(100), ms(100), null, ms(1000))},
			"wait 0..100, thinking 100..1000",
		},
		"plain":            {record.Record{Result: plain}, "wait 0..900, answer 900..905"},
		"only a total":     {record.Record{Result: stream("", null, null, null, ms(70))}, "unsplit 0..70"},
		"no answer mark":   {record.Record{Result: stream("", null, ms(30), null, ms(70))}, "wait 0..30, unsplit 30..70"},
		"silent provider":  {record.Record{Result: failure(record.Timeout, 3000)}, "wait 0..3000"},
		"nothing measured": {record.Record{}, ""},
		"microseconds in the gateway": {
			record.Record{QueueMS: ms(0.002), Result: served, Attempts: []record.Attempt{{StartMS: 0.1, Result: served}}},
			"wait 0..400, prefill 400..500, answer 500..900",
		},
		"slow upload, then a queue": {
			record.Record{QueueMS: ms(50), Result: served, Attempts: []record.Attempt{{StartMS: 350, Result: served}}},
			"gateway 0..300, queue 300..350, wait 350..400, prefill 400..500, answer 500..900",
		},
		"rejected":          {record.Record{Result: failure(record.Rejected, 0.2)}, "gateway 0..0.2"},
		"left while queued": {record.Record{QueueMS: ms(699.9), Result: failure(record.ClientGone, 700)}, "queue 0..700"},
		"retry": {
			record.Record{Result: served, Attempts: []record.Attempt{{Result: failure(record.Overloaded, 290)}, {StartMS: 300, Result: served}}},
			"earlier 0..300, wait 300..400, prefill 400..500, answer 500..900",
		},
		"hedge that lost": {
			record.Record{Result: served, Attempts: []record.Attempt{{Result: served}, {StartMS: 300, Result: failure(record.Cancelled, 200)}}},
			"wait 0..400, prefill 400..500, answer 500..900",
		},
	} {
		if got := sketch(Phases(&tt.r)); got != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, tt.want)
		}
	}
}

func TestPhases_TileTheCallWhateverTheMarks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mark := func(name string) record.Opt[float64] {
			if rapid.Bool().Draw(t, name+" is null") {
				return null
			}
			return ms(rapid.Float64Range(-10, 1000).Draw(t, name))
		}
		thinking := rapid.SampledFrom([]record.Thinking{"", record.ShownThinking, record.HiddenThinking}).Draw(t, "thinking")
		total := rapid.Float64Range(0, 1000).Draw(t, "total")
		r := record.Record{QueueMS: mark("queue"), Result: stream(thinking, mark("byte"), mark("token"), mark("answer"), ms(total))}
		r.Outcome = rapid.SampledFrom(record.Outcomes).Draw(t, "outcome")
		var at float64
		for _, p := range Phases(&r) {
			if p.StartMS != at || p.MS() <= 0 || p.Label == "" {
				t.Fatalf("phase %+v follows %v", p, at)
			}
			at = p.EndMS
		}
		if at != total {
			t.Fatalf("phases end at %v, want %v", at, total)
		}
	})
}

func TestOf_TellsARetriedCall(t *testing.T) {
	overloaded := failure(record.Overloaded, 310)
	overloaded.Status, overloaded.Error = record.Some[int64](529), "busy"
	r := &record.Record{
		Result: stream(record.ShownThinking, ms(500), ms(700), ms(1900), ms(4200)),
		Edits:  []string{"model"}, Reason: "the first target failed",
		Attempts: []record.Attempt{
			{Kind: record.First, Result: overloaded},
			{Kind: record.Retry, StartMS: 400, Result: stream(record.ShownThinking, ms(100), ms(300), ms(1500), ms(3800))},
		},
	}
	r.Usage = record.Usage{InputTokens: record.Some[int64](1000), CachedTokens: record.Some[int64](900), ThinkingTokens: record.Some[int64](64)}
	r.Cache = record.Warm
	s := Of(r)
	if want := "Began to answer after 1.90 s, and finished in 4.20 s."; s.Headline != want {
		t.Errorf("headline %q, want %q", s.Headline, want)
	}
	want := []string{
		"It took 2 attempts.",
		"The first token came after 700 ms.",
		"The model showed its thinking for 1.20 s (64 tokens) before it answered.",
		"The prompt cache was warm: 900 of 1,000 input tokens came from it.",
		"Its price is unknown, which is not the same as free.",
		"Hourgate edited the request: the model's name.",
		"Why this target: the first target failed.",
	}
	if !slices.Equal(s.Sentences, want) {
		t.Errorf("sentences:\n%s", strings.Join(s.Sentences, "\n"))
	}
	first, retry := s.Attempts[0], s.Attempts[1]
	if first.Summary != "Overloaded (HTTP 529) after 310 ms" || first.Error != "busy" || first.Served || !retry.Served {
		t.Errorf("attempts %+v", s.Attempts)
	}
	if got, want := sketch(retry.Phases), "wait 400..500, prefill 500..700, thinking 700..1900, answer 1900..4200"; got != want {
		t.Errorf("the retry's phases are %s, want %s", got, want)
	}
}

func TestOf_NullIsNeverZero(t *testing.T) {
	r := &record.Record{}
	r.InputTokens, r.CachedTokens = record.Some[int64](12), record.Some[int64](0)
	got := map[string]Fact{}
	for _, section := range Of(r).Sections {
		for _, f := range section.Facts {
			got[f.Name] = f
		}
	}
	for _, want := range []Fact{
		{"First answer", NotMeasured, true}, {"Total", NotMeasured, true}, {"Rate", NotMeasured, true},
		{"Output", NotMeasured, true}, {"Cost", PriceUnknown, true}, {"Read from cache", "0", false},
	} {
		if got[want.Name] != want {
			t.Errorf("got %+v, want %+v", got[want.Name], want)
		}
	}
}

func TestOf_ExplainsEveryFailure(t *testing.T) {
	for _, o := range record.Outcomes[1:] {
		s := Of(&record.Record{Result: failure(o, 5)})
		blameless := o == record.Cancelled
		if strings.HasPrefix(s.Headline, string(o)) || len(s.Sentences) == 0 || (s.Fault == NoFault) != blameless {
			t.Errorf("%s: %+v", o, s)
		}
	}
	if Blame(record.ClientGone) != ClientFault || Blame(record.Truncated) != ProviderFault || Blame(record.Rejected) != GatewayFault {
		t.Error("the wrong party is blamed")
	}
}

func TestFormats(t *testing.T) {
	for _, tt := range [][2]string{
		{Duration(0), "0 ms"}, {Duration(0.004), "0.004 ms"}, {Duration(0.42), "0.42 ms"}, {Duration(9.96), "10 ms"},
		{Duration(999.4), "999 ms"}, {Duration(999.6), "1.00 s"}, {Duration(9996), "10.0 s"},
		{Duration(119_600), "2 min 00 s"}, {Duration(902_000), "15 min 02 s"}, {Duration(3_599_900), "1 h 00 min"},
		{Duration(-350), "-350 ms"}, {Measured(null), NotMeasured},
		{Cost(null), PriceUnknown}, {Cost(ms(0)), "$0"}, {Cost(ms(0.00000024)), "$0.00000024"},
		{Cost(ms(0.0123)), "$0.012"}, {Cost(ms(0.999)), "$1.00"}, {Cost(ms(12345.678)), "$12,345.68"},
		{Cost(ms(0.0994)), "$0.099"}, {Cost(ms(0.0996)), "$0.10"}, {Cost(ms(0.00996)), "$0.010"},
		{Count(999), "999"}, {Count(-123456), "-123,456"}, {Count(1234567), "1,234,567"},
		{Rate(61.25), "61.2 tokens/s"}, {Rate(1800), "1,800 tokens/s"}, {Plural(1, "call"), "1 call"},
		{Outcome("new_word"), "new_word"},
	} {
		if tt[0] != tt[1] {
			t.Errorf("got %q, want %q", tt[0], tt[1])
		}
	}
}
