package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/catalog"
)

// The linker sets these in a release or an image. Any other build has what Go read from git, if anything.
var version, commit string

type buildInfo struct {
	Version    string `json:"version"`
	Commit     string `json:"commit,omitempty"`
	Go         string `json:"go"`
	Platform   string `json:"platform"`
	PricesAsOf string `json:"prices_as_of"`
}

func build() buildInfo {
	b := buildInfo{Version: "devel", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH, PricesAsOf: catalog.AsOf()}
	if info, ok := debug.ReadBuildInfo(); ok {
		if strings.HasPrefix(info.Main.Version, "v") {
			b.Version = info.Main.Version
		}
		for _, s := range info.Settings {
			if s.Key == "vcs.revision" {
				b.Commit = s.Value
			}
		}
	}
	b.Version, b.Commit = cmp.Or(version, b.Version), cmp.Or(commit, b.Commit)
	return b
}

func (b buildInfo) String() string {
	text := fmt.Sprintf("hourgate %s (%s, %s), prices as of %s", b.Version, b.Go, b.Platform, b.PricesAsOf)
	if b.Commit != "" {
		text += fmt.Sprintf(", commit %.12s", b.Commit)
	}
	return text
}

func (g *globals) version() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the build", Args: atMost(0)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		if *asJSON {
			return g.printJSON(build())
		}
		return g.print(build().String() + "\n")
	}
	return cmd
}
