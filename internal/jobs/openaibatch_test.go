package jobs_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"

	"github.com/hourgate/hourgate/internal/sim"
)

const (
	chatURL   = "/v1/chat/completions"
	formType  = "Content-Type: multipart/form-data; boundary=B"
	formField = "--B\r\nContent-Disposition: form-data; name=%q\r\n\r\n%s\r\n"
)

// An sdk is OpenAI's own client, on the world's latest gateway.
type sdk struct {
	*world
	openai.Client
}

func (w *world) sdk(key string) *sdk {
	return &sdk{w, openai.NewClient(option.WithBaseURL("http://127.0.0.1:8484/v1"), option.WithAPIKey(key), option.WithHTTPClient(w.client))}
}

func inputLine(id any, url, body string) string {
	return fmt.Sprintf(`{"custom_id":"%v","method":"POST","url":%q,"body":%s}`+"\n", id, url, body)
}

// echoes is a file of n Chat requests, each answered by its custom_id.
func echoes(n int, model string) string {
	var file strings.Builder
	for i := range n {
		file.WriteString(inputLine(fmt.Sprint("n", i), chatURL, echo(model, fmt.Sprint("n", i))))
	}
	return file.String()
}

func (c *sdk) upload(content string) *openai.FileObject {
	return must(c.Files.New(c.Context(), openai.FileNewParams{File: openai.File(strings.NewReader(content), "in.jsonl", "application/jsonl"), Purpose: "batch"}))
}

func batchParams(file, url string) openai.BatchNewParams {
	return openai.BatchNewParams{InputFileID: file, Endpoint: openai.BatchNewParamsEndpoint(url), CompletionWindow: "24h"}
}

func (c *sdk) create(content string, options ...option.RequestOption) *openai.Batch {
	return must(c.Batches.New(c.Context(), batchParams(c.upload(content).ID, chatURL), options...))
}

// until polls a batch until it has a status.
func (c *sdk) until(b *openai.Batch, status openai.BatchStatus) *openai.Batch {
	c.Helper()
	for pause := time.Second; pause < 48*time.Hour; pause += pause / 4 {
		time.Sleep(pause)
		if b = must(c.Batches.Get(c.Context(), b.ID)); b.Status == status {
			return b
		}
	}
	c.Fatalf("want %s, got %s", status, b.RawJSON())
	return nil
}

func (c *sdk) content(id string) string {
	c.Helper()
	resp := must(c.Files.Content(c.Context(), id)) //nolint:bodyclose // on the next line
	defer resp.Body.Close()
	data := must(io.ReadAll(resp.Body))
	equal(c.world, "bytes", must(c.Files.Get(c.Context(), id)).Bytes, int64(len(data)))
	return string(data)
}

// column returns one value from each line of a file.
func (c *sdk) column(id, path string) string { return gjson.Get(c.content(id), "..#."+path).Raw }

func counts(b *openai.Batch) string {
	return fmt.Sprint(b.RequestCounts.Total, b.RequestCounts.Completed, b.RequestCounts.Failed)
}

func problem(_ any, err error) string {
	if e, ok := errors.AsType[*openai.Error](err); ok {
		return fmt.Sprint(e.StatusCode, " ", e.Code)
	}
	return fmt.Sprint(err)
}

// ask runs SQL on the store, and returns the first number that it yields.
func (w *world) ask(query string) (n int) {
	db := must(sql.Open("sqlite", filepath.Join(w.dir, "hourgate.db")+"?_pragma=busy_timeout(5000)"))
	defer db.Close()
	if err := db.QueryRowContext(w.Context(), query).Scan(&n); err != nil && !errors.Is(err, sql.ErrNoRows) {
		w.Fatal(err)
	}
	return n
}

func TestBatchAPI_TheSDKsFlowOnAnyProvider(t *testing.T) {
	t.Parallel()
	const said = "choices.0.message.content"
	chat := func(model string) string { return echo(model, "%s") }
	for _, c := range []struct{ name, url, body, path, want, batchesAt string }{
		{"with batches", chatURL, chat("openai/m"), said, `["a","b"]`, "POST openai/v1/batches "},
		{"without", chatURL, chat("plain/m"), said, `["a","b"]`, ""},
		{"translated", chatURL, chat("anthropic/m"), said, `["a","b"]`, "POST anthropic/v1/messages/batches "},
		{"responses", "/v1/responses", `{"model":"openai/m","input":"Reply exactly: %s"}`, `output.#(type=="message").content.0.text`, `["a","b"]`, "POST openai/v1/batches "},
		{"embeddings", "/v1/embeddings", `{"model":"openai/m","input":"%s"}`, "data.0.object", `["embedding","embedding"]`, "POST openai/v1/batches "},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			with(t, usualConfig, sim.Config{}, func(w *world) {
				api := w.sdk("k")
				input := inputLine("first", c.url, fmt.Sprintf(c.body, "a")) + inputLine("second", c.url, fmt.Sprintf(c.body, "b"))
				p := batchParams(api.upload(input).ID, c.url)
				p.Metadata = map[string]string{"run": "é"}
				b := must(api.Batches.New(w.Context(), p))
				equal(w, "at first", fmt.Sprint(b.Status, b.ExpiresAt-b.CreatedAt), "validating86400")
				b = api.until(b, "completed")
				equal(w, "batch", fmt.Sprint(counts(b), b.Metadata, b.ErrorFileID), "2 2 0map[run:é]")
				if b.InProgressAt < b.CreatedAt || b.FinalizingAt < b.InProgressAt || b.CompletedAt < b.FinalizingAt || b.CompletedAt > b.ExpiresAt {
					t.Errorf("its times are out of order: %s", b.RawJSON())
				}
				equal(w, "input", api.content(b.InputFileID), input)
				equal(w, "ids", api.column(b.OutputFileID, "custom_id"), `["first","second"]`)
				equal(w, "statuses", api.column(b.OutputFileID, "response.status_code"), `[200,200]`)
				equal(w, "answers", api.column(b.OutputFileID, "response.body."+c.path), c.want)
				tokens := gjson.Parse(api.column(b.OutputFileID, "response.body.usage.total_tokens")).Array()
				equal(w, "usage", b.Usage.TotalTokens, tokens[0].Int()+tokens[1].Int())
				if c.batchesAt != "" {
					equal(w, "batches at the provider", len(w.sent(c.batchesAt)), 1)
				}
			})
		})
	}
}

func TestBatchAPI_AFaultyFileListsItsLinesAndRunsNone(t *testing.T) {
	t.Parallel()
	with(t, usualConfig, sim.Config{}, func(w *world) {
		api, good := w.sdk("k"), echo("plain/m", "x")
		b := api.until(api.create(inputLine("a", chatURL, good)+inputLine("a", chatURL, good)+"\n"+inputLine("", chatURL, good)+
			inputLine("d", "/v1/embeddings", good)+inputLine("e", "/providers/none"+chatURL, good)+`{"custom_id":`), "failed")
		equal(w, "errors", gjson.Get(b.RawJSON(), "errors.data.#.[line,code]").Raw,
			`[[2,"duplicate_custom_id"],[4,"invalid_job"],[5,"url_mismatch"],[6,"provider_not_found"],[7,"invalid_json"]]`)
		equal(w, "calls and files", fmt.Sprint(len(w.sent("POST")), b.OutputFileID, b.ErrorFileID, b.FailedAt > 0), "0true")
		equal(w, "cancelling it", problem(api.Batches.Cancel(w.Context(), b.ID)), "409 batch_ended")
	})
}

func TestBatchAPI_CancelKeepsWhatHasEnded(t *testing.T) {
	t.Parallel()
	with(t, hookConfig, sim.Config{}, func(w *world) {
		api := w.sdk("k")
		take := w.listen(func(d delivery) int {
			equal(w, "status when the webhook hears", must(api.Batches.Get(w.Context(), d.get("data.name"))).Status, "cancelled")
			return 200
		})
		b := api.create(echoes(1, "plain/m")+inputLine("bad", chatURL, `{"model":"plain/m"}`)+
			`{"custom_id":"slow","lane":"batch","body":`+echo("openai/m", "x")+"}", option.WithHeader("Hourgate-Lane", "now"))
		time.Sleep(20 * time.Second)
		equal(w, "under way", counts(api.until(b, "in_progress")), "3 1 1")
		must(api.Batches.Cancel(w.Context(), b.ID))
		b = api.until(b, "cancelled")
		equal(w, "counts", counts(b), "3 1 2")
		equal(w, "output", api.column(b.OutputFileID, "custom_id"), `["n0"]`)
		equal(w, "errors", api.column(b.ErrorFileID, "[custom_id,response.status_code,error.code]"), `[["bad",400],["slow","batch_cancelled"]]`)
		heard := take()
		equal(w, "messages", fmt.Sprint(len(heard), heard[0].get("[type,data.name]")), `1["set.ended","`+b.ID+`"]`)
	})
}

func TestBatchAPI_ListsInPagesAndOnlyToTheOwner(t *testing.T) {
	t.Parallel()
	const mine, theirs = "my-secret-0123456789", "their-secret-0123456789"
	with(t, usualConfig+"keys: {me: {secret: "+mine+"}, them: {secret: "+theirs+"}}", sim.Config{}, func(w *world) {
		api, other, ctx := w.sdk(mine), w.sdk(theirs), w.Context()
		var b *openai.Batch
		var batches, files, listed string
		for range 5 {
			b = api.create(echoes(1, "plain/m"))
			batches, files = b.ID+batches, files+b.InputFileID
		}
		for _, got := range []string{
			problem(other.Files.Get(ctx, b.InputFileID)), problem(other.Files.Delete(ctx, b.InputFileID)), problem(other.Batches.New(ctx, batchParams(b.InputFileID, chatURL))),
			problem(other.Files.Content(ctx, b.InputFileID)), problem(other.Batches.Get(ctx, b.ID)), problem(other.Batches.Cancel(ctx, b.ID)), //nolint:bodyclose // there is none
		} {
			contains(w, got, "404 ")
		}
		equal(w, "another's lists", len(must(other.Files.List(ctx, openai.FileListParams{})).Data)+len(must(other.Batches.List(ctx, openai.BatchListParams{})).Data), 0)
		for pages := api.Batches.ListAutoPaging(ctx, openai.BatchListParams{Limit: openai.Int(2)}); pages.Next(); {
			listed += pages.Current().ID
		}
		for pages := api.Files.ListAutoPaging(ctx, openai.FileListParams{Limit: openai.Int(2), Order: "asc", Purpose: openai.String("batch")}); pages.Next(); {
			listed += must(api.Files.Delete(ctx, pages.Current().ID)).ID
		}
		equal(w, "listed", listed, batches+files)
		equal(w, "a batch whose file was deleted at once", counts(api.until(b, "completed")), "1 1 0")
	})
}

func TestBatchAPI_RefusesClearly(t *testing.T) {
	t.Parallel()
	with(t, usualConfig, sim.Config{}, func(w *world) {
		api := w.sdk("k")
		file := api.upload(echoes(1, "plain/m")).ID
		batch := func(more string) string {
			return `{"input_file_id":"` + file + `","endpoint":"/v1/chat/completions","completion_window":"6h"` + more + "}"
		}
		form := func(pairs ...string) (text string) {
			for i := 0; i < len(pairs); i += 2 {
				text += fmt.Sprintf(formField, pairs[i], pairs[i+1])
			}
			return text + "--B--\r\n"
		}
		first := w.do("POST /v1/batches", batch(""), "Idempotency-Key: once")
		equal(w, "a replay", gjson.Get(w.do("POST /v1/batches", batch(""), "Idempotency-Key: once").body, "id").Str, gjson.Get(first.body, "id").Str)
		large := strings.Repeat("x", 3<<20)
		for _, c := range [][4]string{
			{"POST /v1/batches", batch(`,"metadata":{"a":"b"}`), "Idempotency-Key: once", "409 idempotency_conflict"},
			{"POST /v1/batches", batch(`,"endpoint":"/v1/moderations"`), formType, "400 unsupported_endpoint"},
			{"POST /v1/batches", batch(`,"completion_window":"soon"`), formType, "400 invalid_batch"},
			{"POST /v1/batches", batch(`,"metadata":{"a":1}`), formType, "400 invalid_batch"},
			{"POST /v1/batches", batch(`,"metadata":{"a":"` + large[:513] + `"}`), formType, "400 invalid_batch"},
			{"POST /v1/batches", batch(""), "Hourgate-Due: 1999-01-01T00:00:00Z", "400 invalid_due"},
			{"POST /v1/batches", batch(""), "Hourgate-Webhook: none", "400 invalid_webhook"},
			{"POST /v1/files", form("file", large, "purpose", "fine-tune"), formType, "400 unsupported_purpose"},
			{"POST /v1/files", form("purpose", "batch", "file", large)[:2<<20+500], formType, "400 invalid_upload"},
			{"POST /v1/files", form("purpose", "batch", "file", ""), formType, "400 invalid_upload"},
			{"POST /v1/files", form("purpose", "batch", "file", "x", "expires_after[seconds]", "5"), formType, "400 invalid_expiry"},
			{"GET /v1/batches?limit=101", "", formType, "400 invalid_query"},
		} {
			got := w.do(c[0], c[1], c[2])
			equal(w, got.body, fmt.Sprint(got.status, " ", gjson.Get(got.body, "error.code")), c[3])
		}
		equal(w, "chunks that are left", w.ask(`SELECT count(*) FROM file_chunks WHERE length(data) > 10000`), 0)
		for line, header := range map[string]string{"GET /v1/files": "Anthropic-Version: 2023-06-01", "GET /v1beta/files": formType, "POST /upload/v1beta/files": formType} {
			got := w.do(line, "", header).body
			contains(w, got, "/providers/NAME")
			equal(w, got, gjson.Get(got, "type").Str == "error" || gjson.Get(got, "error.status").Str == "NOT_FOUND", true)
		}
	})
}

func TestBatchAPI_ResumesAFileThatWasHalfRead(t *testing.T) {
	t.Parallel()
	text := strings.Replace(usualConfig, "poll: 1m", "poll: 1m, keep_bodies: 1m, max_waiting: 1001", 1)
	with(t, text, sim.Config{}, func(w *world) {
		// Another job takes the room of the last line, which stops the reading after its first commit.
		blocker := w.submit("openai/m", "x", "Hourgate-Due: 3d")
		w.on("POST openai/", slow(time.Hour))
		b := w.sdk("k").create(echoes(1001, "openai/m"))
		time.Sleep(3 * time.Minute) // its file has expired by now
		b = w.sdk("k").until(b, "validating")
		equal(w, "before", counts(b), "1000 0 0")
		w.do("DELETE /v1/jobs/"+blocker.ID, "")
		w.stop()
		w.start(text)
		w.start(text)
		equal(w, "after", counts(w.sdk("k").until(b, "in_progress")), "1001 0 0")
		equal(w, "different jobs", w.ask(`SELECT count(DISTINCT custom_id) FROM jobs WHERE set_id <> ''`), 1001)
	})
}

func TestBatchAPI_FilesGoWhenTheyExpireOrWereLeftUnfinished(t *testing.T) {
	t.Parallel()
	with(t, usualConfig, sim.Config{}, func(w *world) {
		api, content := w.sdk("k"), bytes.Repeat([]byte("0123456"), 400_000)
		short := must(api.Files.New(w.Context(), openai.FileNewParams{File: bytes.NewReader(content), Purpose: "batch", ExpiresAfter: openai.FileNewParamsExpiresAfter{Seconds: 3600}}))
		equal(w, "a file of three chunks", api.content(short.ID) == string(content) && short.ExpiresAt == short.CreatedAt+3600, true)
		must(w.store().NewFile("file-left-by-a-crash", "").Write(content))
		kept := api.upload("x")
		time.Sleep(62 * time.Minute)
		equal(w, "bytes after an hour", w.ask(`SELECT sum(length(data)) FROM file_chunks`), len(api.content(kept.ID)))
	})
}

func TestBatchAPI_ALateBatchKeepsItsEarlyAnswersAndThenExpires(t *testing.T) {
	t.Parallel()
	with(t, strings.Replace(usualConfig, "poll: 1m", "poll: 1m, keep_bodies: 3m", 1), sim.Config{}, func(w *world) {
		api := w.sdk("k")
		w.on("POST openai/", slow(6*time.Minute))
		b := api.create(echoes(1, "plain/m")+inputLine("late", chatURL, echo("openai/m", "late")),
			option.WithHeader("Hourgate-Due", "1m"), option.WithHeader("Hourgate-Lane", "now"))
		time.Sleep(6 * time.Minute)
		b = api.until(b, "completed")
		equal(w, "answers", api.column(b.OutputFileID, "response.body.choices.0.message.content"), `["n0","late"]`)
		time.Sleep(5 * time.Minute)
		equal(w, "later", problem(api.Files.Get(w.Context(), b.OutputFileID)), "404 file_not_found")
		equal(w, "what is left", w.ask(`SELECT (SELECT count(*) FROM files) + (SELECT count(*) FROM file_chunks) + (SELECT count(*) FROM job_bodies)`), 0)
	})
}

// FuzzBatchAPI uploads any form, and asks for a batch of its file with any body.
func FuzzBatchAPI(f *testing.F) {
	part := func(name, value string) string {
		return "--b\r\nContent-Disposition: form-data; name=" + name + "\r\n\r\n" + value + "\r\n"
	}
	f.Add(part("purpose", "batch")+part(`"expires_after[seconds]"`, "3600")+part(`"expires_after[anchor]"`, "created_at")+part("file; filename=a", echoes(1, "plain/m"))+"--b--",
		`{"input_file_id":"FILE","endpoint":"/v1/chat/completions","completion_window":"24h","metadata":{"a":"b"}}`)
	f.Fuzz(func(t *testing.T, form, params string) {
		with(t, usualConfig, sim.Config{}, func(w *world) {
			file := w.do("POST /v1/files", form, "Content-Type: multipart/form-data; boundary=b")
			batch := w.do("POST /v1/batches", strings.Replace(params, "FILE", gjson.Get(file.body, "id").Str, 1))
			for _, r := range []reply{file, batch} {
				if r.status >= http.StatusInternalServerError || !gjson.Valid(r.body) {
					t.Errorf("got %d %s", r.status, r.body)
				}
			}
		})
	})
}
