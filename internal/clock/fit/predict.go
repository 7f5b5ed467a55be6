package fit

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

const (
	day = 24 * time.Hour
	// msPerPPMDay is what a clock gains in a day at 1 ppm.
	msPerPPMDay = 86.4
)

// Time returns when the clock had an age. The series must have a Start.
func (s *Series) Time(days float64) time.Time {
	return s.Start.Add(time.Duration(days * float64(day))).Round(time.Millisecond).UTC()
}

// A Prediction is for some time after the last reading, at a steady temperature.
// Its errors are those of the curves, and leave out the wander of the clock about them.
type Prediction struct {
	Days    float64             `json:"days"`
	Celsius record.Opt[float64] `json:"temperature_c"`

	PPM   float64 `json:"ppm"`
	PPMSE float64 `json:"ppm_se"`
	// Drift is what the clock has gained by then if nothing corrects it.
	Drift   float64 `json:"drift_ms"`
	DriftSE float64 `json:"drift_se_ms"`
	// Holdover is what it has gained if the last reading's correction stays, as when chrony loses its sources.
	// It is null if no fitted term changes, since zero would then be an assumption and not a result.
	Holdover   record.Opt[float64] `json:"holdover_ms"`
	HoldoverSE record.Opt[float64] `json:"holdover_se_ms"`

	// Extrapolated is set further ahead than the readings span, or outside their temperatures.
	Extrapolated bool `json:"extrapolated"`
}

func (j *judge) predict(o Options) {
	m, ahead, celsius := &j.model, o.Ahead, j.last.Celsius
	if ahead == nil {
		ahead = slices.DeleteFunc([]time.Duration{day, 7 * day, 30 * day, 365 * day}, func(d time.Duration) bool {
			return d > day && d.Hours()/24 > j.SpanDays.V
		})
	}
	switch {
	case !o.Celsius.Valid:
	case m.has(termSlope) && j.confounding < inseparable:
		celsius = o.Celsius.V
	default:
		j.find("The predictions are not for %g °C, as the readings do not show the effect of temperature.", o.Celsius.V)
	}
	outside := j.Celsius != nil && (celsius < j.Celsius.Min || celsius > j.Celsius.Max)
	changes := m.has(termAgeing) || celsius != j.last.Celsius
	for _, d := range ahead {
		days := d.Hours() / 24
		then := m.at(celsius, j.last.Days+days)
		drift := m.gain(celsius, j.last.Days, days)
		holdover := drift.plus(-days*msPerPPMDay, m.at(j.last.Celsius, j.last.Days))
		j.Predictions = append(j.Predictions, Prediction{
			Days: days, Celsius: record.Opt[float64]{V: celsius, Valid: j.Celsius != nil},
			PPM: then.dot(&m.coef), PPMSE: j.errors.of(then),
			Drift: drift.dot(&m.coef), DriftSE: j.errors.of(drift),
			Holdover:     record.Opt[float64]{V: holdover.dot(&m.coef), Valid: changes},
			HoldoverSE:   record.Opt[float64]{V: j.errors.of(holdover), Valid: changes},
			Extrapolated: outside || j.SpanDays.Valid && days > j.SpanDays.V || j.confounding >= inseparable,
		})
	}
}

// gain integrates the terms over some days, by the midpoint rule, into milliseconds.
func (m *model) gain(celsius, from, days float64) (sum vector) {
	const steps = 1000
	for i := range steps {
		sum = sum.plus(days*msPerPPMDay/steps, m.at(celsius, from+days*(float64(i)+0.5)/steps))
	}
	return sum
}

// maxComp is the most ppm that chrony will compensate. It ignores a temperature that asks for more.
const maxComp = 10

// suggestTempcomp writes the directive that cancels the curve. A positive compensation
// speeds the clock up, and chrony takes the temperature in the sensor's own units.
func (j *judge) suggestTempcomp() {
	m, units := &j.model, j.series.SensorUnits
	if units == 0 || !j.Temperature.Slope.Value.Valid {
		return
	}
	middle := math.Round(m.centre*units) / units
	slope, curve := m.coef[termSlope]+2*m.coef[termCurve]*(middle-m.centre), m.coef[termCurve]
	if !j.Temperature.B.Value.Valid {
		curve = 0
	}
	for _, celsius := range []float64{j.Celsius.Min, j.Celsius.Max} {
		if t := celsius - middle; math.Abs(slope*t+curve*t*t) > maxComp {
			j.find("At %.1f °C the curve is beyond the %d ppm that chrony's tempcomp can correct.", celsius, maxComp)
			return
		}
	}
	// Subtracting from 0, unlike negating, never prints as -0.
	j.Tempcomp = fmt.Sprintf("tempcomp SENSOR 30 %.0f 0 %.4g %.4g", middle*units, 0-slope/units, 0-curve/units/units)
}
