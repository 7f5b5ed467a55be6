// Package rows streams the rows of a file, whatever holds them: CSV and its
// relatives, a workbook, JSON or JSON Lines, gzipped or not. It knows nothing of
// what the rows mean, and asks its [Sink].
package rows

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of any file.
const (
	MaxRow     = 64 << 20 // bytes; a row may hold a prompt with images
	maxColumns = 16384    // as in a spreadsheet
	chunk      = 64 << 10 // bytes that are read at a time
)

var errLongRow = fmt.Errorf("a row is over %d MiB", MaxRow>>20)

// A Sink is given either a header and then cells, or objects. It may keep strings,
// though each holds on to a part of the file, but not the slices.
type Sink interface {
	// Score says how much names look like a header; zero is not at all.
	Score(names []string) int
	Header(names []string, table Table) error
	Cells(line int, cells []string) error

	// IsRow reports whether a JSON object is a row, and not something around rows.
	IsRow(object string) bool
	Object(line int, object string) error

	// Broken is told of n rows, from line on, that could not be read.
	Broken(line, n int, why string)
}

// An Encloser is a [Sink] that needs what lies around its rows, as a span needs its resource.
type Encloser interface {
	// Enclosed is given an object that held rows, after them and without them.
	Enclosed(object string)
}

// A Table describes what holds a header and its cells.
type Table struct {
	Separator byte // zero in a workbook
	From1904  bool // the workbook counts its days from that year
	Sheet     string
	Others    []string // sheets that look as much like data, and are not read
}

// DayZero returns the date from which a spreadsheet counts the days of its times.
func (t Table) DayZero() time.Time {
	if t.From1904 {
		return time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
}

// Read shows sink the rows of in. Decoder is for text with no byte order mark,
// and is [transform.Nop] for UTF-8.
func Read(in io.Reader, decoder transform.Transformer, sink Sink) error {
	raw, err := unpack(in)
	if err != nil {
		return err
	}
	switch {
	case startsWith(raw, "PK\x03\x04"):
		return readWorkbook(raw, sink)
	case startsWith(raw, "\xd0\xcf\x11\xe0"):
		return errors.New("this is an old or a password-protected workbook; save it as plain .xlsx or as CSV")
	case startsWith(raw, "PAR1\x15"):
		return errors.New("this is a Parquet file; export it as CSV or JSON Lines")
	}
	text := bufio.NewReaderSize(transform.NewReader(raw, unicode.BOMOverride(decoder)), chunk)
	switch head, err := text.Peek(chunk); {
	case len(bytes.TrimSpace(head)) == 0 && errors.Is(err, io.EOF):
		return errors.New("the file is empty")
	case bytes.IndexByte(head[:min(len(head), 16)], 0) >= 0:
		return errors.New("this is not CSV, xlsx or JSON; if it is UTF-16, say so with --encoding utf-16le or utf-16be")
	case jsonStart.Match(head):
		return damaged(readJSON(text, sink))
	default:
		return damaged(readCSV(text, head, sink))
	}
}

// unpack undoes gzip, if in has that.
func unpack(in io.Reader) (*bufio.Reader, error) {
	raw := bufio.NewReaderSize(in, chunk)
	switch {
	case startsWith(raw, "\x1f\x8b"):
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return nil, damaged(err)
		}
		return bufio.NewReaderSize(unzipped, chunk), nil
	case startsWith(raw, "\x28\xb5\x2f\xfd"), startsWith(raw, "\xfd7zXZ"), startsWith(raw, "BZh9"), startsWith(raw, "7z\xbc\xaf"):
		return nil, errors.New("this is compressed, and not with gzip; unpack it")
	}
	return raw, nil
}

// jsonStart allows a few lines of something else first, as logs have.
var jsonStart = regexp.MustCompile(`\A\s*(?:[^\n]*\n){0,3}?\s*(?:\{\s*["}/]|\[\s*(?:[\[\]{/]))`)

func startsWith(in *bufio.Reader, magic string) bool {
	head, _ := in.Peek(len(magic)) // an error comes again with the first read
	return string(head) == magic
}

func damaged(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the file is cut short")
	}
	return err
}

func notUTF8(line int) error {
	return fmt.Errorf("line %d is not UTF-8; name the file's encoding with --encoding, such as gb18030 or windows-1252", line)
}
