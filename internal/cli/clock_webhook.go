package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hourgate/hourgate/internal/app"
	"github.com/hourgate/hourgate/internal/certfile"
	"github.com/hourgate/hourgate/internal/clock/host"
	"github.com/hourgate/hourgate/internal/clock/kube"
	"github.com/hourgate/hourgate/internal/clock/offset"
	"github.com/hourgate/hourgate/internal/config"
)

const (
	webhookListen   = "127.0.0.1:8443"
	reporterServers = 8
)

func (g *globals) clockWebhook() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "webhook",
		Short: "Keep Kubernetes pods that ask for a time bound off nodes that miss it",
		Long: "Serve a Kubernetes admission webhook. A pod asks for a bound with the label or annotation\n" +
			kube.BoundKey + ", such as 10ms, and then runs only on a node whose\n" +
			"reporter says that it meets it. deploy/kubernetes/clock.yaml runs both.",
		Example: "  hourgate clock webhook --listen :8443 --tls-cert tls.crt --tls-key tls.key",
		Args:    atMost(0),
	}
	listen, connect := listenFlag(cmd, webhookListen), clusterFlags(cmd)
	cert := cmd.Flags().String("tls-cert", "", "the `FILE` of the webhook's certificate, in PEM")
	key := cmd.Flags().String("tls-key", "", "the `FILE` of its key")
	interval := cmd.Flags().Duration("interval", 30*time.Second, "the `TIME` between searches for reports that are too old")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		addr := cmp.Or(*listen, webhookListen)
		if valid, _ := config.CheckListen(addr); !valid {
			return fmt.Errorf("--listen %q: want a host and a port, such as %s", addr, webhookListen)
		}
		if *cert == "" || *key == "" {
			return errors.New("the API server calls webhooks only over TLS, so --tls-cert and --tls-key are needed")
		}
		if err := checkClusterInterval(*interval, time.Second); err != nil {
			return err
		}
		secure, err := certfile.Config(*cert, *key, g.logger())
		if err != nil {
			return err
		}
		api, err := connect()
		if err != nil {
			return err
		}
		return g.listen(cmd.Context(), addr, func(ctx context.Context, o app.Options, _ string) error {
			fmt.Fprintf(g.err, "The webhook is listening on https://%s/admit\n", o.Listener.Addr())
			hook := &kube.Webhook{API: api, Log: o.Log}
			var sweeper sync.WaitGroup
			defer sweeper.Wait()
			ctx, stop := context.WithCancel(ctx)
			defer stop()
			sweeper.Go(func() { hook.Sweep(ctx, *interval) })
			o.TLS = secure
			return app.Serve(ctx, hook.Handler(), o)
		})
	}
	return withCommands(cmd, g.clockReporter())
}

func (g *globals) clockReporter() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reporter",
		Short: "Label a Kubernetes node with the most by which its clock may be wrong",
		Long: "Keep a node's label " + kube.ErrorLabel + " up to date. The figure is the\n" +
			"kernel's bound, or is measured against the NTP servers that you name.",
		Example: "  hourgate clock webhook reporter --node worker-1 --ntp ntp.example.com",
		Args:    atMost(0),
	}
	connect := clusterFlags(cmd)
	node := cmd.Flags().String("node", "", "the `NAME` of the node that this runs on")
	ntp := cmd.Flags().StringSlice("ntp", nil, "an NTP server's `HOST[:PORT]`; may be repeated")
	interval := cmd.Flags().Duration("interval", time.Minute, "the `TIME` between reports")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *node == "" {
			return errors.New("--node is needed: the name of the node that this runs on")
		}
		servers, err := parseServers(*ntp)
		if err != nil {
			return err
		}
		if len(servers) > reporterServers {
			return fmt.Errorf("--ntp takes at most %d servers", reporterServers)
		}
		gauge, shortest := kube.Gauge{Kernel: host.ReadKernel}, time.Second
		for _, s := range servers {
			gauge.Servers, shortest = append(gauge.Servers, (&offset.Client{Server: s}).Poll), max(shortest, s.MinInterval())
		}
		if err := checkClusterInterval(*interval, shortest); err != nil {
			return err
		}
		api, err := connect()
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		r := kube.Reporter{API: api, Node: *node, Interval: *interval, Gauge: gauge, Log: g.logger()}
		return failed(r.Run(ctx))
	}
	return cmd
}

func checkClusterInterval(d, shortest time.Duration) error {
	if d < shortest || d > time.Hour {
		return fmt.Errorf("--interval must be from %v to 1h", shortest)
	}
	return nil
}

// clusterFlags returns how to reach the API server, which in a pod takes no flag.
func clusterFlags(cmd *cobra.Command) func() (*kube.API, error) {
	base := cmd.Flags().String("api", "", "the API server's `URL` (default that of the pod's cluster)")
	dir := cmd.Flags().String("credentials", kube.ServiceAccountDir, "the `DIR` with the files token and ca.crt")
	return func() (*kube.API, error) {
		if *base != "" {
			return kube.NewAPI(*base, *dir)
		}
		name, inPod := os.LookupEnv("KUBERNETES_SERVICE_HOST")
		if !inPod {
			return nil, errors.New("this is not a Kubernetes pod, so --api and --credentials are needed")
		}
		return kube.NewAPI("https://"+net.JoinHostPort(name, os.Getenv("KUBERNETES_SERVICE_PORT")), *dir)
	}
}
