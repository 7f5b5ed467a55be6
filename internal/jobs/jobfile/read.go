// Package jobfile reads files of jobs, and stores one as a set. docs/job-files.md has the forms.
package jobfile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/sjson"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/ingest/rows"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
)

// mostJobs is the limit of any file.
const mostJobs = 1_000_000

// Options say how a file is read. All may be left out.
type Options struct {
	URL, Model string      // for a job that names none
	NeedID     bool        // refuse a job with no custom_id, where it would get one from its line
	MaxJobs    int         // below the usual limit
	MaxBody    config.Size // likewise
}

// A Job is a draft and the line that it starts on.
type Job struct {
	*jobs.Draft
	Line int
}

// A Fault is what is wrong with a file. It quotes no prompt.
type Fault struct {
	Line int // or 0, if it is the whole file's
	Why  *wire.Error
}

func (f *Fault) Error() string {
	if f.Line == 0 {
		return f.Why.Message
	}
	return fmt.Sprintf("line %d: %s", f.Line, f.Why.Message)
}

// Read yields the jobs of a file, each with a custom_id of its own. It holds one job at a
// time, and a hash of each custom_id. Every error is a [*Fault], and it goes on after one if it can.
func Read(in io.Reader, o Options) iter.Seq2[Job, error] {
	return func(yield func(Job, error) bool) {
		stop := func(line int, code string, err error) { yield(Job{}, &Fault{line, wire.BadRequest(code, "%v", err)}) }
		objects, err := rows.NewObjects(in, "requests")
		if err != nil {
			stop(0, "invalid_file", err)
			return
		}
		r, most := reader{Options: o, seen: map[idHash]int{}}, min(cmp.Or(o.MaxJobs, mostJobs), mostJobs)
		for n := 0; ; n++ {
			line, object, err := objects.Next()
			switch {
			case errors.Is(err, io.EOF):
				if n == 0 {
					stop(0, EmptyFile, errors.New("the file has no jobs"))
				}
				return
			case err != nil:
				stop(line, "invalid_json", err)
				return
			case n == most:
				stop(line, "too_many_jobs", fmt.Errorf("a file may have %d jobs; split it", most))
				return
			}
			d, refusal := r.draft(line, object)
			if refusal != nil {
				err = &Fault{line, refusal}
			}
			if !yield(Job{d, line}, err) {
				return
			}
		}
	}
}

// EmptyFile is the code of the fault of a file with no jobs.
const EmptyFile = "empty_file"

type idHash [16]byte

type reader struct {
	Options
	seen         map[idHash]int // the line of each custom_id
	line, onLine int            // the last job's, and how many that line has had
}

func (r *reader) draft(line int, object []byte) (*jobs.Draft, *wire.Error) {
	if line != r.line {
		r.line, r.onLine = line, 0
	}
	r.onLine++
	d, refusal := r.parse(bytes.Clone(object))
	switch {
	case refusal != nil:
		return nil, refusal
	case r.MaxBody > 0 && len(d.Body) > int(r.MaxBody):
		return nil, wire.Errorf(http.StatusRequestEntityTooLarge, "request_too_large", "the request is over the limit of %v (max_body)", r.MaxBody)
	case d.CustomID != "":
	case r.NeedID:
		return nil, wire.BadRequest("invalid_job", `the job needs a "custom_id"`)
	default:
		if d.CustomID = "line-" + strconv.Itoa(line); r.onLine > 1 {
			d.CustomID += "-" + strconv.Itoa(r.onLine)
		}
	}
	sum := sha256.Sum256([]byte(d.CustomID))
	id := idHash(sum[:])
	if first, taken := r.seen[id]; taken {
		return nil, wire.BadRequest("duplicate_custom_id", "line %d has the same custom_id; each job needs its own", first)
	}
	r.seen[id] = line
	return d, nil
}

// A habit is what Python or a person writes that JSON does not allow, outside what is quoted.
var habit, quoted = regexp.MustCompile(`NaN|Infinity|None|True|False|'|,\s*[}\]]`), regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

func (r *reader) parse(object []byte) (*jobs.Draft, *wire.Error) {
	if !utf8.Valid(object) {
		return nil, wire.BadRequest("invalid_json", "this is not UTF-8; save the file as UTF-8")
	}
	d, refusal := jobs.ParseLine(object, r.URL)
	if refusal != nil && r.Model != "" {
		if filled := r.withModel(object); filled != nil {
			object = filled
			d, refusal = jobs.ParseLine(object, r.URL)
		}
	}
	if refusal != nil && refusal.Code == "invalid_json" && habit.Match(quoted.ReplaceAll(object, []byte(`""`))) {
		refusal.Message += "; JSON has no NaN, Infinity, None or True, no single quotes, and no comma before } or ]"
	}
	if refusal != nil || len(d.Body) < len(object) {
		return d, refusal
	}
	for _, name := range []string{"custom_id", "url", "due", "lane", "order_key", "webhook"} {
		if d.Raw(name) != nil { // which would go to the provider, and have no effect here
			return nil, wire.BadRequest("invalid_job", `a job with %q has its request under "body"`, name)
		}
	}
	return d, nil
}

// withModel returns a job with the usual model, or nil if it is not one that lacks a model.
func (r *reader) withModel(object []byte) []byte {
	if jsonscan.Check(object) != nil {
		return nil
	}
	job, path := wire.Peek(object), "model"
	for _, name := range []string{"body", "params"} {
		if job.Get(name).IsObject() {
			path = name + ".model"
		}
	}
	if job.Get(path).String() != "" || strings.Contains(cmp.Or(job.Get("url").Str, r.URL), ":") { // as Gemini's URL, which has the model
		return nil
	}
	filled, _ := sjson.SetBytes(object, path, r.Model) // it fails only on a path that is not a name
	return filled
}
