package keepalive

import (
	"strings"
	"testing"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/neutral"
	"github.com/hourgate/hourgate/internal/wire/reshape"
)

func TestADialectWithoutTheOptionalParts(t *testing.T) {
	api := dialects.API(record.Messages)
	defer func(whole neutral.API) { *api = whole }(*api)
	api.Keepalive, api.Reshaper = nil, nil

	r := &wire.Request{Endpoint: dialects.Generator(api.Name, false)}
	if reshape.CanStream(r, nil, "") {
		t.Error("a plain request would be streamed, and could not be assembled")
	}
	r.Stream = true
	filler := For(r, nil, "")
	if beat := string(filler.Beat()); beat != ": keepalive\n" {
		t.Errorf("the keepalive is %q, want a comment", beat)
	}
	if got := string(filler.Follow([]byte(`{"content":[]}`))); !strings.HasPrefix(got, "event: error\n") || !strings.Contains(got, "none can be made") {
		t.Errorf("a plain reply after a keepalive became %q, want an error", got)
	}
}
