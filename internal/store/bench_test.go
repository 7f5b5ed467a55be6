//go:build unix

package store

import (
	"fmt"
	"log/slog"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/testkit"
)

const sixWeeks = 42 * day

// cpu returns the time that the process has run, in the kernel and the
// collector too. Unlike elapsed time, it changes little on a busy machine.
func cpu(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func reportCPU(b *testing.B, since time.Duration, per int, unit string) {
	b.ReportMetric(float64((cpu(b)-since).Nanoseconds())/1e3/float64(per), "cpu-µs/"+unit)
}

// renew makes old records into the next ones, as cheaply as it can.
func renew(records []*record.Record, serial *int, at time.Time) {
	for _, r := range records {
		*serial++
		r.ID, r.At = fmt.Sprintf("0195a3c2-7e10-7000-8000-%012x", *serial), at
	}
}

// plain makes a call into the smallest that is common: one that was not
// streamed, with no key, system prompt, SLO or price.
func plain(r *record.Record) {
	r.Key, r.PrefixHash, r.Good, r.Fingerprint, r.Region = "", "", record.Opt[bool]{}, "", ""
	r.Stream, r.Cache, r.CachedTokens, r.CostUSD = false, "", record.Opt[int64]{}, record.Opt[float64]{}
	r.Timing = record.Timing{FirstByteMS: r.FirstByteMS, TotalMS: r.TotalMS, Thinking: r.Thinking}
}

var shapes = []struct {
	name string
	edit func(*record.Record)
}{{"plain", plain}, {"streamed", func(*record.Record) {}}}

func BenchmarkAppend(b *testing.B) {
	for _, shape := range shapes {
		for _, size := range []int{5, 100, maxBatch} {
			b.Run(fmt.Sprintf("%s/batch=%d", shape.name, size), func(b *testing.B) {
				s, records, serial := storeOf(b), newMaker(1).calls(size, monday, time.Second, shape.edit), 0
				b.ReportAllocs()
				start := cpu(b)
				for b.Loop() {
					renew(records, &serial, monday.Add(time.Duration(serial)*time.Millisecond))
					check(b, s.Append(b.Context(), records))
				}
				reportCPU(b, start, b.N*size, "record")
			})
		}
	}
}

// BenchmarkWriter adds 8,000 records in each iteration, over one second. What
// pacing and copying them costs alone is taken off.
func BenchmarkWriter(b *testing.B) {
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) { benchmarkWriter(b, newMaker(1).calls(400, monday, time.Second, shape.edit)) })
	}
}

func benchmarkWriter(b *testing.B, model []*record.Record) {
	s, serial := storeOf(b), 0
	offer := func(add func(*record.Record)) {
		for range 20 {
			renew(model, &serial, time.Now())
			for _, r := range model {
				add(new(*r))
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	start := cpu(b)
	offer(func(*record.Record) {})
	overhead := cpu(b) - start

	w := NewWriter(s, "bench", slog.Default())
	start = cpu(b)
	for b.Loop() {
		offer(w.Add)
	}
	check(b, w.Close())
	check(b, s.Maintain(b.Context(), time.Now(), usualRetention))
	reportCPU(b, start+overhead*time.Duration(b.N), b.N*8000, "record")
	wantCalls(b, s, int64(b.N)*8000)
}

// BenchmarkHistory appends 100,000 records over six weeks, and compacts them.
func BenchmarkHistory(b *testing.B) {
	m := newMaker(1)
	m.models = 10
	records := m.calls(100_000, monday, sixWeeks)
	var waiting, appending, compacting time.Duration
	for b.Loop() {
		began, start := time.Now(), cpu(b)
		s := storeOf(b, records...)
		appended := cpu(b)
		waiting += time.Since(began)
		check(b, s.Maintain(b.Context(), monday, Retention{}))
		appending, compacting = appending+appended-start, compacting+cpu(b)-appended
		b.ReportMetric(float64(number(b, s, `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`))/1e5, "B/record")
	}
	b.ReportMetric(waiting.Seconds()/float64(b.N), "s/append")
	b.ReportMetric(appending.Seconds()/float64(b.N), "cpu-s/append")
	b.ReportMetric(compacting.Seconds()/float64(b.N), "cpu-s/compact")
}

// sixWeeksOfRollups returns a store with the rollups of about n calls in 20
// series, and none of their records.
func sixWeeksOfRollups(b *testing.B, n int) *Store {
	const quarters = int(sixWeeks / rollup.Width)
	s, m := storeOf(b), newMaker(1)
	m.models = 10
	var samples [16][]rollup.Block
	for i := range samples {
		samples[i] = rollup.Summarize(m.calls(n/quarters, monday, rollup.Width),
			func(rollup.Slot) *rollup.Roster { return new(rollup.Roster) })
	}
	for i := range quarters {
		for _, block := range samples[i%len(samples)] {
			block.Quarter = monday.Add(time.Duration(i) * rollup.Width).Unix()
			check(b, s.transact(b.Context(), historyLock, func(tx *txn) error { return insertBlock(tx, block, batch{}) }))
		}
	}
	return s
}

func BenchmarkSixWeeks(b *testing.B) {
	for _, calls := range []int{100_000, 1_000_000, 10_000_000} {
		s := sixWeeksOfRollups(b, calls)
		run := func(name string, do func(*testing.B)) {
			b.Run(fmt.Sprintf("calls=%d/%s", calls, name), func(b *testing.B) {
				b.ReportAllocs()
				start := cpu(b)
				for b.Loop() {
					do(b)
				}
				reportCPU(b, start, b.N, "op")
			})
		}
		run("heat_map", func(b *testing.B) {
			var week [168]rollup.Stats
			must(s.Survey(b.Context(), Filter{}, func(row *rollup.Row) {
				week[row.Quarter.Unix()/3600%168].Merge(&row.Stats, record.FirstAnswer, record.Total)
			}))(b)
			for i := range week {
				week[i].Quantile(record.FirstAnswer, 0.95)
			}
		})
		run("series", func(b *testing.B) { must(s.Series(b.Context(), monday, time.Time{}))(b) })
		run("idle_maintain", func(b *testing.B) { check(b, s.Maintain(b.Context(), monday, usualRetention)) })
	}
}

func BenchmarkRecords(b *testing.B) {
	const n = 10_000
	s := storeOf(b, newMaker(1).calls(n, monday, day)...)
	start := cpu(b)
	for b.Loop() {
		collect(b, s.Records(b.Context(), RecordQuery{}))
	}
	reportCPU(b, start, b.N*n, "record")
}

// BenchmarkReplicas appends whole batches from several stores at once.
func BenchmarkReplicas(b *testing.B) {
	postgres = testkit.StartPostgres(b)
	for _, name := range []string{"SQLite/1", "Postgres/1", "Postgres/3"} {
		b.Run(name, func(b *testing.B) {
			where, rounds := place(b), 0
			var stores []*Store
			var batches [][]*record.Record
			for range name[len(name)-1] - '0' {
				stores, batches = append(stores, openIn(b, where)), append(batches, newMaker(1).calls(maxBatch, monday, time.Second))
			}
			for serial := 0; b.Loop(); rounds++ {
				var writing errgroup.Group
				for i, s := range stores {
					renew(batches[i], &serial, monday.Add(time.Duration(rounds)*time.Second))
					writing.Go(func() error { return s.Append(b.Context(), batches[i]) })
				}
				check(b, writing.Wait())
			}
			b.ReportMetric(float64(rounds*len(stores)*maxBatch)/b.Elapsed().Seconds(), "records/s")
		})
	}
}
