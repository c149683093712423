package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"syscall"
	"time"

	"go.uber.org/zap"

	"situ/config"
	"situ/daemon"
	"situ/daemon/api"
	"situ/daemon/lineup"
	"situ/daemon/monitor"
)

// stopLimit is how long after a signal the process may live.
const stopLimit = 9 * time.Second

// boundStop ends the process if it is told to stop and cannot, as when nobody reads its output.
// Each commit is whole, so the next start carries on as it would after a crash.
func (a *app) boundStop(ctx context.Context) (cancel func() bool) {
	return context.AfterFunc(ctx, func() {
		time.Sleep(stopLimit)
		go a.terminal.Failed(errors.New("could not stop in order; the next start will carry on from the store"))
		time.Sleep(100 * time.Millisecond)
		os.Exit(failed)
	})
}

// serve connects a job to what runs it: systemd, HTTP clients and SIGHUP.
func (a *app) serve(ctx context.Context, job *daemon.Job, complete func(*config.Config) error) (stop func(), err error) {
	stopHTTP, err := a.listen(job)
	if err != nil {
		return nil, err
	}
	stopNotifying := job.Monitor.Notify()
	if daemon.Endless(a.config) || os.Getenv("NOTIFY_SOCKET") != "" {
		hangups, reloads := make(chan os.Signal, 1), make(chan config.Config)
		if a.configFile() != "" { // Otherwise it means what it always has: the terminal is gone.
			signal.Notify(hangups, syscall.SIGHUP)
		}
		job.Reloads = reloads
		go a.reloadAt(ctx, hangups, job.Monitor, job.API, complete, reloads)
	}
	return func() { stopNotifying(); stopHTTP() }, nil
}

// servesAdded reports whether the store has sources from the API, and the configuration is a daemon's, which should run them.
func (a *app) servesAdded(ctx context.Context) bool {
	db, err := a.openStored()
	if err != nil { // There is none yet, or the job will say what is wrong.
		return false
	}
	defer db.Close()
	added, serves := lineup.HasAdded(ctx, db), a.config.Listener() != "" || daemon.Endless(a.config)
	if added && !serves && a.config.Sources != nil {
		a.log.Warn("the sources that were added through the API are not run, since this job ends with its files; set http to run them")
	}
	return added && serves
}

// listen serves where it was told to, or else, for a job with no end, at the default address if that is free.
func (a *app) listen(job *daemon.Job) (stop func(), err error) {
	address, chosen := a.config.Listener(), a.config.HTTP != ""
	if !chosen && daemon.Endless(a.config) {
		address = config.DefaultHTTP
	}
	if address == "" {
		return func() {}, nil
	}
	server := api.New(a.config.API, version, job.Monitor, a.log)
	switch stop, err = server.Listen(address); {
	case err != nil && chosen:
		return nil, fmt.Errorf("--http: %w", err)
	case err != nil:
		a.log.Warn("there is no page or API; choose another port with --http, or --http off", zap.Error(err))
		return func() {}, nil
	}
	job.API = server
	a.log.Info("the page is at http://" + address)
	return stop, nil
}

func (a *app) reloadAt(ctx context.Context, hangups <-chan os.Signal, m *monitor.Monitor, server *api.Server,
	complete func(*config.Config) error, reloads chan<- config.Config) {
	for {
		select {
		case <-hangups:
		case <-ctx.Done():
			return
		}
		running := m.Health().Phase != monitor.Loading
		if running {
			m.SetPhase(monitor.Reloading)
		}
		c, err := a.load()
		if err == nil {
			err = complete(&c)
		}
		if err == nil && server != nil {
			err = server.Reload(c.API)
		}
		if m.SetProblem(monitor.Reload, err); err != nil {
			if a.log.Error("the configuration is refused, and the old one stays in force", zap.Error(err)); running {
				m.SetPhase(monitor.Running)
			}
			continue
		}
		_ = a.level.UnmarshalText([]byte(c.LogLevel)) // It has been validated.
		rest := c
		rest.Sources, rest.Retention, rest.LogLevel, rest.Alerts = a.config.Sources, a.config.Retention, a.config.LogLevel, a.config.Alerts
		if rest.API = a.config.API; !reflect.DeepEqual(rest, a.config) {
			a.log.Warn("only sources, api, alerts, webhooks, retention and log_level are reloaded; the other changes need a restart")
		}
		select {
		case reloads <- c:
		case <-ctx.Done():
		}
	}
}
