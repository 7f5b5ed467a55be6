package web

import (
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/insight/usage"
)

var usagePage = analysis[*usage.Result]{
	name: "usage", heading: "Who uses what?", params: []string{"key", "tag"}, usualRange: &option{"30d", "30 days"},
	run: func(s *server, q *query, sel *selection) (*usage.Result, error) {
		o := usage.Options{Key: q.values.Get("key"), Tag: q.values.Get("tag"), Asked: q.filter}
		r, err := usage.Run(q.context(), sel.Set, o)
		if err != nil {
			return nil, err
		}
		return r, r.AddLimits(q.context(), s.Store, s.Config, o.Key, q.now)
	},
	draw: func(q *query, page *sheet, r *usage.Result) {
		const listed = 100
		page.Note = "Costs are worked out from list prices or the config's, and sum all of a call's attempts. A call counts once under each of its tags."
		if q.values.Has("key") || q.values.Has("tag") {
			page.Lead.Switches = []switcher{{"Keys and tags", []link{{Label: "All keys and tags", URL: q.linkWith("key", "", "tag", "")}}}}
		}
		page.add(panel{Finding: &finding{Headline: r.Headline, Sentences: r.Notes}})
		caption := func(all int, usual string) string {
			if all > listed {
				return usual + " These are the dearest of " + story.Count(all) + "; the JSON has them all."
			}
			return usual
		}
		page.add(panel{Table: &table{
			Title: "By key", Caption: caption(len(r.Keys), "Choose one to see only its tags."), Head: append([]string{"Key"}, usage.Columns...),
			Rows: each(r.Keys[:min(len(r.Keys), listed)], func(k usage.Key) tableRow {
				row := tableRow{link{Label: k.Name()}, cells(k.Cells()...)}
				if k.Key.Valid {
					row.URL = q.linkWith("key", k.Key.V)
				}
				return row
			}),
		}})
		page.add(panel{Table: &table{
			Title: "Limits", Caption: "As all replicas have counted, whatever the filters.", Head: append([]string{"Key"}, usage.LimitColumns...),
			Rows: each(r.Limits, func(l usage.Limit) tableRow {
				row := tableRow{link{Label: l.Key}, cells(l.Cells(q.zone)...)}
				if l.Used >= l.Amount {
					row.Cells[2].Mood = bad
				}
				return row
			}),
		}})
		page.add(panel{Table: &table{
			Title: "By tag", Caption: caption(len(r.Tags), "Choose one to see only that tag's values."), Head: append([]string{"Tag"}, usage.Columns...),
			Rows: each(r.Tags[:min(len(r.Tags), listed)], func(t usage.Tag) tableRow {
				return tableRow{link{Label: t.Name(), URL: q.linkWith("tag", t.Tag)}, cells(t.Cells()...)}
			}),
		}})
	},
}
