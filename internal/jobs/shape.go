package jobs

import (
	"encoding/json"
	"fmt"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// A shape is all that planning and batching need to know of a request. Jobs of one shape are planned together.
type shape struct {
	Path     string        `json:"path"`
	Model    string        `json:"model"`
	Provider string        `json:"provider,omitempty"`
	Source   record.Source `json:"source,omitempty"`
	Version  string        `json:"anthropic_version,omitempty"`
	Betas    string        `json:"anthropic_beta,omitempty"`
	Preview  string        `json:"openai_beta,omitempty"`

	Undated  bool        `json:"undated,omitempty"`
	Ordered  bool        `json:"ordered,omitempty"`
	Follows  bool        `json:"follows,omitempty"` // it had to wait for another with its order key
	Slowest  record.Lane `json:"slowest,omitempty"`
	Standard bool        `json:"standard,omitempty"` // no tier is to be asked for
	Limited  bool        `json:"limited,omitempty"`  // its key must count each call as it is made
	Batches  int         `json:"batches,omitempty"`  // that have not answered it
}

func (s shape) String() string { return string(wire.JSON(s)) }

func parseShape(text string) (s shape, err error) {
	if err = json.Unmarshal([]byte(text), &s); err != nil {
		err = fmt.Errorf("a job's stored shape is damaged: %w", err)
	}
	return s, err
}

func (s *shape) endpoint() wire.Request {
	r, _ := dialects.Find(s.Path) // only paths that it found are stored
	r.Model = s.Model
	return r
}

// hold says why jobs of this shape do not wait for a better time, or returns "".
func (s *shape) hold() string {
	switch {
	case s.Follows:
		return "it runs as soon as those before it with its order key have ended"
	case s.Source == record.Eval:
		return "its eval chose its time"
	case s.Undated:
		return "it has no due time"
	case s.Slowest == record.Now:
		return "it asked for the lane now"
	}
	return ""
}

// makeFollower makes j one that waits for another with its order key.
func makeFollower(j *store.Job) {
	s, _ := parseShape(j.Shape) // which has just been written
	s.Follows = true
	j.Shape, j.Reason = s.String(), s.hold()
}

// OperationOf returns what the jobs of a stored shape ask for, or "" if it is damaged.
func OperationOf(shape string) record.Operation {
	s, _ := parseShape(shape)
	return s.endpoint().Operation
}
