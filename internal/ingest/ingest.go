// Package ingest reads other tools' logs, and Hourgate's own exports, as records.
//
// Package rows finds a file's rows. Their names show its format, whose
// vocabulary says which field each column holds. A builder makes a record of
// those fields, with package cell reading their values.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/transform"

	"github.com/hourgate/hourgate/internal/ingest/cell"
	"github.com/hourgate/hourgate/internal/ingest/rows"
	"github.com/hourgate/hourgate/internal/record"
)

// A Reader reads files. It is safe for concurrent use.
type Reader struct {
	o       Options
	chosen  []choice
	renames map[string]string
	decoder func() transform.Transformer
	style   cell.Style // with which each file starts
}

// NewReader checks o.
func NewReader(o Options) (r *Reader, err error) {
	r = &Reader{o: o}
	for _, text := range o.Columns {
		ch, err := parseChoice(text)
		if err != nil {
			return nil, err
		}
		r.chosen = append(r.chosen, ch)
	}
	if r.renames, err = parseRenames(o.Renames); err != nil {
		return nil, err
	}
	if r.decoder, err = parseEncoding(o.Encoding); err != nil {
		return nil, err
	}
	if r.style, err = parseStyle(&o); err != nil {
		return nil, err
	}
	return r, nil
}

// Read streams the file at path, or standard input for "-". Visit must not keep
// the record, which is used again, and must clone any string that it keeps.
//
// A record has a zero At if its file has no times, and no ID unless Hourgate wrote
// it. It has at least one attempt, unless Hourgate wrote that it reached no provider.
// The summary is never nil, and after an error tells how far the file was read.
func (r *Reader) Read(ctx context.Context, path string, visit func(*record.Record) error) (*Summary, error) {
	f := r.newFile(ctx, path)
	f.visit = func(call *record.Record) error {
		r.rename(call)
		return visit(call)
	}
	return f.summary, f.readPath()
}

func (r *Reader) rename(call *record.Record) {
	if len(r.renames) == 0 {
		return
	}
	rename := func(model *string) {
		if name, ok := r.renames[*model]; ok {
			*model = name
		}
	}
	rename(&call.Model)
	for i := range call.Attempts {
		rename(&call.Attempts[i].Model)
	}
}

// readPath opens and reads the file, and names it in any error.
func (f *file) readPath() (err error) {
	path := f.summary.File
	defer func() {
		if cause := new(fs.PathError); errors.As(err, &cause) && cause.Path == path {
			err = cause.Err
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()
	var in io.Reader = os.Stdin
	if path != "-" {
		opened, err := os.Open(path)
		if err != nil {
			return err
		}
		defer opened.Close()
		in = opened
	} else if f.o.Stdin != nil {
		in = f.o.Stdin
	}
	if f.input, err = rows.NewInput(in); err != nil {
		return err
	}
	return f.read()
}
