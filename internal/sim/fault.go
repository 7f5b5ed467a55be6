package sim

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/config"
)

// A FaultKind says what goes wrong.
type FaultKind string

// The kinds of fault.
const (
	FaultStatus FaultKind = "status" // an error status
	FaultError  FaultKind = "error"  // an error inside a 200
	FaultCut    FaultKind = "cut"    // the body ends cleanly, before the reply does
	FaultAbort  FaultKind = "abort"  // the connection breaks in the body
	FaultOutage FaultKind = "outage" // the connection breaks before any reply
	FaultHang   FaultKind = "hang"   // silence before the headers
	FaultStall  FaultKind = "stall"  // silence in the body
	FaultSlow   FaultKind = "slow"   // every wait is longer by a factor
)

var faultKinds = []FaultKind{FaultStatus, FaultError, FaultCut, FaultAbort, FaultOutage, FaultHang, FaultStall, FaultSlow}

// A Fault is a scripted failure of calls that generate or embed. It strikes those
// that meet all of its conditions, and a zero sets no condition.
type Fault struct {
	Kind FaultKind

	Status     int           // of a status or an error; an error's is by default "overloaded"
	RetryAfter time.Duration // sent with a status
	After      int           // output tokens before an error, cut, abort or stall
	Duration   time.Duration // of a hang or a stall; 0 is until the caller leaves
	Factor     float64       // of a slow-down

	From, Until time.Duration // since the provider started; Until is not included
	First, Last int           // valid calls, counted from 1; Last is included
	Every       int           // calls whose number is a multiple of this
	Share       float64       // a chance for each call
	Model       string
}

// strikes takes the call's number and a draw from [0, 1).
func (f *Fault) strikes(elapsed time.Duration, number int, model string, draw float64) bool {
	return elapsed >= f.From && (f.Until == 0 || elapsed < f.Until) &&
		number >= f.First && (f.Last == 0 || number <= f.Last) &&
		(f.Every == 0 || number%f.Every == 0) &&
		(f.Share == 0 || draw < f.Share) &&
		(f.Model == "" || f.Model == model)
}

func (f *Fault) is(kinds ...FaultKind) bool { return slices.Contains(kinds, f.Kind) }

func (f *Fault) validate() error {
	switch {
	case !f.is(faultKinds...):
		return fmt.Errorf("%q is not one of the kinds %v", f.Kind, faultKinds)
	case f.is(FaultStatus) && f.Status == 0:
		return errors.New("a status is needed, as in status=503")
	case f.is(FaultSlow) && f.Factor == 0:
		return errors.New("a factor is needed, as in slow=5")
	case f.RetryAfter != 0 && !f.is(FaultStatus):
		return errors.New("retry-after goes only with status")
	case f.After != 0 && !f.is(FaultError, FaultCut, FaultAbort, FaultStall):
		return errors.New("after goes only with error, cut, abort and stall")
	case f.Until != 0 && f.Until <= f.From:
		return errors.New("until must be later than from")
	case f.Last != 0 && f.Last < f.First:
		return errors.New("the last call must not come before the first")
	case min(f.RetryAfter, f.Duration, f.From) < 0 || min(f.After, f.First, f.Every) < 0:
		return errors.New("times and counts must not be negative")
	case f.Status != 0 && (f.Status < 400 || f.Status > 599):
		return inRange("status", f.Status, 400, 599)
	}
	return errors.Join(inRange("factor", f.Factor, 0, 1e6), inRange("share", f.Share, 0, 1),
		inRange("retry-after", f.RetryAfter, 0, forever))
}

// ParseFault reads a fault from its kind, with a value if it takes one, and then
// its settings, parted by commas or spaces:
//
//	status=429,retry-after=7s,calls=1-3
//	error=500,after=20,share=10%
//	cut,after=5,every=4
//	stall=30s,model=sim-chat
//	slow=5,from=10m,until=20m
func ParseFault(text string) (Fault, error) {
	f, err := parseFault(text)
	if err != nil {
		return Fault{}, fmt.Errorf("fault %q: %w", text, err)
	}
	return f, nil
}

func parseFault(text string) (Fault, error) {
	terms := strings.Fields(strings.ReplaceAll(text, ",", " "))
	if len(terms) == 0 {
		return Fault{}, fmt.Errorf("it must start with one of the kinds %v", faultKinds)
	}
	kind, value, hasValue := strings.Cut(terms[0], "=")
	f := Fault{Kind: FaultKind(kind)}
	if !f.is(faultKinds...) {
		return f, f.validate()
	}
	if hasValue {
		if err := f.setValue(value); err != nil {
			return f, fmt.Errorf("%s: %w", kind, err)
		}
	}
	seen := map[string]bool{}
	for _, term := range terms[1:] {
		name, value, _ := strings.Cut(term, "=")
		if seen[name] {
			return f, fmt.Errorf("%s is given twice", name)
		}
		seen[name] = true
		if err := f.set(name, value); err != nil {
			return f, fmt.Errorf("%s: %w", name, err)
		}
	}
	return f, f.validate()
}

// setValue and set refuse a 0 wherever it would mean "no condition" or "for ever".

func (f *Fault) setValue(value string) (err error) {
	switch f.Kind {
	case FaultStatus, FaultError:
		f.Status, err = parseCount(value, 1)
	case FaultHang, FaultStall:
		f.Duration, err = parseDuration(value, 1)
	case FaultSlow:
		if f.Factor, err = strconv.ParseFloat(strings.TrimSuffix(value, "x"), 64); err != nil {
			err = fmt.Errorf("%q is not a factor such as 5", value)
		}
	default:
		err = errors.New("this kind takes no value")
	}
	return err
}

func (f *Fault) set(name, value string) (err error) {
	switch name {
	case "retry-after":
		f.RetryAfter, err = parseDuration(value, 1)
	case "after":
		f.After, err = parseCount(value, 0)
	case "from":
		f.From, err = parseDuration(value, 0)
	case "until":
		f.Until, err = parseDuration(value, 1)
	case "calls":
		f.First, f.Last, err = parseCalls(value)
	case "every":
		f.Every, err = parseCount(value, 1)
	case "share":
		f.Share, err = parseShare(value)
	case "model":
		f.Model = value
		if value == "" {
			err = errors.New("a name is needed")
		}
	default:
		err = errors.New("the settings are after, retry-after, from, until, calls, every, share and model")
	}
	return err
}

func parseCount(text string, least int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least {
		return 0, fmt.Errorf("%q is not a whole number from %d up", text, least)
	}
	return n, nil
}

// parseCalls reads "3", "3-5" or "3-".
func parseCalls(text string) (first, last int, err error) {
	from, to, isRange := strings.Cut(text, "-")
	if first, err = parseCount(from, 1); err != nil || !isRange {
		return first, first, err
	}
	if to != "" {
		last, err = parseCount(to, first)
	}
	return first, last, err
}

func parseShare(text string) (float64, error) {
	var share config.Share
	if share.UnmarshalText([]byte(text)) != nil || share == 0 {
		return 0, fmt.Errorf("%q is not a share such as 10%% or 0.1", text)
	}
	return float64(share), nil
}

func parseDuration(text string, least time.Duration) (time.Duration, error) {
	d, err := config.ParseDuration(text)
	if err != nil || d < least {
		return 0, fmt.Errorf("%q is not a positive duration such as 30s, 2h or 1d12h", text)
	}
	return d, nil
}
