package web

// A sheet is the body of an analysis's page: rows of panels, from the top.
type sheet struct {
	Lead *lead
	Rows [][]panel
	Note string // on the method, at the foot
}

// A panel has one of its fields set.
type panel struct {
	Finding *finding
	Advice  *adviceCard
	Figures []figure
	Chart   *chart
	Table   *table
	Map     *heatmap
	Causes  *causes
	Forest  *forest
	Scatter *scatter
	Stack   []panel // one above another
}

// add puts panels side by side, where there is room.
func (s *sheet) add(panels ...panel) {
	if row := filled(panels); row != nil {
		s.Rows = append(s.Rows, row)
	}
}

// filled leaves out the panels that have nothing to show.
func filled(panels []panel) (kept []panel) {
	for _, p := range panels {
		p.Stack = filled(p.Stack)
		if p.Finding != nil || p.Advice != nil || p.Figures != nil || p.Map != nil || p.Causes != nil || p.Forest != nil || p.Scatter != nil || p.Stack != nil ||
			p.Chart != nil && !p.Chart.blank() || p.Table != nil && len(p.Table.Rows) > 0 {
			kept = append(kept, p)
		}
	}
	return kept
}

// A finding is an answer in words.
type finding struct {
	Subject   string
	Status    cell
	Headline  string
	Sentences []string
	Calls     []link // that bear it out
}

type table struct {
	Title, Caption string
	Head           []string
	Rows           []tableRow
	Prose          bool // its cells are sentences, not figures
}

// HeadOf returns the heading of a row's cell, which a phone shows beside it.
func (t *table) HeadOf(cell int) string { return t.Head[cell+1] }

type tableRow struct {
	link
	Cells []cell
}

type cell struct {
	Text string
	Mood mood
}

// A mood gives a cell a colour, and a mark of its own shape.
type mood string

const (
	good    mood = "good"
	bad     mood = "bad"
	neutral mood = "neutral"
)

func cells(texts ...string) []cell {
	return each(texts, func(text string) cell { return cell{Text: text} })
}
