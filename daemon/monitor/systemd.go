package monitor

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
)

const (
	// statusEvery is the longest between two looks at the daemon's health.
	statusEvery = time.Second
	// loadingExtension is how much longer systemd is asked to wait, at each look, while models load.
	loadingExtension = 30 * time.Second
)

// Notify keeps systemd informed until stop is called. Outside a unit it does nothing.
func (m *Monitor) Notify() (stop func()) {
	if os.Getenv("NOTIFY_SOCKET") == "" {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	phases, done := make(chan Phase, 64), make(chan struct{})
	m.mu.Lock()
	m.watchers = append(m.watchers, func(p Phase) {
		select {
		case phases <- p:
		default: // systemd has stopped reading.
		}
	})
	m.mu.Unlock()
	go func() {
		defer close(done)
		m.notify(ctx, phases)
	}()
	return func() { cancel(); <-done }
}

func (m *Monitor) notify(ctx context.Context, phases <-chan Phase) {
	every := statusEvery
	watchdog, _ := systemd.SdWatchdogEnabled(false) // A bad value is no watchdog.
	if watchdog > 0 {
		every = min(every, watchdog/2)
	}
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for shown := ""; ; {
		var lines []string
		h := m.Health()
		if status := h.line(); status != shown {
			lines, shown = append(lines, "STATUS="+status), status
		}
		switch {
		case h.Phase == Loading:
			lines = append(lines, fmt.Sprint("EXTEND_TIMEOUT_USEC=", loadingExtension.Microseconds()))
		case watchdog > 0 && !h.stalled:
			lines = append(lines, systemd.SdNotifyWatchdog)
		}
		send(lines...)
		select {
		case phase := <-phases:
			announce(phase)
		case <-ticker.C:
		case <-ctx.Done():
			for len(phases) > 0 {
				announce(<-phases)
			}
			return
		}
	}
}

func announce(phase Phase) {
	switch phase {
	case Running:
		send(systemd.SdNotifyReady)
	case Reloading:
		send(systemd.SdNotifyReloading, systemd.SdNotifyMonotonicUsec())
	case Stopping:
		send(systemd.SdNotifyStopping)
	}
}

// send keeps NOTIFY_SOCKET for the next time. If systemd does not hear, it acts on the silence.
func send(lines ...string) {
	if len(lines) > 0 {
		_, _ = systemd.SdNotify(false, strings.Join(lines, "\n"))
	}
}

// line is for systemctl status. It is one line, since a second would be read as a command.
func (h Health) line() string {
	parts := []string{string(h.Phase)}
	if h.Phase == Loading {
		parts[0] = "loading models"
	}
	if len(h.Cameras) > 0 {
		parts = append(parts, fmt.Sprintf("cameras: %d", len(h.Cameras)))
	}
	if h.sinks.Broker != nil {
		parts = append(parts, fmt.Sprintf("messages waiting: %d", h.Outbox))
	}
	return strings.Join(strings.Fields(strings.Join(append(parts, h.Problems...), "; ")), " ")
}
