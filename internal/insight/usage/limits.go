package usage

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/allowance"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/store"
)

// A Limit is how one of a key's limits stands in its present hour, day, week or month.
type Limit struct {
	Key     string    `json:"key"`
	Setting string    `json:"setting"` // rate, tokens or spend_usd
	Amount  float64   `json:"amount"`
	Period  string    `json:"period"`
	Used    float64   `json:"used"`
	Renews  time.Time `json:"renews"`
}

// LimitColumns name what [Limit.Cells] returns.
var LimitColumns = []string{"Limit", "Used", "Share", "Starts again"}

// Cells returns the limit in words.
func (l Limit) Cells(zone *time.Location) []string {
	amount := func(v float64) string {
		switch l.Setting {
		case "rate":
			return story.Plural(int64(v), "call")
		case "tokens":
			return story.Plural(int64(v), "token")
		}
		return story.Dollars(v)
	}
	return []string{amount(l.Amount) + " each " + l.Period, amount(l.Used), story.Percent(l.Used / l.Amount), l.Renews.In(zone).Format("Mon 2 Jan 15:04")}
}

// AddLimits reads what the replicas have counted against cfg's limits, for one key or all.
func (r *Result) AddLimits(ctx context.Context, db *store.Store, cfg *config.Config, only string, now time.Time) error {
	sums, err := db.KeyUses(ctx, now)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Keys)) {
		key := cfg.Keys[name]
		for m, limit := range key.Allowances() {
			if limit.Per < config.Hourly || only != "" && name != only {
				continue
			}
			starts, ends := allowance.Bounds(limit.Per, now, cfg.Timezone.Location)
			l := Limit{Key: name, Setting: allowance.Measure(m).Setting(), Amount: limit.Amount, Period: limit.Per.String(), Renews: ends}
			for _, sum := range sums {
				if sum.Key == name && sum.Starts == starts.Unix() && sum.Ends == ends.Unix() {
					l.Used = figure.Round(allowance.UseOf(sum)[m], 9)
				}
			}
			r.Limits = append(r.Limits, l)
		}
	}
	return nil
}
