package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/hourgate/hourgate/internal/config"
)

// logAs sets how a server logs, and returns its level, which may be changed.
func (g *globals) logAs(settings config.Log) *slog.LevelVar {
	g.level.Set(slog.Level(settings.Level))
	if settings.Format == config.JSONLog {
		g.jsonLog = slog.New(slog.NewJSONHandler(g.err, &slog.HandlerOptions{Level: &g.level}))
		slog.SetDefault(g.jsonLog) // for libraries, such as net/http, that write to the standard logger
	}
	return &g.level
}

func (g *globals) logger() *slog.Logger {
	return cmp.Or(g.jsonLog, slog.New(slog.NewTextHandler(g.err, &slog.HandlerOptions{Level: &g.level})))
}

// tell writes a line for whoever runs a server: plainly, unless the log is JSON, in which nothing else may stand.
func (g *globals) tell(level slog.Level, prefix, text string) {
	if g.jsonLog != nil {
		g.jsonLog.Log(context.Background(), level, text)
		return
	}
	fmt.Fprintln(g.err, prefix+text)
}

func (g *globals) warn(warnings []string) {
	for _, w := range warnings {
		g.tell(slog.LevelWarn, "warning: ", w)
	}
}
