// Package api serves the HTTP API, beside the page, health and metrics.
package api

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/net/netutil"

	"situ/config"
	"situ/daemon/monitor"
	"situ/daemon/page"
)

const (
	prefix = "/api/v1"
	// maxConnections keeps clients from using up the files that cameras need.
	maxConnections = 512
)

// Server is an http.Handler. Until it is given a Backend, it serves all but the API.
type Server struct {
	http.Handler
	settings atomic.Pointer[config.API]
	// exposed marks one that listens beyond loopback.
	exposed atomic.Bool
	version string
	monitor *monitor.Monitor
	log     *zap.Logger
	routes  atomic.Pointer[http.Handler]
}

// New returns a server that has yet to listen.
func New(settings config.API, version string, m *monitor.Monitor, log *zap.Logger) *Server {
	s := &Server{version: version, monitor: m, log: log}
	s.settings.Store(&settings)
	whole, brief := m.Handler(false), m.Handler(true)
	mux := http.NewServeMux()
	mux.Handle("/", page.Handler())
	mux.Handle("/api/", ownSite(s.admit(http.HandlerFunc(s.route), unauthorised)))
	mux.Handle(prefix+"/session", ownSite(http.HandlerFunc(s.route)))
	mux.Handle("/metrics", ownSite(s.admit(whole, unauthorised)))
	mux.Handle("/healthz", ownSite(s.admit(whole, brief)))
	mux.Handle("/readyz", ownSite(s.admit(whole, brief)))
	s.Handler = s.guard(mux)
	return s
}

// Reload applies new settings. A new token ends the sessions and streams of the old one.
func (s *Server) Reload(settings config.API) error {
	if s.exposed.Load() && settings.Token == "" {
		return errors.New("api.token is needed for as long as situ listens beyond loopback")
	}
	s.settings.Store(&settings)
	return nil
}

func (s *Server) keys() keys { return keys(s.settings.Load().Token) }

// Listen serves at an address until stop is called.
func (s *Server) Listen(address string) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	if s.exposed.Store(!listener.Addr().(*net.TCPAddr).IP.IsLoopback()); s.exposed.Load() && s.keys() == "" {
		return nil, errors.Join(errors.New("that name is not this machine's loopback, so it needs api.token"), listener.Close())
	}
	errorLog, _ := zap.NewStdLogAt(s.log, zap.WarnLevel) // It fails only for an unknown level.
	server := &http.Server{
		Handler: s, ErrorLog: errorLog, MaxHeaderBytes: 64 << 10,
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	go func() { _ = server.Serve(netutil.LimitListener(listener, maxConnections)) }() // It ends only when it is closed.
	return func() { _ = server.Close() }, nil
}

// Attach has the API answer from a backend, until ctx ends. That also ends the requests in progress.
func (s *Server) Attach(ctx context.Context, b Backend) {
	routes := newService(s, b).routes()
	s.routes.Store(new(http.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		routes.ServeHTTP(w, r.WithContext(request))
	}))))
	context.AfterFunc(ctx, func() { s.routes.Store(nil) })
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	switch routes := s.routes.Load(); {
	case routes != nil:
		(*routes).ServeHTTP(w, r)
	case s.monitor.Health().Phase == monitor.Stopping:
		refusal(http.StatusServiceUnavailable, "situ is stopping").ServeHTTP(w, r)
	default:
		w.Header().Set("Retry-After", "2")
		refusal(http.StatusServiceUnavailable, "situ is loading its models").ServeHTTP(w, r)
	}
}
