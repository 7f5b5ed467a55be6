package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/hourgate/hourgate/internal/record"
)

const serverDirVar = "HOURGATE_TEST_STORE_DIR"

func TestMain(m *testing.M) {
	if dir := os.Getenv(serverDirVar); dir != "" {
		if err := serve(dir); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

const served = 20

// serve stands for a gateway. On its first byte of input it opens the store and
// records some calls, and at the end of its input it stops.
func serve(dir string) error {
	fmt.Println("ready")
	if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
		return err
	}
	s, err := Open(context.Background(), dir)
	if err != nil {
		return err
	}
	w := NewWriter(s, "host", slog.Default())
	for _, r := range newMaker(rand.Uint64()).calls(served, monday, time.Hour) {
		w.Add(r)
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, w.Close(), s.Close())
}

type server struct {
	*exec.Cmd
	input io.WriteCloser
}

// startServers runs serve in n other processes, and lets them go together.
func startServers(t *testing.T, dir string, n int) []server {
	servers := make([]server, n)
	for i := range servers {
		cmd := exec.CommandContext(t.Context(), os.Args[0])
		cmd.Env, cmd.Stderr = append(os.Environ(), serverDirVar+"="+dir, "GORACE=atexit_sleep_ms=0"), os.Stderr
		servers[i] = server{cmd, must(cmd.StdinPipe())(t)}
		output := must(cmd.StdoutPipe())(t)
		check(t, cmd.Start())
		must(bufio.NewReader(output).ReadString('\n'))(t)
	}
	for _, s := range servers {
		must(s.input.Write([]byte{0}))(t)
	}
	return servers
}

func (s server) stop(t *testing.T) { check(t, errors.Join(s.input.Close(), s.Wait())) }

// contents returns the files of dir. SQLite's shared memory changes on any read.
func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	for _, entry := range must(os.ReadDir(dir))(t) {
		if files[entry.Name()] = ""; !strings.HasSuffix(entry.Name(), "-shm") {
			files[entry.Name()] = string(must(os.ReadFile(filepath.Join(dir, entry.Name())))(t))
		}
	}
	return files
}

func wantUntouched(t *testing.T, dir string, do func()) {
	t.Helper()
	before := contents(t, dir)
	do()
	if after := contents(t, dir); !maps.Equal(before, after) {
		t.Errorf("the files changed: %v became %v", slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after)))
	}
}

func awaitRecords(t *testing.T, dir string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		s, err := OpenReadOnly(t.Context(), dir)
		if errors.Is(err, ErrNoStore) {
			continue
		}
		check(t, err)
		n := number(t, s, `SELECT count(*) FROM records`)
		if check(t, s.Close()); n == served {
			return
		}
	}
	t.Fatal("the server's records never came")
}

func TestOpenReadOnly_BesideAnotherProcess(t *testing.T) {
	for name, end := range map[string]func(server, *testing.T){
		"running": func(s server, t *testing.T) { t.Cleanup(func() { _ = s.Wait() }) },
		"stopped": server.stop,
		"killed":  func(s server, t *testing.T) { check(t, s.Process.Kill()); _ = s.Wait() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			gateway := startServers(t, dir, 1)[0]
			awaitRecords(t, dir)
			end(gateway, t)

			wantUntouched(t, dir, func() {
				s := must(OpenReadOnly(t.Context(), dir))(t)
				wantCalls(t, s, served)
				for _, err := range []error{s.Append(t.Context(), nil), s.Maintain(t.Context(), monday, Retention{})} {
					if !errors.Is(err, ErrReadOnly) {
						t.Errorf("got %v, want %v", err, ErrReadOnly)
					}
				}
				check(t, s.Close())
			})
			wantCalls(t, openIn(t, dir), served)
		})
	}
}

func TestOpen_ProcessesTogether(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new")
	for _, s := range startServers(t, dir, 4) {
		s.stop(t)
	}
	startServers(t, dir, 1)[0].stop(t) // a restart, under the same node name

	s := openIn(t, dir)
	wantCalls(t, s, 5*served)
	const layout = `SELECT count(*) FROM pragma_page_size, pragma_auto_vacuum, pragma_journal_mode
		WHERE page_size = 16384 AND auto_vacuum = 2 AND journal_mode = 'wal'`
	if number(t, s, layout) != 1 {
		t.Error("the file has the wrong layout")
	}
}

func TestOpen_OddPathsArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither these names nor these modes")
	}
	for _, name := range []string{"a b", "a?mode=memory", "a#b", "100%", "%2F", "a&b=c;+", "file:x", "数据", `a'b"\`} {
		t.Chdir(t.TempDir())
		dir := filepath.Join(name, "data")
		check(t, openIn(t, dir).Append(t.Context(), []*record.Record{newMaker(1).call(monday)}))
		s := must(OpenReadOnly(t.Context(), dir))(t)
		wantCalls(t, s, 1)
		check(t, s.Close())

		var found []string
		check(t, filepath.Walk(".", func(path string, info fs.FileInfo, err error) error {
			if err == nil && path != "." {
				found = append(found, fmt.Sprintf("%s %o", path, info.Mode().Perm()))
			}
			return err
		}))
		file := filepath.Join(dir, fileName)
		if want := []string{name + " 700", dir + " 700", file + " 600", file + "-shm 600", file + "-wal 600"}; !slices.Equal(found, want) {
			t.Errorf("found %q, want %q", found, want)
		}
	}
}

func TestOpen_RefusesWhatItCannotReadAndLeavesIt(t *testing.T) {
	newer, other := t.TempDir(), t.TempDir()
	s := openIn(t, newer)
	must(s.writes.ExecContext(t.Context(), `INSERT INTO migrations (version_id, is_applied) VALUES (?, 1)`, latestVersion+1))(t)
	check(t, s.Close())
	check(t, os.WriteFile(filepath.Join(other, fileName), []byte(strings.Repeat("text\n", 100)), 0o600))

	for dir, want := range map[string]string{newer: ErrNewer.Error(), other: "not a database"} {
		for _, open := range []func(context.Context, string) (*Store, error){Open[string], OpenReadOnly[string]} {
			wantUntouched(t, dir, func() {
				if _, err := open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), dir) {
					t.Errorf("got %v, want the path and %q", err, want)
				}
			})
		}
	}
}

func TestOpenReadOnly_CreatesNothing(t *testing.T) {
	empty, unfinished := t.TempDir(), t.TempDir()
	check(t, create(filepath.Join(unfinished, fileName)))
	for dir, parent := range map[string]string{empty: empty, filepath.Join(empty, "absent"): empty, unfinished: unfinished} {
		wantUntouched(t, parent, func() {
			if _, err := OpenReadOnly(t.Context(), dir); !errors.Is(err, ErrNoStore) {
				t.Errorf("got %v, want %v", err, ErrNoStore)
			}
		})
	}
}

func TestLatestVersion_IsThatOfTheLastMigration(t *testing.T) {
	if got := number(t, storeOf(t), `SELECT max(version_id) FROM migrations`); got != latestVersion {
		t.Errorf("a new store has version %d, want %d", got, latestVersion)
	}
}
