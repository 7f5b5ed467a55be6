package quality

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/record"
)

const (
	// Alpha is the chance of any false alarm in one report or comparison.
	Alpha = 0.05

	watchHours = 4 // the day is compared in watches of this length
	watches    = week.Hours / watchHours
	minDays    = 6    // that have results in both of two watches
	minEffect  = 0.02 // less may be a drift over weeks, or what the cases' means leave behind
	maxBound   = 0.2  // a wider one says nothing
	polishes   = 30
)

// An HourScore is a variant's score in an hour of the day.
type HourScore struct {
	Hour int `json:"hour"`
	Count
	Days  int                 `json:"days"`
	Score record.Opt[float64] `json:"score"`
	// Adjusted is the score that the hour would have had with cases of average difficulty.
	Adjusted record.Opt[float64] `json:"adjusted"`
}

// An HourVerdict answers whether quality follows the hour.
type HourVerdict string

// The verdicts.
const (
	Effect        HourVerdict = "effect"
	Below         HourVerdict = "below"
	TooLittleData HourVerdict = "too_little_data"
)

// An HourFinding compares the watches of the day, each with each, on the days that have results in both.
type HourFinding struct {
	Verdict HourVerdict `json:"verdict"`
	Text    string      `json:"text"`
	// Days is the most days that any two watches share.
	Days int `json:"days"`
	// Watches are the first hours of those that were compared.
	Watches []int `json:"watches"`
	// PAdjusted is corrected for the pairs of watches, and for the other variants.
	PAdjusted record.Opt[float64] `json:"p_adjusted"`
	// Gap is how far the watch that starts at Worst is below that at Best, for an effect.
	Gap   Estimate        `json:"gap"`
	Worst record.Opt[int] `json:"worst_hour"`
	Best  record.Opt[int] `json:"best_hour"`
	// Below is what no gap between the watches exceeds, with 95% confidence.
	Below record.Opt[float64] `json:"below"`
}

func (p *Production) byHour(own []observation) ([]HourScore, HourFinding) {
	scores := make([]HourScore, week.Hours)
	for hour := range scores {
		scores[hour].Hour = hour
	}
	hourOf := func(o observation) int { return o.at.In(p.zone).Hour() }
	for _, in := range groups(own, hourOf) {
		scores[hourOf(in[0])].Count = countOf(in)
	}

	graded := where(own, observation.isGraded)
	adjusted := withoutDifficulty(graded, func(o observation) int { return p.date(o.at)*week.Hours + hourOf(o) })
	for _, in := range groups(graded, hourOf) {
		s := &scores[hourOf(in[0])]
		s.Score, s.Days = record.Some(tidy(meanOf(pointsOf(in)))), len(groups(in, func(o observation) int { return p.date(o.at) }))
	}
	for _, in := range groups(adjusted, hourOf) {
		scores[hourOf(in[0])].Adjusted = record.Some(tidy(min(max(meanOf(pointsOf(in)), 0), 1)))
	}

	var days [][watches][]point
	for _, day := range groups(adjusted, func(o observation) int { return p.date(o.at) }) {
		var byWatch [watches][]point
		for _, o := range day {
			byWatch[hourOf(o)/watchHours] = append(byWatch[hourOf(o)/watchHours], o.point)
		}
		days = append(days, byWatch)
	}
	return scores, compareWatches(days)
}

// withoutDifficulty fits score = time + case by alternating means, so that cases are compared only within one time,
// and takes the cases' part off. A case that met one time only cannot be told from it, and is left alone.
func withoutDifficulty(graded []observation, timeOf func(observation) int) []observation {
	type item struct {
		number int
		forced record.Cache
	}
	items, times := numbering[item]{}, numbering[int]{}
	itemAt, timeAt := make([]int, len(graded)), make([]int, len(graded)) // of each observation
	for i, o := range graded {
		itemAt[i], timeAt[i] = items.of(item{o.item, o.Conditions.Want}), times.of(timeOf(o))
	}
	perItem, perTime := make([]float64, len(items)), make([]float64, len(times)) // results
	lastTime, recurs := make([]int, len(items)), make([]bool, len(items))
	for i, c := range itemAt {
		recurs[c] = recurs[c] || perItem[c] > 0 && lastTime[c] != timeAt[i]
		lastTime[c] = timeAt[i]
		perItem[c]++
		perTime[timeAt[i]]++
	}
	ofItem, ofTime := make([]float64, len(items)), make([]float64, len(times)) // the parts of a score
	for range polishes {
		clear(ofTime)
		for i, t := range timeAt {
			ofTime[t] += (graded[i].y - ofItem[itemAt[i]]) / perTime[t]
		}
		clear(ofItem)
		for i, c := range itemAt {
			if recurs[c] {
				ofItem[c] += (graded[i].y - ofTime[timeAt[i]]) / perItem[c]
			}
		}
	}
	var usual float64
	for _, c := range itemAt {
		usual += ofItem[c] / float64(len(graded))
	}
	adjusted := slices.Clone(graded)
	for i, c := range itemAt {
		adjusted[i].y -= ofItem[c] - usual
	}
	return adjusted
}

// compareWatches leaves the verdict to [judgeHours].
func compareWatches(days [][watches][]point) HourFinding {
	f := HourFinding{Watches: []int{}}
	pairs, least := 0.0, math.Inf(1)
	for a := range watches {
		for b := range a {
			var gaps []float64
			var results float64
			for _, day := range days {
				if len(day[a]) > 0 && len(day[b]) > 0 {
					gaps, results = append(gaps, meanOf(day[a])-meanOf(day[b])), results+float64(min(len(day[a]), len(day[b])))
				}
			}
			f.Days = max(f.Days, len(gaps))
			if len(gaps) < minDays {
				continue
			}
			n := float64(len(gaps))
			mean, variance := stat.MeanVariance(gaps, nil)
			// Days that agree exactly are not certain: one more result each way could have differed.
			gap, se, t := math.Abs(mean), math.Sqrt(variance/n+2/(results*results)), distuv.StudentsT{Sigma: 1, Nu: n - 1}
			f.Below = record.Some(tidy(max(f.Below.V, gap+t.Quantile(0.975)*se)))
			f.Watches, pairs = append(f.Watches, a*watchHours, b*watchHours), pairs+1
			if p := 2 * t.Survival(gap/se); p < least && gap >= minEffect {
				least = p
				best, worst, half := a, b, t.Quantile(0.975)*se
				if mean < 0 {
					best, worst = b, a
				}
				f.Gap, f.Best, f.Worst = estimate(gap, gap-half, gap+half), record.Some(best*watchHours), record.Some(worst*watchHours)
			}
		}
	}
	slices.Sort(f.Watches)
	f.Watches = slices.Compact(f.Watches)
	if pairs > 0 {
		f.PAdjusted = record.Some(min(least*pairs, 1))
	}
	return f
}

// judgeHours corrects findings that are shown together by Holm's method, and gives each its verdict.
func judgeHours(findings []*HourFinding) {
	tested := where(findings, func(f *HourFinding) bool { return f.PAdjusted.Valid })
	slices.SortStableFunc(tested, func(a, b *HourFinding) int { return cmp.Compare(a.PAdjusted.V, b.PAdjusted.V) })
	var holm float64
	for rank, f := range tested {
		holm = max(holm, min(f.PAdjusted.V*float64(len(tested)-rank), 1))
		f.PAdjusted.V = holm
	}
	for _, f := range findings {
		switch {
		case f.PAdjusted.Valid && f.PAdjusted.V <= Alpha:
			f.Verdict = Effect
		case f.Below.Valid && f.Below.V <= maxBound:
			f.Verdict = Below
		default:
			f.Verdict = TooLittleData
		}
		if f.Verdict != Effect {
			f.Gap, f.Worst, f.Best = Estimate{}, record.Opt[int]{}, record.Opt[int]{}
		}
		f.Text = f.words()
	}
}
