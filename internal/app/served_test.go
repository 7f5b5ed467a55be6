package app

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/testkit"
	"github.com/hourgate/hourgate/internal/testkit/memnet"
)

// A served is the whole of Hourgate, run from a config file.
type served struct {
	*gateway
	file, data string
	hangups    chan os.Signal
	running    sync.WaitGroup
	log        testkit.Output
}

func serving(t *testing.T, configText string, test func(*served)) {
	t.Parallel()
	servingAlone(t, configText, test)
}

func servingAlone(t *testing.T, configText string, test func(*served)) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		listener := memnet.Listen()
		s := &served{
			gateway: &gateway{T: t, provider: memnet.Listen(), client: &http.Client{Transport: &http.Transport{DialContext: listener.Dial}}},
			file:    filepath.Join(dir, "hourgate.yaml"), data: filepath.Join(dir, "data"), hangups: make(chan os.Signal),
		}
		s.write(configText)
		source := config.Options{File: s.file, Data: s.data, Env: func(string) (string, bool) { return "", false }}
		cfg, err := config.Load(source)
		s.must(err)
		s.answer(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, withUsage(chat.whole, 0)) })
		provider := &http.Server{Handler: http.HandlerFunc(s.receive)}
		go func() { _ = provider.Serve(s.provider) }()
		defer provider.Close()

		level := new(slog.LevelVar)
		o := Options{
			Listener: listener, Dial: s.provider.Dial, Source: &source, Reload: s.hangups,
			Log: slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: level})), Level: level,
		}
		var ctx context.Context
		ctx, s.stop = context.WithCancel(t.Context())
		s.running.Go(func() {
			if err := Run(ctx, cfg, o); err != nil {
				t.Error(err)
			}
		})
		defer s.running.Wait()
		defer s.stop()
		synctest.Wait()
		test(s)
	})
}

func (s *served) must(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *served) write(configText string) { s.must(os.WriteFile(s.file, []byte(configText), 0o600)) }

func (s *served) reload(configText string) {
	s.write(configText)
	s.hangups <- syscall.SIGHUP
	synctest.Wait()
}

// begin starts a call, and returns once it has gone as far as it can.
func (s *served) begin(line, body string, headers ...string) <-chan reply {
	done := make(chan reply, 1)
	go func() { done <- s.do(line, body, headers...) }()
	synctest.Wait()
	return done
}

// target makes a call, and returns who served it.
func (s *served) target(headers ...string) string {
	return s.do(chat.plain, chat.body, headers...).header.Get("Hourgate-Target")
}

func (s *served) hasMetric(line string) {
	s.Helper()
	if all := s.do("GET /metrics", "").body; !strings.Contains(all, "\nhourgate_"+line+"\n") {
		name, _, _ := strings.Cut(strings.ReplaceAll(line, "{", " "), " ")
		_, near, _ := strings.Cut(all, "\nhourgate_"+name)
		s.Errorf("the metrics lack %s; they have %s", line, name+near[:min(len(near), 400)])
	}
}

func (s *served) statusOf(job string) string {
	return gjson.Get(s.do("GET "+job, "").body, "status").String()
}

// stored waits for Hourgate to end, and returns its records' outcomes, oldest first.
func (s *served) stored() string {
	s.running.Wait()
	db, err := store.Open(s.Context(), s.data)
	s.must(err)
	defer db.Close()
	var outcomes []record.Outcome
	for r, err := range db.Records(s.Context(), store.RecordQuery{}) {
		s.must(err)
		outcomes = append(outcomes, r.Outcome)
	}
	return fmt.Sprint(outcomes)
}

// streamFor has the provider send a word at once, and another after d.
func (s *served) streamFor(d time.Duration) string {
	return s.stream(step{0, fmt.Sprintf(chat.text, "Good")},
		step{int(d.Milliseconds()), fmt.Sprintf(chat.text, " night") + withUsage(chat.finish, 0) + chat.closing})
}
