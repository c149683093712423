package monitor

import (
	"encoding/json"
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Handler answers /healthz, /readyz and /metrics. A brief one, for strangers, gives only the status and the phase.
func (m *Monitor) Handler(brief bool) http.Handler {
	mux := http.NewServeMux()
	if !brief {
		mux.Handle("GET /metrics", promhttp.HandlerFor(m.metrics.registry, promhttp.HandlerOpts{}))
	}
	mux.Handle("GET /healthz", m.answer(brief, func(Phase) bool { return true }))
	mux.Handle("GET /readyz", m.answer(brief, func(p Phase) bool { return p == Running || p == Reloading }))
	return mux
}

func (m *Monitor) answer(brief bool, suits func(Phase) bool) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		h := m.Health()
		w.Header().Set("Content-Type", "application/json")
		if h.Status == failing || !suits(h.Phase) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		var answer any = h
		if brief {
			answer = map[string]any{"status": h.Status, "phase": h.Phase}
		}
		_ = json.NewEncoder(w).Encode(answer) // Only the client's leaving can fail it.
	}
}
