//go:build bench

package store

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/hourgate/hourgate/internal/store/ch"
	"github.com/hourgate/hourgate/internal/testkit"
)

// chdbScript answers each line of SQL with a line.
const chdbScript = `
const session = new (require('chdb').Session)(process.argv[1]);
require('readline').createInterface({input: process.stdin}).on('line', line => {
	let answer;
	try { answer = {rows: Buffer.from(session.query(JSON.parse(line), 'CSV') || '').toString()} } catch (e) { answer = {error: String(e)} }
	console.log(JSON.stringify(answer));
}).on('close', () => session.close());`

// TestCurrentClickHouse runs the suite on the engine that npm's chdb embeds, which is
// years newer than Debian's server. It has no network, and takes one statement at a time.
func TestCurrentClickHouse(t *testing.T) {
	cmd := exec.Command("node", "-e", chdbScript, t.TempDir())
	if cmd.Dir, cmd.Stderr = os.Getenv("HOURGATE_CHDB"), os.Stderr; cmd.Dir == "" {
		testkit.Missing(t, "HOURGATE_CHDB does not name a directory in which `npm install chdb` has run")
	}
	in := must(cmd.StdinPipe())(t)
	engine := &chdb{in: in, out: bufio.NewReader(must(cmd.StdoutPipe())(t))}
	check(t, cmd.Start())
	defer func() { check(t, errors.Join(in.Close(), cmd.Wait())) }()

	version := must(engine.ask(t.Context(), `SELECT version()`))(t)
	t.Log("ClickHouse", version)
	major, _, _ := strings.Cut(strings.Trim(version, `"`), ".")
	for name, value := range ch.Settings(must(strconv.ParseUint(major, 10, 64))(t)) {
		check(t, engine.Exec(t.Context(), fmt.Sprint(`SET `, name, ` = `, value)))
	}
	databases := 0
	newRecords = func() string { databases++; return fmt.Sprint("clickhouse://127.0.0.1/test", databases) }
	dialClickHouse = func(*ch.Location) (ch.Engine, error) { return engine, nil }
	defer func() { dialClickHouse = (*ch.Location).Dial }()
	runAll(t, conformance, onlyClickHouse)
}

type chdb struct {
	mu  sync.Mutex
	in  io.Writer
	out *bufio.Reader
}

func (c *chdb) ask(ctx context.Context, sql string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return "", err
	}
	var answer struct{ Rows, Error string }
	err := json.NewEncoder(c.in).Encode(sql)
	line, readErr := c.out.ReadBytes('\n')
	if err = errors.Join(err, readErr, json.Unmarshal(line, &answer)); err == nil && answer.Error != "" {
		err = errors.New(answer.Error)
	}
	return answer.Rows, err
}

func (c *chdb) Exec(ctx context.Context, statement string) error {
	_, err := c.ask(ctx, statement)
	return err
}

// Query asks for text in hex, and checks the types, as the native driver does.
func (c *chdb) Query(ctx context.Context, query string, into []any, visit func() bool) error {
	if len(query) > 256<<10 {
		return errors.New("a server would not take so long a query")
	}
	rows, err := c.ask(ctx, `SELECT * APPLY (x -> concat(toTypeName(x), ':', hex(toString(x)))) FROM (`+query+`)`)
	for line := range strings.Lines(rows) {
		for i, cell := range strings.Split(strings.TrimSpace(line), ",") {
			kind, digits, _ := strings.Cut(strings.Trim(cell, `"`), ":")
			var text string
			_, _ = fmt.Sscanf(digits, "%x", &text) // it fails if there are none
			if p, ok := into[i].(*string); ok && kind == "String" {
				*p = text
			} else if p, ok := into[i].(*int64); ok && kind == "Int64" {
				*p, _ = strconv.ParseInt(text, 10, 64)
			} else {
				return fmt.Errorf("column %d is a %s, and is read into a %T", i, kind, into[i])
			}
		}
		if !visit() {
			break
		}
	}
	return err
}

func (c *chdb) Insert(ctx context.Context, statement string, columns []any) error {
	sql := []byte(statement + " VALUES ")
	for row := range columns[0].([]string) {
		sep := "("
		for _, column := range columns {
			if texts, ok := column.([]string); ok {
				sql = append(append(sql, sep...), '\'')
				for _, b := range []byte(texts[row]) {
					sql = append(sql, '\\', 'x', "0123456789abcdef"[b>>4], "0123456789abcdef"[b&15])
				}
				sql = append(sql, '\'')
			} else {
				sql = strconv.AppendInt(append(sql, sep...), column.([]int64)[row], 10)
			}
			sep = ","
		}
		sql = append(sql, ") "...)
	}
	return c.Exec(ctx, string(sql))
}

func (*chdb) Close() error { return nil }
