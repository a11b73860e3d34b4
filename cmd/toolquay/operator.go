package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/toolquay/toolquay/controllers"
	"github.com/toolquay/toolquay/internal/catalog/kube"
	"github.com/toolquay/toolquay/internal/seal"
	"github.com/toolquay/toolquay/internal/serve"
	"github.com/toolquay/toolquay/internal/site"
	"github.com/toolquay/toolquay/internal/telemetry"
	"github.com/toolquay/toolquay/internal/token"
)

type operatorOptions struct {
	config                           controllers.Config
	publicURL, listen, metricsListen string
}

func operatorCommand() *cobra.Command {
	var options operatorOptions
	cmd := &cobra.Command{
		Use:   "operator",
		Short: "Run each MCPServer of a cluster as pods",
		Long:  "Run each MCPServer of a cluster as pods. It needs TOOLQUAY_MASTER_KEY, and no database.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return options.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&options.publicURL, "public-url", "http://localhost:8000", "the address that clients use")
	flags.StringVar(&options.listen, "listen", ":8000", "where to serve /healthz and /readyz")
	flags.StringVar(&options.metricsListen, "metrics-listen", ":9464", "where to serve /metrics")
	flags.StringVar(&options.config.Namespace, "namespace", "default", "the namespace that toolquay itself runs in")
	flags.StringSliceVar(&options.config.WatchNamespaces, "watch-namespaces", nil, "the namespaces whose servers to run (default all)")
	flags.StringVar(&options.config.BridgeImage, "bridge-image", "localhost/toolquay/bridge:dev", "the image that serves stdio, SSE and remote servers")
	flags.StringVar(&options.config.JWKSURL, "jwks-url", "", "where pods find the gateway's /jwks.json (default the Service toolquay)")
	cmd.AddCommand(createSecretsCommand())
	return cmd
}

func (o *operatorOptions) run(ctx context.Context) error {
	observed, err := telemetry.Start(ctx, "operator")
	if err != nil {
		return err
	}
	defer observed.Shutdown(ctx) //nolint:errcheck // there is nowhere left to report it
	if err := o.complete(observed.Providers); err != nil {
		return err
	}

	health := http.NewServeMux()
	health.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	health.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {}) // so is one that waits to lead
	metrics := http.NewServeMux()
	metrics.Handle("GET /metrics", withControllerMetrics(observed.Registry))

	group, ctx := errgroup.WithContext(ctx)
	for address, handler := range map[*string]http.Handler{&o.listen: health, &o.metricsListen: metrics} {
		listener, err := serve.Listen(*address)
		if err != nil {
			return err
		}
		group.Go(func() error { return serve.HTTP(ctx, listener, serve.Config{Handler: handler, Log: observed.Log}) })
	}
	group.Go(func() error { return controllers.Run(ctx, o.config) })
	return group.Wait()
}

// complete fills in the parts of the configuration that are not plain flags.
func (o *operatorOptions) complete(providers telemetry.Providers) (err error) {
	config := &o.config
	config.Telemetry, config.Now = providers, time.Now
	config.JWKSURL = cmp.Or(config.JWKSURL, "http://toolquay."+config.Namespace+".svc:8000/jwks.json")
	// Servers export to the same collector, but are never given its credentials.
	for _, name := range []string{"OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_PROTOCOL"} {
		if value := os.Getenv(name); value != "" {
			config.ServerEnv = append(config.ServerEnv, corev1.EnvVar{Name: name, Value: value})
		}
	}
	if config.Site, err = site.New(o.publicURL, ""); err != nil {
		return err
	}
	keyring, err := seal.ParseKeyring(os.Getenv("TOOLQUAY_MASTER_KEY"))
	if err != nil {
		return fmt.Errorf("TOOLQUAY_MASTER_KEY: %w", err)
	}
	config.Identity = token.NewIdentitySigner(keyring, config.Site.URL(), config.Now)
	config.REST, err = kube.Connect(providers.Log)
	return err
}

// withControllerMetrics also serves controller-runtime's registry, which has the process's metrics too.
func withControllerMetrics(own *prometheus.Registry) http.Handler {
	own.Unregister(collectors.NewGoCollector())
	own.Unregister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(prometheus.Gatherers{own, ctrlmetrics.Registry}, promhttp.HandlerOpts{})
}
