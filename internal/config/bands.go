package config

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hourgate/hourgate/internal/catalog"
)

// The limits of one price.
const (
	maxBands    = 64
	maxWindows  = 24
	maxHolidays = 1000
	maxBandName = 64
)

func bandPath(list string, i int) string { return fmt.Sprintf("%s.%d", list, i+1) }

func completeBands(src *source, path string, price *catalog.Price) {
	if len(price.Bands) > maxBands {
		src.fail(path+".bands", "want up to %d bands", maxBands)
		return
	}
	if len(price.Holidays) > maxHolidays {
		src.fail(path+".holidays", "want up to %d dates or runs of dates", maxHolidays)
	}
	if slices.Contains(price.Holidays, catalog.Dates{}) {
		src.fail(path+".holidays", "has an empty item")
	}
	for i := range price.Bands {
		b, at := &price.Bands[i], bandPath(path+".bands", i)
		if len(b.Name) > maxBandName || strings.ContainsFunc(b.Name, unicode.IsControl) {
			src.fail(at+".name", "want one line of up to %d bytes", maxBandName)
		}
		completeBandTime(src, at, b, price)
		checkBandRates(src, at, b, price)
		for j, earlier := range price.Bands[:i] {
			if b.IsChange() && earlier.IsChange() && !b.Start.IsZero() && b.Start.Equal(earlier.Start) {
				src.fail(at+".from", "band %d changes the rates at the same time", j+1)
			}
		}
	}
}

func completeBandTime(src *source, path string, b *catalog.Band, price *catalog.Price) {
	read := func(key, text string) time.Time {
		if text == "" {
			return time.Time{}
		}
		// A time ago, counted from the year 1, is out of range: it would move with each restart.
		t, err := ParseTime(text, time.Time{}, price.Location())
		if err != nil {
			src.fail(path+"."+key, "want a date such as 2026-09-01, with a time such as 16:00 if need be, in the years 1970 to 9000")
		}
		return t
	}
	if b.Start, b.End = read("from", b.From), read("until", b.Until); !b.End.IsZero() && !b.End.After(b.Start) {
		src.fail(path+".until", "is not after from; a band ends as `until` begins, so for one day give the next")
	}
	switch {
	case len(b.Hours)+len(b.Days)+len(b.From)+len(b.Until) == 0:
		src.fail(path, "says nothing of when it holds; give it hours, days, from or until")
	case len(b.Hours) > maxWindows || slices.Contains(b.Hours, catalog.Hours{}):
		src.fail(path+".hours", "want up to %d windows, and no empty one", maxWindows)
	case len(b.Days) > maxWindows || slices.Contains(b.Days, 0):
		src.fail(path+".days", "want up to %d items, and no empty one", maxWindows)
	case len(price.Holidays) == 0 && slices.Contains(b.Days, catalog.Holidays):
		src.fail(path+".days", "there are no holidays; list their dates under the price's `holidays`")
	}
}

// checkBandRates holds a band's own rates to the keys of its price. One that is left
// out would otherwise be charged as plain input, or make the cost unknown.
func checkBandRates(src *source, path string, b *catalog.Band, price *catalog.Price) {
	own := src.has(path+".input") || b.Rates != catalog.Rates{} || b.Long != nil
	if own == (b.Factor != nil) {
		src.fail(path, "want either a factor, such as 0.5, or rates of its own, such as input and output")
	}
	if b.Factor != nil || !own {
		return
	}
	requireRates(src, path, b.Long)
	const missing = "is missing; a band with rates of its own gives each that its price does"
	match := func(path string, band, whole catalog.Rates) {
		for key, lacks := range sorted(map[string]bool{
			"output":         band.Output == nil && whole.Output != nil,
			"cached":         band.Cached == nil && whole.Cached != nil,
			"cache_write":    band.CacheWrite == nil && whole.CacheWrite != nil,
			"cache_write_1h": band.CacheWrite1h == nil && whole.CacheWrite1h != nil,
		}) {
			if lacks {
				src.fail(path+"."+key, missing)
			}
		}
	}
	switch match(path, b.Rates, price.Rates); {
	case b.Long != nil && price.Long != nil:
		match(path+".long_prompt", b.Long.Rates, price.Long.Rates)
	case b.Long != nil:
		match(path+".long_prompt", b.Long.Rates, price.Rates)
	case price.Long != nil:
		src.fail(path+".long_prompt", missing)
	}
}
