package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestStoreCopy_WarnsOfASourceThatIsStillWritten(t *testing.T) {
	t.Parallel()
	const call = `{"model":"p/m","messages":[{"role":"user","content":"Hello"}]}`
	s := startGateway(t, "providers: {p: {base_url: %q}}", startSim(t))
	copies := 0
	copyStore := func() (stderr string) {
		copies++
		_, stderr, status := s.run(t, "store", "copy", "--to", fmt.Sprint("copy", copies))
		equal(t, "exit status", status, 0)
		return stderr
	}
	var client sync.WaitGroup
	t.Cleanup(client.Wait)
	client.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			if resp, err := http.Post(s.url+"/v1/chat/completions", "application/json", strings.NewReader(call)); err == nil {
				resp.Body.Close()
			}
		}
	})
	await(t, "a warning", func() bool { return strings.Contains(copyStore(), "is still being written") })
	check(t, s.Stop())
	equal(t, "the message once the server has stopped", copyStore(), "")
}
