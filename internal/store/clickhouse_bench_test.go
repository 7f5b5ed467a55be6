//go:build unix

package store

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/testkit"
)

// BenchmarkEngines does the same work on SQLite and on ClickHouse.
func BenchmarkEngines(b *testing.B) {
	clickHouseServer = testkit.StartClickHouse(b)
	newRecords = clickHouseServer.NewURL
	for name, size := range map[string]int{"SQLite": maxBatch, "ClickHouse": clickHouseBatch} {
		b.Run(name+"/calls", func(b *testing.B) {
			s, records := storeOf(b), newMaker(1).calls(size, monday, time.Second)
			benchmarkWrites(b, records, func() error { return s.append(b.Context(), newBatch("node", records), nil) })
		})
		b.Run(name+"/imports", func(b *testing.B) {
			s, records := storeOf(b), newMaker(1).calls(size, monday, time.Second, imported)
			benchmarkWrites(b, records, func() error { return s.Append(b.Context(), records) })
		})
		b.Run(name+"/reads", func(b *testing.B) {
			s := storeOf(b)
			for m, week := newMaker(1), 0; week < 6; week++ {
				check(b, s.append(b.Context(), newBatch("node", m.calls(20_000, monday.AddDate(0, 0, 7*week), 7*day)), nil))
			}
			b.Run("rollups", func(b *testing.B) {
				for b.Loop() {
					sum(b, s, rollup.Attempts, Filter{})
				}
			})
			b.Run("newest", func(b *testing.B) {
				for b.Loop() {
					collect(b, s.Records(b.Context(), RecordQuery{NewestFirst: true, Limit: 100}))
				}
			})
			b.Run("sample", func(b *testing.B) {
				for b.Loop() {
					must(s.Sample(b.Context(), Filter{}, 80_000, func(*record.Record, float64) {}))(b)
				}
			})
		})
	}
}

func benchmarkWrites(b *testing.B, records []*record.Record, write func() error) {
	before := serverCPU(b)
	serial, began := 0, cpu(b)
	for at := monday; b.Loop(); at = at.Add(time.Second) {
		renew(records, &serial, at)
		check(b, write())
	}
	reportCPU(b, began, serial, "record")
	b.ReportMetric(float64(serial)/b.Elapsed().Seconds(), "records/s")
	b.ReportMetric(float64((serverCPU(b)-before).Microseconds())/float64(serial), "server-cpu-µs/record")
}

// serverCPU restarts ClickHouse, since a child's time is told only once it has ended.
func serverCPU(b *testing.B) time.Duration {
	if !strings.Contains(b.Name(), "ClickHouse/") {
		return 0
	}
	clickHouseServer.Crash()
	defer clickHouseServer.Start()
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
