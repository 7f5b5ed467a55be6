package cli

import (
	"strings"
	"unicode"

	"charm.land/lipgloss/v2"
)

// absent stands for a null in a table.
const absent = "-"

var (
	bold  = lipgloss.NewStyle().Bold(true)
	faint = lipgloss.NewStyle().Faint(true)
)

// print writes text, with its styles only where a terminal can show them.
func (g *globals) print(text string) error {
	_, err := lipgloss.Fprint(g.out, text)
	return failed(err)
}

// printable keeps a client's or a provider's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// shellQuote makes text one word of a command that the user will paste.
func shellQuote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// columns lines up rows of cells by their width on a terminal, where some
// characters take two places.
func columns(rows [][]string) string {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], lipgloss.Width(printable(cell)))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		padding := 0
		for i, cell := range row {
			cell = printable(cell)
			text.WriteString(strings.Repeat(" ", padding) + cell)
			padding = widths[i] - lipgloss.Width(cell) + 2
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// table is columns with the first row as a heading.
func table(rows [][]string) string {
	heading, body, _ := strings.Cut(columns(rows), "\n")
	return bold.Render(heading) + "\n" + body
}

// tableUnder is a blank line and a table with its heading in capitals, or nothing if there are no rows.
func tableUnder(heading []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	capitals := make([]string, len(heading))
	for i, name := range heading {
		capitals[i] = strings.ToUpper(name)
	}
	return "\n" + table(append([][]string{capitals}, rows...))
}
