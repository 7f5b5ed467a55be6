package dialects

import (
	"bytes"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/neutral"
	"github.com/hourgate/hourgate/internal/wire/sse"
)

func eachAPI(t *testing.T, test func(*testing.T, *neutral.API)) {
	for _, api := range all {
		t.Run(string(api.Name), func(t *testing.T) { test(t, api) })
	}
}

func TestEveryAPIHasItsParts(t *testing.T) {
	eachAPI(t, func(t *testing.T, api *neutral.API) {
		h := &api.Headers
		names := slices.Concat([]string{h.Key}, h.Own, h.Signs, slices.Collect(maps.Keys(h.Needed)))
		for lack, has := range map[string]bool{
			"a Name of its own, in lower case": regexp.MustCompile(`^[a-z][a-z0-9]*$`).MatchString(string(api.Name)) && API(api.Name) == api,
			"Code":                             api.Code != nil,
			"a Version such as /v1, which is no path of the dashboard's": regexp.MustCompile(`^/v\d\w*$`).MatchString(api.Version),
			"a Generator": api.Generator != "",
			"a StreamGenerator just if its model is in the URL": Generator(api.Name, false).ModelInURL() == (api.StreamGenerator != ""),
			"Output": api.Output != nil,
			"an Owner that is a well-known provider, or none": api.Owner == "" || catalog.Providers[api.Owner].BaseURL != "",
			"Headers in canonical form":                       !slices.ContainsFunc(names, func(name string) bool { return name != http.CanonicalHeaderKey(name) }),
			"both functions of Models":                        api.Models == nil || api.Models.One != nil && api.Models.List != nil,
		} {
			if !has {
				t.Errorf("it needs %s", lack)
			}
		}
	})
	for _, e := range Endpoints {
		if r, _ := Find(e.Path); r.Endpoint != e {
			t.Errorf("%s of %s is hidden by %+v", e.Path, e.Dialect, r.Endpoint)
		}
	}
}

func written(t *testing.T, d record.Dialect, stream bool) *wire.Request {
	t.Helper()
	ask := &neutral.Request{Stream: stream, MaxTokens: record.Some[int64](77)}
	ask.Add(neutral.SystemRole, neutral.Said("Be brief.")...)
	ask.Add(neutral.UserRole, neutral.Said("Hello")...)
	r, err := WriteRequest(ask, d, &neutral.Target{Model: "m"})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestEveryAPIReadsTheRequestThatItWrites(t *testing.T) {
	eachAPI(t, func(t *testing.T, api *neutral.API) {
		r := written(t, api.Name, true)
		read := ReadRequest(r)
		if read.Unfit != nil || read.From != api.Name || !read.Stream || len(read.Turns) != 2 || neutral.JoinText(read.Turns[1].Parts) != "Hello" {
			t.Errorf("%s is read as %+v", r.Body, read)
		}
		if each, _ := api.Output(r); each != 77 {
			t.Errorf("Output finds a cap of %d in %s", each, r.Body)
		}
		if list := api.Prompt.List; list != "" && !bytes.Contains(r.Raw(list), []byte("Hello")) {
			t.Errorf("Prompt.List is %q, which does not hold the messages of %s", list, r.Body)
		}
	})
}

func TestEveryAPIReadsTheRepliesThatItWrites(t *testing.T) {
	const said = `{"model":"m","choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}],"usage":{"prompt_tokens":5,"completion_tokens":2}}`
	eachAPI(t, func(t *testing.T, api *neutral.API) {
		for _, stream := range []bool{false, true} {
			var given wire.Reply
			For(record.Chat).NewReader(&given).Body(wire.Peek([]byte(said)))
			brief := &neutral.Brief{Client: written(t, api.Name, stream), Query: api.StreamQuery, Provider: record.Chat}
			sent := Translate(brief)(&given).Body(nil, []byte(said))

			got := wire.Reply{Transcript: new(strings.Builder)}
			if reader := api.Code.NewReader(&got); stream {
				readEvents(reader, sent)
			} else {
				reader.Body(wire.Peek(sent))
			}
			if got.Transcript.String() != "Hi" || !got.Finished || !stream && (got.InputTokens.V != 5 || got.OutputTokens.V != 2) {
				t.Errorf("%s is read as %q and %+v", sent, got.Transcript, got)
			}
		}
		var failed wire.Reply
		reader := api.Code.NewReader(&failed)
		if readEvents(reader, reader.ErrorEvent(wire.BadRequest("code", "no"))); failed.Fault == nil {
			t.Error("its own event for an error is not read as one")
		}
	})
}

func readEvents(r wire.Reader, stream []byte) {
	events := sse.NewScanner(bytes.NewReader(stream))
	defer events.Close()
	for events.Fill() == nil {
		for ev, ok := events.Next(); ok; ev, ok = events.Next() {
			if ev.Data != nil {
				r.Event(ev)
			}
		}
	}
}

func TestAKeyIsFoundWhereItIsPut(t *testing.T) {
	eachAPI(t, func(t *testing.T, api *neutral.API) {
		h := http.Header{}
		if api.Headers.Authorize(h, "secret", api.Owner); KeyIn(h) != "secret" {
			t.Errorf("no key is found in %v", h)
		}
		for name := range h {
			if !slices.Contains(KeyHeaders, name) || !IsOwnHeader(name) {
				t.Errorf("%s would be passed on as if it held no key", name)
			}
		}
	})
}
