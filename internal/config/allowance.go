package config

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// A Period is what a limit is counted over.
type Period int

// The periods. From Hourly on they are those of the calendar.
const (
	PerSecond Period = iota
	PerMinute
	Hourly
	Daily
	Weekly
	Monthly
)

// periodNames has each period's word, and then its other spellings.
var periodNames = [][]string{
	{"second", "s", "sec"}, {"minute", "m", "min"}, {"hour", "h", "hr"}, {"day", "d"}, {"week", "w", "wk"}, {"month", "mo"},
}

func (p Period) String() string { return periodNames[p][0] }

// An Allowance is an amount in each period, written such as 600/m.
type Allowance struct {
	Amount float64
	Per    Period
}

// UnmarshalText reads a limit.
func (l *Allowance) UnmarshalText(text []byte) error {
	number, unit, _ := strings.Cut(strings.ReplaceAll(string(text), " ", ""), "/")
	if unit == "M" {
		return errors.New("write /m for a minute, or /mo for a month")
	}
	per := slices.IndexFunc(periodNames, func(names []string) bool { return slices.Contains(names, strings.ToLower(unit)) })
	digits := strings.NewReplacer("k", "e3", "K", "e3", "M", "e6").Replace(strings.TrimPrefix(number, "$"))
	amount, err := strconv.ParseFloat(digits, 64)
	if err != nil || !(amount > 0 && amount <= 1e15) || per < 0 {
		return errors.New("want an amount over 0 with no commas, a slash, and one of s, m, h, d, w and mo, such as 600/m, 2M/h or 0.50/d")
	}
	*l = Allowance{amount, Period(per)}
	return nil
}

func (l Allowance) String() string {
	return strconv.FormatFloat(l.Amount, 'f', -1, 64) + "/" + l.Per.String()
}
