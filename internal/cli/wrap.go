package cli

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

const (
	textWidth   = 96
	reportWidth = 80 // that of a report's heat map
)

// wrap breaks a text into lines, which hang under a bullet or an indent. It breaks only at
// spaces: the library would also break dates, flags and the names of models at their hyphens.
func wrap(bullet, text string, width int) (lines string) {
	line := bullet
	for i, word := range strings.Fields(printable(text)) {
		switch {
		case i == 0:
			line += word
		case ansi.StringWidth(line+" "+word) > width:
			lines += line + "\n"
			line = strings.Repeat(" ", len(bullet)) + word
		default:
			line += " " + word
		}
	}
	return lines + line + "\n"
}

// styled renders each line alone, or the shorter would be padded.
func styled(style lipgloss.Style, text string) (lines string) {
	for line := range strings.Lines(text) {
		lines += style.Render(strings.TrimSuffix(line, "\n")) + "\n"
	}
	return lines
}

// folded wraps a text behind an indent or a bullet, and lead is that in bold.
func folded(text, indent string) string { return wrap(indent, text, textWidth) }
func lead(text string) string           { return styled(bold, folded(text, "")) }

// reportWrap and reportBold are the same at a report's width.
func reportWrap(bullet, text string) string { return wrap(bullet, text, reportWidth) }
func reportBold(text string) string         { return styled(bold, reportWrap("", text)) }
