package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/config"
)

const healthTimeout = 3 * time.Second

func (g *globals) health() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "health [URL]",
		Short: "Ask a running gateway whether it is ready",
		Long: "Ask the gateway at URL, by default http://" + config.DefaultListen + ", whether it is ready, and exit with 1\n" +
			"if it is not. It reads no config, since the server may have refused the one on disk.",
		Args: atMost(1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		base, err := url.Parse(append(args, "http://"+config.DefaultListen)[0])
		if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" {
			return errors.New("want the gateway's URL, such as http://" + config.DefaultListen)
		}
		unready := askReady(cmd.Context(), base)
		if *asJSON {
			err = g.printJSON(struct {
				Ready bool `json:"ready"`
			}{unready == nil})
		} else if unready == nil {
			err = g.print("ready\n")
		}
		if unready != nil {
			return notHeld{fmt.Errorf("not ready: %w", unready)}
		}
		return err
	}
	return cmd
}

func askReady(ctx context.Context, base *url.URL) error {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, base.Scheme+"://"+base.Host+"/readyz", nil)
	if err != nil {
		return err
	}
	// A gateway's certificate names it as its clients do, which is seldom by loopback. No secret is sent.
	trust := &tls.Config{InsecureSkipVerify: config.IsLoopback(base.Hostname())}
	resp, err := (&http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %d", req.URL, resp.StatusCode)
	}
	return nil
}
