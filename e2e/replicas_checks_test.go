//go:build unix

package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/record"
)

// get returns "" unless the answer is 200.
func (d *drill) get(url, token string) string {
	req, _ := http.NewRequestWithContext(d.Context(), http.MethodGet, url, nil)
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return ""
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		return ""
	}
	return string(body)
}

// endedJobs returns them by their answers.
func (d *drill) endedJobs() map[string]*jobs.View {
	ended := map[string]*jobs.View{}
	for line := range strings.Lines(d.get(d.nginx+"/v1/jobs/results", "app-secret")) {
		v := new(jobs.View)
		check(d.T, json.Unmarshal([]byte(line), v))
		word := gjson.GetBytes(v.Response, "choices.0.message.content").Str
		if v.Status != jobs.Done || ended[word] != nil {
			d.Errorf("this failed, or is the second with its answer: %+v", v)
		}
		ended[word] = v
	}
	return ended
}

// absent returns the replica that had left addr, and not yet been replaced, at some time during an order.
func (d *drill) absent(addr string, o order) *replica {
	for i, r := range d.all {
		next := slices.IndexFunc(d.all[i+1:], func(later *replica) bool { return later.addr == addr })
		if r.addr == addr && next >= 0 && o.ended.After(r.leftAt) && o.began.Before(d.all[i+1+next].readyAt) {
			return r
		}
	}
	return nil
}

// servedBy returns the process whose answer the client got, or nil if none is known to have been asked.
func (d *drill) servedBy(o order) *replica {
	for _, r := range slices.Backward(d.all) {
		if visits := d.outside.visits[o.word]; len(visits) > 0 && r.name == visits[len(visits)-1].from {
			return r
		}
	}
	for _, r := range d.all { // an open breaker or a spent key keeps a call from the provider
		if r.addr == o.tried[len(o.tried)-1] && o.began.Before(r.leftAt) {
			return r
		}
	}
	return nil
}

// checkTraffic excuses only a reply that the kill cut, and a job that came while PostgreSQL was away.
// Nor may nginx have hidden an error of a living replica by trying another.
func (d *drill) checkTraffic() {
	var calls, cut, refused, passedOn int
	for _, o := range d.orders {
		if len(o.tried) == 0 {
			d.Fatalf("nginx did not answer: %+v", o)
		}
		last := len(o.tried) - 1
		if slices.ContainsFunc(o.tried[:last], func(addr string) bool { return d.absent(addr, o) == nil }) {
			d.Errorf("nginx gave up on a living replica: %+v", o)
		}
		if passedOn += min(last, 1); !isJob(o.word) {
			calls++
		}
		inOutage := func(away [2]time.Time) bool { return o.ended.After(away[0]) && o.began.Before(away[1]) }
		switch gone := d.absent(o.tried[last], o); {
		case o.whole:
		case gone != nil && gone.killed && o.began.Before(gone.leftAt.Add(time.Second)):
			cut++
		case isJob(o.word) && o.status == http.StatusServiceUnavailable && slices.ContainsFunc(d.outages, inOutage):
			refused++
		default:
			d.Errorf("this failed: %+v", o)
		}
	}
	d.Logf("%d calls, of which the kill cut %d; %d jobs were refused while PostgreSQL was away; nginx passed %d requests on", calls, cut, refused, passedOn)
}

func (d *drill) checkJobs(ended map[string]*jobs.View) {
	var accepted, repeated, resent int
	for _, o := range d.orders {
		if isJob(o.word) && o.whole {
			if accepted++; ended[o.word] == nil || ended[o.word].ID != o.id {
				d.Errorf("job %s asked for %s, which went to %+v", o.id, o.word, ended[o.word])
			}
		}
	}
	dead := d.all[slices.IndexFunc(d.all, func(r *replica) bool { return r.killed })]
	for word, v := range ended {
		visits := d.outside.visits[word]
		for _, earlier := range visits[:len(visits)-1] {
			if earlier.refused {
				continue
			}
			if repeated++; earlier.from != dead.name || v.Repeats == 0 {
				d.Errorf("job %s was called again, by %+v, and owns up to %d repeats", word, visits, v.Repeats)
			}
		}
		if len(d.outside.messages["job.done "+v.ID]) != 1 {
			d.Errorf("the end of job %s was told of in %v", word, d.outside.messages["job.done "+v.ID])
		}
	}
	for _, ids := range d.outside.messages {
		for _, deliveries := range ids {
			resent += deliveries - 1
		}
	}
	equal(d.T, "subjects of messages", len(d.outside.messages), len(ended)+1)
	equal(d.T, "messages of the alert", len(d.outside.messages["alert.firing doomed"]), 1)
	for _, deliveries := range d.outside.messages["alert.firing doomed"] {
		equal(d.T, "deliveries of the alert", deliveries, 1)
	}
	equal(d.T, "a call that the kill cut off was repeated", repeated > 0, true)
	d.Logf("%d jobs got a 202, and %d more were stored; %d calls were repeated, and %d messages sent again", accepted, len(ended)-accepted, repeated, resent)
}

// checkRecords wants each replica to lack just as many records as it says that it dropped. The killed one could not
// say, so all that it lacks must be from its end: lastMoments is how long before the kill the first of them ended.
func (d *drill) checkRecords(ended map[string]*jobs.View) (dropped int, lastMoments time.Duration) {
	stored, ofWord := map[string]bool{}, map[string]int{}
	all := d.up[0].records(d.T)
	for _, r := range all {
		if stored[r.ID] {
			d.Errorf("record %s is stored twice", r.ID)
		}
		if stored[r.ID] = true; r.Outcome == record.OK {
			ofWord[r.Tags["word"]]++
		}
	}
	for word, n := range ofWord {
		if visits := d.outside.visits[word]; n > len(visits) || isJob(word) && n > 1 {
			d.Errorf("%s has %d records of an answer, and was called by %+v", word, n, visits)
		}
	}
	for word, v := range ended {
		if !stored[v.RequestID.V] {
			d.Errorf("job %s has no record", word)
		}
	}
	missing, newest := map[*replica][]time.Time{}, map[*replica]time.Time{}
	for _, o := range d.orders {
		switch r := d.servedBy(o); {
		case isJob(o.word) || !o.whole:
		case !stored[o.id]:
			missing[r] = append(missing[r], o.ended)
		case o.ended.After(newest[r]):
			newest[r] = o.ended
		}
	}
	equal(d.T, "missing records of no replica", len(missing[nil]), 0)
	for _, r := range d.all {
		if dropped += r.dropped; !r.killed {
			equal(d.T, "missing records of "+r.name, len(missing[r]), r.dropped)
		} else if len(missing[r]) > 0 {
			first := slices.MinFunc(missing[r], time.Time.Compare)
			if lastMoments = r.leftAt.Sub(first); newest[r].IsZero() || newest[r].Sub(first) > time.Second { // clients may note their ends out of order
				d.Errorf("the killed replica lacks a record of %v, and its last is of %v", first, newest[r])
			}
			d.Logf("the kill lost %d records, of its last %.2f s", len(missing[r]), lastMoments.Seconds())
		}
	}
	d.Logf("%d records are stored, and %d were dropped and counted", len(all), dropped)
	return dropped, lastMoments
}
