// Package metrics tells Prometheus what the controllers do and what each tenant holds.
package metrics

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"moorage.dev/moorage/internal/site"
)

const scrapeTimeout = 8 * time.Second

// instruments are one manager's.
type instruments struct {
	registry                            *prometheus.Registry
	calls                               *prometheus.CounterVec
	callTimes, taskTimes, provisionTime *prometheus.HistogramVec
	tasksRunning                        *prometheus.GaugeVec
	leader                              prometheus.Gauge
}

func newInstruments() *instruments {
	registry := prometheus.NewRegistry()
	with := promauto.With(registry)
	long := []float64{0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800}
	return &instruments{
		registry: registry,
		calls: with.NewCounterVec(prometheus.CounterOpts{
			Name: "moorage_proxmox_requests_total", Help: "Requests to Proxmox, by HTTP status. The code is none if no answer came.",
		}, []string{"site", "method", "route", "code"}),
		callTimes: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "moorage_proxmox_request_duration_seconds", Help: "Time until Proxmox answered.",
			Buckets: []float64{0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30},
		}, []string{"site", "method"}),
		taskTimes: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "moorage_proxmox_task_duration_seconds", Help: "Time that Proxmox tasks took, by result: ok, failed or lost.", Buckets: long,
		}, []string{"site", "type", "result"}),
		tasksRunning: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "moorage_proxmox_tasks_running", Help: "Proxmox tasks that Moorage is following.",
		}, []string{"site"}),
		provisionTime: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "moorage_provision_duration_seconds", Help: "Time from an object's creation until its VM runs or its disk exists.", Buckets: long,
		}, []string{"kind"}),
		leader: with.NewGauge(prometheus.GaugeOpts{Name: "moorage_leader", Help: "1 in the process that runs the controllers."}),
	}
}

// Serve makes a manager serve /metrics at an address. Only a leader reports on objects, so that sums count each once.
func Serve(ctx context.Context, mgr ctrl.Manager, sites *site.Registry, address string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("serving metrics: %w", err)
	}
	m := newInstruments()
	sites.Observer = m.observer
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{m.registry, ctrlmetrics.Registry}, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: 4,
	}))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: scrapeTimeout, WriteTimeout: 2 * scrapeTimeout, IdleTimeout: 2 * time.Minute}
	if err := mgr.Add(&manager.Server{Name: "metrics", Server: server, Listener: listener, ShutdownTimeout: new(time.Second)}); err != nil {
		return err
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		m.leader.Set(1)
		if err := m.timeProvisioning(ctx, mgr.GetCache()); err != nil && ctx.Err() == nil {
			return err
		}
		return m.registry.Register(&state{reader: mgr.GetClient(), sites: sites, log: mgr.GetLogger()})
	}))
}
