package monitor

import (
	"encoding/json"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Serve answers /healthz, /readyz and /metrics at an address, until stop is called.
func (m *Monitor) Serve(address string) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: m.Handler(), ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute}
	go func() { _ = server.Serve(listener) }() // It ends only when it is closed.
	return func() { _ = server.Close() }, nil
}

// Handler is what Serve serves.
func (m *Monitor) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.metrics.registry, promhttp.HandlerOpts{}))
	mux.Handle("GET /healthz", m.answer(func(Phase) bool { return true }))
	mux.Handle("GET /readyz", m.answer(func(p Phase) bool { return p == Running || p == Reloading }))
	return mux
}

func (m *Monitor) answer(suits func(Phase) bool) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		h := m.Health()
		w.Header().Set("Content-Type", "application/json")
		if h.Status == failing || !suits(h.Phase) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_ = json.NewEncoder(w).Encode(h) // Only the client's leaving can fail it.
	}
}
