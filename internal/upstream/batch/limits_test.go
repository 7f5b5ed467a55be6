package batch_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/hourgate/hourgate/internal/upstream/batch"
)

var blanks = strings.Repeat(" ", 64<<10)

// A void yields blanks for ever, and counts them.
type void struct{ read int64 }

func (v *void) Read(p []byte) (int, error) {
	n := copy(p, blanks)
	v.read += int64(n)
	return n, nil
}

// padded yields text, and then blanks up to size bytes.
func padded(text string, size int64) io.Reader {
	return io.LimitReader(io.MultiReader(strings.NewReader(text), new(void)), size)
}

// An outpouring is a provider whose batch, and whose file of results, may be of any size.
type outpouring struct{ batch, results io.Reader }

func (o outpouring) RoundTrip(r *http.Request) (*http.Response, error) {
	body := o.batch
	if strings.HasSuffix(r.URL.Path, "/content") {
		body = o.results
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body)}, nil
}

func TestLimits_OfAProvidersReplies_JustUnderAndFarOver(t *testing.T) {
	const ended, most, mostInAll = `{"status":"completed","output_file_id":"out"}`, 64 << 20, 16 << 30
	line := func(id string, size int64) io.Reader {
		return io.MultiReader(padded(`{"custom_id":"`+id+`","response":{"status_code":200,"body":{}}}`, size-1), strings.NewReader("\n"))
	}
	outcome := func(o outpouring) (said string) {
		results, err := collect(t.Context(), batch.OpenAI(providerAt("http://127.0.0.1", o)), "b")
		for _, r := range results {
			said += r.ID + ";"
		}
		if err != nil {
			said += err.Error()
		}
		return said
	}
	equal(t, "a reply and lines", outcome(outpouring{padded(ended, most), io.MultiReader(line("a", most), line("long", 1<<30), line("z", 100))}), "a;z;")
	equal(t, "a file", outcome(outpouring{strings.NewReader(ended), io.MultiReader(line("long", mostInAll-100), line("z", 100))}), "z;")

	reply, file := new(void), new(void)
	equal(t, "an endless reply", outcome(outpouring{reply, nil}), "the provider's reply is over 64 MiB")
	equal(t, "an endless file", outcome(outpouring{strings.NewReader(ended), io.MultiReader(line("a", 100), file)}), "a;the results are over 16 GiB")
	equal(t, "nothing is read past the limits", reply.read <= most+1 && file.read <= mostInAll, true)
}
