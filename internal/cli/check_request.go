package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/sjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/translate"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/jsonscan"
)

// A requestCheck is check's question about one request.
type requestCheck struct{ file, dialect, route string }

func requestFlags(cmd *cobra.Command) *requestCheck {
	var c requestCheck
	cmd.Flags().StringVar(&c.file, "request", "", "say which targets can take the request body in `FILE`, and what each would lose")
	cmd.Flags().StringVar(&c.dialect, "dialect", "", "the request's `DIALECT`: chat, responses, messages or gemini (default: told from the file)")
	cmd.Flags().StringVar(&c.route, "route", "", "the `ROUTE` or provider/model that the request is for (default: its model)")
	return &c
}

func (g *globals) checkRequest(cfg *config.Config, c *requestCheck, asJSON bool) error {
	if c.file == "" {
		return errors.New("name the request's file with --request FILE")
	}
	req, err := g.readRequest(cfg, c)
	if err != nil {
		return fmt.Errorf("%s: %w", c.file, err)
	}
	to, refusal := route.NewTable(cfg).Resolve(req.Dialect, req.Model)
	if refusal != nil {
		return fmt.Errorf("%s: %s", c.file, refusal.Message)
	}
	if c.route != "" && to.Route == "" && to.String() != c.route {
		return fmt.Errorf("--route: %q is neither a route nor provider/model%s", c.route, config.Suggest(c.route, maps.Keys(cfg.Routes)))
	}
	targets := config.Route{Targets: []config.Target{to.Target}}
	if to.Route != "" {
		targets = cfg.Routes[to.Route]
	}
	verdicts := translate.Survey(cfg, req, targets)
	if asJSON {
		err = g.printJSON(struct {
			Dialect record.Dialect      `json:"dialect"`
			Route   string              `json:"route"`
			Targets []translate.Verdict `json:"targets"`
		}{req.Dialect, to.Route, verdicts})
	} else {
		err = g.print(fmt.Sprintf("%s is a %s request for %s.\n\n%s", c.file, req.Dialect, cmp.Or(to.Route, to.String()), describeVerdicts(verdicts)))
	}
	if err == nil && !slices.ContainsFunc(verdicts, func(v translate.Verdict) bool { return v.Fit }) {
		return notHeld{errors.New("no target can take the request")}
	}
	return err
}

func readBody(name string, limit int64) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the file
	}
	defer f.Close()
	body, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), limit+1))
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	if int64(len(body)) > limit {
		return nil, fmt.Errorf("it is over max_body, which is %d bytes", limit)
	}
	if err := jsonscan.Check(body); err != nil {
		return nil, fmt.Errorf("want one request's body, and this is not valid JSON: %w", err)
	}
	return body, nil
}

func (g *globals) readRequest(cfg *config.Config, c *requestCheck) (*wire.Request, error) {
	body, err := readBody(c.file, int64(cfg.MaxBody))
	if err != nil {
		return nil, err
	}
	view := wire.Peek(body)
	model := cmp.Or(c.route, strings.TrimPrefix(view.Get("model").Str, "models/"))
	if model == "" && len(cfg.Routes) == 1 {
		model = slices.Collect(maps.Keys(cfg.Routes))[0]
	}
	dialect, unknown := dialects.Parse(c.dialect)
	guesses := dialects.Guess(view)
	switch {
	case dialect != "" && unknown != nil:
		return nil, unknown
	case len(guesses) == 0:
		return nil, errors.New(`want a request's body, with "messages", "input" or "contents"`)
	case dialect != "" && dialect != guesses[0] && (!hasMessages(dialect) || !hasMessages(guesses[0])):
		return nil, fmt.Errorf("it is a %s request, and --dialect says %s", guesses[0], dialect)
	case model == "":
		return nil, errors.New("it names no model; say which route it is for with --route")
	case dialect != "":
	case len(guesses) == 1:
		dialect = guesses[0]
	default:
		if dialect = record.Chat; strings.Contains(view.Get("model").Str, "claude") {
			dialect = record.Messages
		}
		g.warn([]string{fmt.Sprintf("%s could be a chat or a messages request; it is read as %s unless --dialect says otherwise", c.file, dialect)})
	}
	req := &wire.Request{Endpoint: dialects.Generator(dialect, false), Model: model}
	if !req.ModelInURL() {
		if body, err = sjson.SetBytes(body, "model", model); err != nil {
			return nil, err
		}
	}
	if refusal := req.Parse(body); refusal != nil {
		return nil, errors.New(refusal.Message)
	}
	return req, nil
}

// hasMessages reports whether d is one of the two dialects that can be taken for each other.
func hasMessages(d record.Dialect) bool { return d == record.Chat || d == record.Messages }

func describeVerdicts(verdicts []translate.Verdict) string {
	rows := [][]string{{"TARGET", "TAKES IT", "CHANGES, OR WHY NOT"}}
	for _, v := range verdicts {
		if v.Fallback {
			v.Target += " (fallback)"
		} else if v.DegradeTo {
			v.Target += " (degraded calls)"
		}
		takes, lines := "in "+string(v.Dialect), v.Edits
		if !v.Fit {
			takes, lines = "no", []string{v.Reason}
		} else if len(lines) == 0 {
			lines = []string{"none"}
		}
		for _, line := range lines {
			rows = append(rows, []string{v.Target, takes, line})
			v.Target, takes = "", ""
		}
	}
	return table(rows)
}
