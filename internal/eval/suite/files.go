package suite

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const filePrefix = "file://"

var (
	dataTypes   = []string{".yaml", ".yml", ".json"}
	lineTypes   = []string{".jsonl", ".ndjson"}
	scriptTypes = []string{".js", ".cjs", ".mjs"}
	codeTypes   = append([]string{".py", ".ts", ".mts", ".cts", ".rb", ".go", ".sh"}, scriptTypes...)
	mediaTypes  = []string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".mp3", ".wav", ".mp4", ".webm"}

	// namedFunction is the end of checks.js:isPolite.
	namedFunction = regexp.MustCompile(`(\.\w+):([\w$]+)$`)
)

func (n *node) isFile() bool { return n.is(textKind) && strings.HasPrefix(n.text, filePrefix) }

func hasType(path string, types ...string) bool {
	return slices.Contains(types, strings.ToLower(filepath.Ext(namedFunction.ReplaceAllString(path, "$1"))))
}

// paths returns the files that n names. As in promptfoo, a path starts from the suite's directory;
// one that is not there may start from the file that holds it.
func (l *loader) paths(n *node) []string {
	name := strings.TrimPrefix(l.text(n), filePrefix)
	for _, dir := range []string{l.dir, filepath.Dir(n.file)} {
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Join(dir, name)
		}
		if _, err := os.Stat(path); err == nil {
			return []string{path}
		}
		found, _ := doublestar.FilepathGlob(path, doublestar.WithFilesOnly(), doublestar.WithNoFollow()) // a bad pattern finds nothing
		if len(found) > 0 {
			slices.Sort(found)
			return found
		}
	}
	l.fail(n, "there is no file %s in %s", name, l.dir)
	return nil
}

// bytes reads a file that n names. It reports a fault, and then returns false.
func (l *loader) bytes(n *node, path string) ([]byte, bool) {
	const perRead = 256
	data, err := readFile(path)
	l.size += perRead + len(data)
	switch {
	case err != nil:
		l.fail(n, "%v", err)
	case l.size > maxExpanded:
		l.fail(n, "with its files, the suite is over %d MiB", maxExpanded>>20)
	default:
		return data, true
	}
	return nil, false
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	var data []byte
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, maxFile+1))
	}
	if pathErr := new(fs.PathError); errors.As(err, &pathErr) {
		return nil, fmt.Errorf("cannot read %s: %w", path, pathErr.Err)
	}
	if len(data) > maxFile {
		return nil, fmt.Errorf("%s is over %d MiB", path, maxFile>>20)
	}
	return data, err
}

// decode returns text as UTF-8, with no byte order mark, and with the line ends of Unix.
func decode(path string, data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("%s:%d: this is not UTF-8; save the file as UTF-8", path, number)
		}
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), nil
}

// fileText returns a file's text, or nil.
func (l *loader) fileText(n *node, path string) *node {
	data, ok := l.bytes(n, path)
	if !ok {
		return nil
	}
	data, err := decode(path, data)
	if !l.check(err) {
		return nil
	}
	return textAt(place{path, 1}, string(data))
}

// fileData returns the values in a file of YAML, JSON or JSON Lines, or nil.
func (l *loader) fileData(n *node, path string) *node {
	text := l.fileText(n, path)
	if text == nil {
		return nil
	}
	read := parse
	if hasType(path, lineTypes...) {
		read = parseLines
	}
	data, err := read(path, []byte(text.text))
	if err != nil && hasType(path, ".json") {
		_, err = parseJSON(text.place, []byte(text.text))
		if lines, linesErr := parseLines(path, []byte(text.text)); linesErr == nil {
			data, err = lines, nil
		}
	}
	if !l.check(err) {
		return nil
	}
	return data
}

// content returns what stands for a file as a value: its data, its text, or base64 for media.
func (l *loader) content(n *node, path string) *node {
	switch {
	case hasType(path, dataTypes...), hasType(path, lineTypes...):
		return l.resolve(l.fileData(n, path), nil, 0)
	case hasType(path, mediaTypes...):
		data, _ := l.bytes(n, path)
		return textAt(n.place, base64.StdEncoding.EncodeToString(data))
	}
	text := l.fileText(n, path)
	if text != nil {
		text.text = strings.TrimSpace(text.text)
	}
	return text
}

// open returns n, or the content of what it names. Several files make one list.
func (l *loader) open(n *node) *node {
	if !n.isFile() {
		return n
	}
	if hasType(n.text, codeTypes...) || hasType(n.text, ".pdf") {
		l.unsupported(n, "a value that comes from %s", n.text)
		return nil
	}
	paths := l.paths(n)
	if len(paths) == 1 {
		return l.content(n, paths[0])
	}
	all := &node{place: n.place, kind: listKind}
	for _, path := range paths {
		all.items = append(all.items, l.content(n, path).each()...)
	}
	return all
}

// openAll returns the items of a list, any of which, or the list itself, may be in files.
func (l *loader) openAll(n *node) (items []*node) {
	for _, item := range n.each() {
		items = append(items, l.open(item).each()...)
	}
	return items
}

// openWithin returns n with every file that it names, at any depth, read in.
func (l *loader) openWithin(n *node) *node {
	if n.isFile() {
		return l.open(n)
	}
	return n.rebuilt(l.openWithin)
}

// script returns JavaScript that is inline or in a file, and false if n names other code.
func (l *loader) script(n *node) (string, bool) {
	if !n.isFile() {
		return l.plain(n), true
	}
	if !hasType(n.text, scriptTypes...) {
		return "", false
	}
	var code string
	for _, path := range l.paths(textAt(n.place, namedFunction.ReplaceAllString(n.text, "$1"))) {
		if text := l.fileText(n, path); text != nil {
			code = text.text
		}
	}
	if named := namedFunction.FindStringSubmatch(n.text); named != nil {
		code += "\n;module.exports = module.exports." + named[2]
	}
	return code, true
}
