package e2e

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/testkit"
)

var (
	curlLine = regexp.MustCompile(`curl -N (\S+) .*`)
	dataLine = regexp.MustCompile(`hourgate requests --data '(.+)'`)
	idHeader = regexp.MustCompile(`Hourgate-Request-Id: (\S+)`)
)

// paste runs a curl line in a shell, and returns the reply with its headers.
func paste(t *testing.T, line string) string {
	t.Helper()
	for _, program := range []string{"sh", "curl"} {
		if _, err := exec.LookPath(program); err != nil {
			testkit.Missing(t, program+" is not on PATH")
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", "exec "+line+" --include --silent --show-error --noproxy '*'")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

func TestDemo_DoesWhatItPrints(t *testing.T) {
	demo := newHome(t).start(t, "/readyz", "demo")
	demo.awaitOutput(t, "Ctrl-C")
	contains(t, "banner", demo.Output(), "simulated")
	curl, data := curlLine.FindStringSubmatch(demo.Output()), dataLine.FindStringSubmatch(demo.Output())
	if curl == nil || data == nil || !strings.HasPrefix(curl[1], demo.url+"/") {
		t.Fatal("the banner lacks a command for this demo")
	}

	t.Run("curl", func(t *testing.T) {
		// The demo's providers fail now and then, as their model says they do.
		var reply string
		for tries := 0; !strings.HasSuffix(reply, "data: [DONE]\n\n"); tries++ {
			if tries == 5 {
				t.Fatalf("the printed call keeps failing:\n%s", reply)
			}
			reply = paste(t, curl[0])
		}
		id := idHeader.FindStringSubmatch(reply)
		if id == nil {
			t.Fatalf("the reply has no id:\n%s", reply)
		}
		r := demo.record(t, id[1], "--data", data[1], "--since", "10m")
		equal(t, "outcome", r.Outcome, record.OK)
		equal(t, "simulated", r.Simulated, true)
	})

	t.Run("OpenAPI", func(t *testing.T) { demoFitsOpenAPI(t, demo) })

	history := demo.records(t, "--data", data[1], "--until", "41d")
	if len(history) == 0 {
		t.Error("there is no history from six weeks ago")
	}
	for _, r := range history {
		if !r.Simulated {
			t.Fatalf("record %s is not labelled simulated", r.ID)
		}
	}
	resp, err := (&http.Client{Timeout: patience}).Get(demo.url + "/")
	check(t, err)
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	check(t, err)
	equal(t, "status of the dashboard", resp.StatusCode, http.StatusOK)
	equal(t, "the dashboard says simulated", strings.Contains(strings.ToLower(string(page)), "simulated"), true)

	check(t, demo.Stop())
	if _, err := os.Stat(data[1]); !os.IsNotExist(err) {
		t.Errorf("its store was left behind: %v", err)
	}
}

func TestDemo_StaysOutOfARealStore(t *testing.T) {
	for name, result := range map[string]record.Result{
		"served":   {Provider: "local", Model: "tiny", Outcome: record.OK},
		"rejected": {Outcome: record.Rejected}, // reached no provider, so it has no attempt
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			db, err := store.Open(t.Context(), filepath.Join(string(h), "real"))
			check(t, err)
			r := &record.Record{ID: "real", At: time.Now(), Source: record.Live, Operation: record.Generate, Result: result}
			if result.Provider != "" {
				r.Attempts = []record.Attempt{{Kind: record.First, Result: result}}
			}
			check(t, db.Append(t.Context(), []*record.Record{r}))
			check(t, db.Close())

			_, stderr, status := h.run(t, "demo", "--data", "real", "--listen", "127.0.0.1:0")
			equal(t, "exit status", status, 2)
			contains(t, "message", stderr, "real holds real records")
			equal(t, "records afterwards", len(h.records(t, "--data", "real")), 1)
		})
	}
}
