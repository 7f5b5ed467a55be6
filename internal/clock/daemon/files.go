package daemon

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hourgate/hourgate/internal/clock/finding"
)

// The limits of an audit.
const (
	maxBytes    = 4 << 20 // of all files together
	maxFiles    = 1000
	maxDepth    = 10
	maxBadLines = 20 // that are each reported
)

// A directive is one line of a daemon's file.
type directive struct {
	file string
	line int
	name string
	args []string
}

// where is "" for the zero value, which stands for a default.
func (d directive) where() string {
	if d.line == 0 {
		return d.file
	}
	return fmt.Sprintf("%s:%d", d.file, d.line)
}

func (d directive) String() string {
	return fmt.Sprintf("`%.80s`", strings.Join(append([]string{d.name}, d.args...), " "))
}

// A reader goes through a daemon's files in the daemon's own order.
type reader struct {
	kind  Kind
	root  string
	found *finding.List
	take  func(file string, line int, text string)

	files    []string
	open     []string // those that include the one in hand
	bytes    int
	tries    int
	badLines int
	partial  bool // a file was left unread
}

func (r *reader) read(file string) error {
	switch {
	case slices.Contains(r.open, file):
		return fmt.Errorf("%s includes itself", file)
	case len(r.open) > maxDepth:
		return fmt.Errorf("includes are nested more than %d deep", maxDepth)
	}
	text, err := r.text(file)
	if err != nil {
		return err
	}
	r.files, r.open = append(r.files, file), append(r.open, file)
	if rest, marked := strings.CutPrefix(text, "\ufeff"); marked {
		r.bad(directive{file: file, line: 1}, "The file begins with a byte order mark", "Save it as UTF-8 with no mark.")
		text = rest
	}
	for i, line := range strings.Split(text, "\n") {
		if !r.spent() {
			r.take(file, i+1, line)
		}
	}
	r.open = r.open[:len(r.open)-1]
	return nil
}

func (r *reader) text(file string) (string, error) {
	f, err := os.Open(r.root + file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, int64(maxBytes-r.bytes+1)))
	text := string(data)
	r.bytes += len(data)
	switch {
	case err != nil:
		return "", err
	case r.bytes > maxBytes:
		return "", fmt.Errorf("%s: the files hold more than %d MiB", file, maxBytes>>20)
	case strings.Contains(text, "\x00"):
		return "", fmt.Errorf("%s is UTF-16 or binary, which %s cannot read; save it as UTF-8", file, r.kind)
	case strings.Contains(text, "\r") && !strings.Contains(text, "\n"):
		return "", fmt.Errorf("%s ends its lines with carriage returns alone, which %s cannot read; save it with Unix line endings", file, r.kind)
	}
	return text, nil
}

func (r *reader) spent() bool { return r.tries > maxFiles }

// try counts one more look at the file system, and reports whether it may be made.
func (r *reader) try(d directive) bool {
	if r.tries++; r.tries == maxFiles+1 {
		r.partial = true
		r.found.Add(finding.Warning, "include_unread", d.where(), fmt.Sprintf("The audit stopped here, after %d files and directories.", maxFiles), "See that no file includes itself.")
	}
	return !r.spent()
}

// include reads the files that d names. What is not a plain file could block for ever.
func (r *reader) include(d directive, files ...string) {
	for _, file := range files {
		if !r.try(d) {
			return
		}
		info, err := os.Stat(r.root + file)
		if err == nil && !info.Mode().IsRegular() && file != os.DevNull {
			err = errors.New(file + " is not a plain file")
		}
		if err == nil {
			err = r.read(file)
		}
		if err != nil {
			r.unread(d, err)
		}
	}
}

func (r *reader) unread(d directive, err error) {
	r.partial = true
	if r.badLines++; r.badLines <= maxBadLines {
		r.found.Add(finding.Warning, "include_unread", d.where(), fmt.Sprintf("The audit is not complete: %v.", err),
			"Mend the include, or run this on the daemon's host as a user who may read it.")
	}
}

// inDir lists the files of a directory that end in suffix, in order. One that does not exist has none.
func (r *reader) inDir(d directive, dir, suffix string) (files []string) {
	if !r.try(d) {
		return nil
	}
	entries, err := os.ReadDir(r.root + dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		r.unread(d, err)
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, suffix) && name[0] != '.' {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}

// beside returns path, taken from the directory of d's file if it is relative.
func beside(d directive, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(d.file), path)
}

// bad reports a line that the daemon cannot use.
func (r *reader) bad(d directive, why, remedy string) {
	if r.badLines++; r.badLines > maxBadLines {
		return
	}
	if r.kind == Chrony {
		r.found.Add(finding.Problem, "bad_line", d.where(), why+", so chronyd will not start.", remedy)
	} else {
		r.found.Add(finding.Warning, "bad_line", d.where(), why+", so ntpd logs an error and goes on without it.", remedy)
	}
}

// number reads a setting that cannot be negative.
func number(text string) (float64, bool) {
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil && v >= 0 && v <= math.MaxInt64
}

// inSeconds writes a setting as its file would.
func inSeconds(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) + " s" }
