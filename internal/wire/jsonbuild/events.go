package jsonbuild

import (
	"fmt"
	"strings"
)

// Events gathers server-sent events.
type Events struct{ Out []byte }

// A line break is white space in JSON, but ends an event's data.
var oneLine = strings.NewReplacer("\n", "", "\r", "")

// Data writes an event that has no name.
func (w *Events) Data(json string) {
	w.Out = fmt.Appendf(w.Out, "data: %s\n\n", oneLine.Replace(json))
}

// Event writes one that names its kind. Each of its other members follows a comma.
func (w *Events) Event(kind, members string, args ...any) {
	w.Out = fmt.Appendf(w.Out, "event: %s\n", kind)
	w.Data(`{"type":"` + kind + `"` + fmt.Sprintf(members, args...) + "}")
}
