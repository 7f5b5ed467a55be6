package e2e

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hourgate/hourgate/internal/testkit"
)

const guides = "../docs/guides"

// TestGuides does what a reader of each guide does with its code blocks:
//
//   - A yaml block goes into the file that its first line names, in place of the keys that it has.
//   - An sh block is run, and must succeed. A line that ends in & starts a server, after the others.
//   - A text block is what the sh block before it must print; see shows.
func TestGuides(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"sh", "curl", "grep", "seq"} {
		if _, err := exec.LookPath(tool); err != nil {
			testkit.Missing(t, tool+" is not on PATH")
		}
	}
	pages, _ := filepath.Glob(guides + "/*.md")
	if len(pages) == 0 {
		t.Fatal("there is no guide")
	}
	for _, page := range pages {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			check(t, err)
			newReader(t).follow(t, string(text))
		})
	}
}

// A reader follows a guide in a folder that holds only the sample log.
type reader struct {
	dir, bin string
	addr     map[string]string // a free address for each that the guides name
}

// usualAddr is where a command listens if it is not told.
var usualAddr = map[string]string{"serve": "127.0.0.1:8484", "sim": "127.0.0.1:8485"}

func newReader(t *testing.T) *reader {
	r := &reader{dir: t.TempDir(), bin: t.TempDir(), addr: map[string]string{}}
	if err := os.Symlink(binary, filepath.Join(r.bin, "hourgate")); err != nil {
		testkit.Missing(t, err.Error())
	}
	log, err := os.ReadFile(guides + "/calls.csv")
	check(t, err)
	check(t, os.WriteFile(filepath.Join(r.dir, "calls.csv"), log, 0o600))
	return r
}

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	loopback  = regexp.MustCompile(`127\.0\.0\.1:\d+`)
	fileName  = regexp.MustCompile(`^# (\S+\.yaml)`)
)

func (r *reader) free(t *testing.T, addr string) string {
	if r.addr[addr] == "" {
		r.addr[addr] = "127.0.0.1:" + testkit.FreePort(t)
	}
	return r.addr[addr]
}

func (r *reader) follow(t *testing.T, page string) {
	page = loopback.ReplaceAllStringFunc(page, func(addr string) string { return r.free(t, addr) })
	blocks := codeBlock.FindAllStringSubmatch(page, -1)
	for i := 0; i < len(blocks); i++ {
		switch kind, code := blocks[i][1], blocks[i][2]; kind {
		case "yaml":
			r.save(t, code)
		case "sh":
			output := ""
			if i+1 < len(blocks) && blocks[i+1][1] == "text" {
				i++
				output = blocks[i][2]
			}
			r.paste(t, code, output)
		default:
			t.Fatalf("nothing checks this block:\n%s", blocks[i][0])
		}
	}
}

func (r *reader) save(t *testing.T, code string) {
	name := fileName.FindStringSubmatch(code)
	if name == nil {
		t.Fatalf("this block names no file:\n%s", code)
	}
	path, all := filepath.Join(r.dir, name[1]), map[string]yaml.Node{}
	before, _ := os.ReadFile(path) // there is none at first
	for _, text := range []string{string(before), code} {
		var keys map[string]yaml.Node
		check(t, yaml.Unmarshal([]byte(text), &keys))
		maps.Copy(all, keys)
	}
	text, err := yaml.Marshal(all)
	check(t, err)
	check(t, os.WriteFile(path, text, 0o600))
}

// command inherits no key, so a guide that forgot its simulator would be refused before anything is dialled.
func (r *reader) command(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Dir, cmd.WaitDelay = r.dir, time.Second
	cmd.Env = []string{"TZ=UTC", "TMPDIR=" + r.dir, "PATH=" + r.bin + string(filepath.ListSeparator) + os.Getenv("PATH")}
	return cmd
}

var (
	serverLine = regexp.MustCompile(`(?m)^hourgate (serve|sim)\b(.*) &$`)
	makesCalls = regexp.MustCompile(`curl|submit|gate\.sh`)
)

func (r *reader) paste(t *testing.T, code, output string) {
	script := serverLine.ReplaceAllString(code, "")
	// A call is recorded a moment after its end, which a person does not notice. So a block that only looks may look again.
	for start := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
		got, err := r.command(ctx, script).CombinedOutput()
		cancel()
		missing := shows(string(got), output)
		if err == nil && missing == "" {
			break
		}
		if len(r.addr) == 0 || makesCalls.MatchString(script) || time.Since(start) > patience/3 {
			t.Fatalf("%s\nended with %v, and printed:\n%s\nThe guide shows: %s", script, err, got, missing)
		}
	}
	for _, line := range serverLine.FindAllStringSubmatch(code, -1) {
		flags, addr := line[2], loopback.FindString(line[2])
		if addr == "" {
			addr = r.free(t, usualAddr[line[1]])
			flags += " --listen " + addr
		}
		ready := map[string]string{"serve": "/readyz", "sim": "/v1/models"}[line[1]]
		testkit.StartServer(t, r.command(context.WithoutCancel(t.Context()), "exec hourgate "+line[1]+flags), "http://"+addr+ready)
	}
}

// shows returns the first line of want that got lacks, or "". The lines must come in order, but others may
// lie between them. Space does not count, so text may be wrapped anew, and … stands for any text.
func shows(got, want string) string {
	rest := " " + strings.Join(strings.Fields(got), " ") + " "
	for line := range strings.Lines(want) {
		parts := strings.Split(" "+strings.Join(strings.Fields(line), " ")+" ", "…")
		for _, part := range slices.DeleteFunc(parts, func(p string) bool { return strings.TrimSpace(p) == "" }) {
			at := strings.Index(rest, part)
			if at < 0 {
				return line
			}
			rest = rest[at+len(strings.TrimRight(part, " ")):]
		}
	}
	return ""
}

func TestGuides_NoticeOutputThatDiffers(t *testing.T) {
	const got = "Of 13 calls,\nall   were served.\n\nstatus 10\n"
	for want, missing := range map[string]string{
		"Of 13 calls, all were served.\nstatus 10": "",
		"Of … served.\n…\nstatus…":                 "",
		"Of 3 calls, …":                            "Of 3 calls, …",
		"status 1":                                 "status 1",
		"status 10\nOf 13 calls,":                  "Of 13 calls,",
	} {
		equal(t, want, shows(got, want), missing)
	}
}
