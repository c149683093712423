package monitor

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics holds what is counted as it happens. docs/monitoring.md lists each.
type metrics struct {
	registry                                               *prometheus.Registry
	events, gaps, gapSeconds, reconnects, failures, alerts *prometheus.CounterVec
	lag                                                    *prometheus.HistogramVec
	stages                                                 *prometheus.SummaryVec
}

func newMetrics(m *Monitor) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), gauges{m})
	add := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &metrics{
		registry:   registry,
		events:     counter("situ_events_total", "Events stored.", "source", "state", "quality"),
		gaps:       counter("situ_gaps_total", "Gap records stored.", "source", "reason"),
		gapSeconds: counter("situ_gap_seconds_total", "Time that gap records cover.", "source", "reason"),
		reconnects: counter("situ_reconnects_total", "Attempts to connect to a camera again.", "source"),
		failures:   counter("situ_files_failed_total", "Attempts at a file that ended in an error.", "source"),
		alerts:     counter("situ_alerts_total", "Alerts raised.", "rule"),
		lag: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "situ_lag_seconds", Help: "Time from a camera's window's end until its event is stored.",
			Buckets: []float64{0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10},
		}, []string{"source"}),
		stages: add.NewSummaryVec(prometheus.SummaryOpts{
			Name: "situ_stage_seconds", Help: "Time that windows spend in each stage.",
		}, []string{"source", "stage"}),
	}
}

func (m *metrics) bySource() []*prometheus.MetricVec {
	return []*prometheus.MetricVec{
		m.events.MetricVec, m.gaps.MetricVec, m.gapSeconds.MetricVec, m.reconnects.MetricVec, m.failures.MetricVec, m.lag.MetricVec, m.stages.MetricVec,
	}
}

// gauges gives the present state as metrics.
type gauges struct{ *Monitor }

func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
	}
	one := map[bool]float64{true: 1}
	h := g.Health()
	gauge("situ_stalled", "1 while the pipeline is stuck.", one[h.stalled], nil)
	gauge("situ_disk_full", "1 while events cannot be stored.", one[h.sinks.Full], nil)
	gauge("situ_kafka_failing", "1 while the broker cannot be reached.", one[h.sinks.Broker != nil], nil)
	gauge("situ_store_bytes", "What the store holds.", float64(h.sinks.Used), nil)
	gauge("situ_disk_free_bytes", "What the store's disk has left.", float64(h.sinks.Free), nil)
	gauge("situ_refused_messages", "Messages set aside as too large.", float64(h.sinks.Refused), nil)
	gauge("situ_reload_failed", "1 while the configuration file has been refused.", one[g.has(Reload)], nil)
	for _, camera := range h.Cameras {
		if camera.State == Paused { // It is neither up nor down.
			continue
		}
		gauge("situ_camera_up", "1 while a camera sends pictures.", one[camera.State == Online || camera.State == Overloaded],
			prometheus.Labels{"source": camera.Name})
	}
	for name, webhook := range h.sinks.Webhooks {
		gauge("situ_webhook_waiting_alerts", "Alerts that wait for a webhook.", float64(webhook.Waiting), prometheus.Labels{"webhook": name})
		gauge("situ_webhook_failing", "1 while a webhook does not take alerts.", one[webhook.Failure != nil], prometheus.Labels{"webhook": name})
	}
	for name, depth := range g.depths() {
		gauge("situ_outbox_messages", "Messages that wait for the broker.", float64(depth), prometheus.Labels{"source": name})
	}
}

// Reload is the part whose problem is a refused configuration.
const Reload = "reload"

func (m *Monitor) has(part string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.problems[part] != ""
}

// depths counts each file's messages under its folder, so that the series stay few.
func (m *Monitor) depths() map[string]int {
	m.mu.Lock()
	defer m.mu.Unlock()
	depths := map[string]int{Files: 0}
	for name := range m.sources {
		depths[name] = 0
	}
	for name, depth := range m.sinks.Depths {
		for m.sources[name] == nil && name != Files {
			if name = name[:max(0, strings.LastIndexByte(name, '/'))]; name == "" {
				name = Files
			}
		}
		depths[name] += depth
	}
	return depths
}
