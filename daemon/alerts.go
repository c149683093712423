package daemon

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"situ/config"
	"situ/daemon/monitor"
	"situ/events"
	"situ/events/alerts"
	"situ/sinks/lines"
	"situ/sinks/store"
	"situ/sinks/webhook"
)

// alarms holds a job's rules, and tells of their alerts. Each run has its own matcher.
type alarms struct {
	job      *running
	webhooks *webhook.Sender
	current  atomic.Pointer[ruleSet]
	// undated and stranded limit the log's lines.
	undated, stranded rate.Sometimes
}

// ruleSet is one configuration's rules, as written and as compiled.
type ruleSet struct {
	config.Alerts
	compiled []*alerts.Rule
}

func (r *running) openAlarms() (*alarms, error) {
	a := &alarms{job: r, webhooks: webhook.NewSender(r.store, r.Log)}
	a.undated.Interval, a.stranded.Interval = time.Hour, time.Hour
	return a, a.apply(r.Config.Alerts)
}

func (a *alarms) apply(c config.Alerts) error {
	compiled, err := compileRules(c, a.job.Lexicon.Vocabulary)
	if err == nil {
		a.current.Store(&ruleSet{c, compiled})
		a.webhooks.Apply(c.Webhooks)
	}
	return err
}

// reload takes rules that CheckAlerts has passed. They can still name a verb that was added since the start.
func (a *alarms) reload(c config.Alerts) {
	if err := a.apply(c); err != nil {
		a.job.Log.Error("the rules are refused, and the old ones stay in force; new verbs need a restart", zap.Error(err))
		a.job.Monitor.SetProblem(monitor.Reload, err)
	}
}

// survey reports a rule that waits for a source or a zone which the job does not have.
func (a *alarms) survey(sources []config.Source) {
	if a.job.Config.Cluster.Worker {
		return
	}
	set := a.current.Load()
	err := checkPlaces(set.Alerts, set.compiled, sources)
	if a.job.Monitor.SetProblem("alerts", err); err != nil {
		a.job.Log.Warn("a rule names what is not there, and cannot fire for it", zap.Error(err))
	}
}

func (a *alarms) rules() []*alerts.Rule { return a.current.Load().compiled }

// match returns the alerts that a record completes.
func (a *alarms) match(m *alerts.Matcher, record events.Record) (raised []store.Alert) {
	set := a.current.Load()
	if record.Time.IsZero() && slices.ContainsFunc(set.compiled, func(r *alerts.Rule) bool { return r.NeedsClock() && r.Covers(record.Source) }) {
		a.undated.Do(func() {
			a.job.Log.Warn("a video has no date, so rules on the time or day pass it by; give it one with --start-time", zap.String("source", record.Source))
		})
	}
	for _, alert := range m.Add(set.compiled, record, time.Now()) {
		to := set.Rules[slices.IndexFunc(set.Rules, func(r config.Rule) bool { return r.Name == alert.Rule })].Notify
		if len(to) == 0 {
			to = set.WebhookNames()
		}
		raised = append(raised, store.Alert{Alert: alert, Webhooks: to})
	}
	return raised
}

// announcer returns what to call once alerts have been stored. Until then the store knows which are new.
func (a *alarms) announcer(ctx context.Context, raised []store.Alert) func() {
	r, known := a.job, make([]bool, len(raised))
	for i, alert := range raised {
		known[i], _ = r.store.HasAlert(context.WithoutCancel(ctx), alert.ID) // If the store is broken, the commit says so.
	}
	return func() {
		for i, alert := range raised {
			a.webhooks.Wake()
			if !known[i] {
				r.Monitor.Alert(alert.Rule)
				r.feed.Alerts(alert.Alert)
			}
			if !r.Observer.Alert(alert.Alert) {
				r.Log.Warn("ALERT "+lines.Headline(alert.Alert), zap.String("id", alert.ID))
			}
			if known[i] {
				r.Log.Info("an earlier run raised that alert, so whoever has it is not told again", zap.String("id", alert.ID))
			}
		}
	}
}

func (a *alarms) health(ctx context.Context) (map[string]monitor.Webhook, error) {
	backlogs, err := a.job.store.Backlogs(ctx)
	all := map[string]monitor.Webhook{}
	for _, name := range a.current.Load().WebhookNames() {
		all[name] = monitor.Webhook{}
	}
	for name, b := range backlogs {
		w := monitor.Webhook{Waiting: b.Alerts}
		if _, configured := all[name]; !configured {
			w.Failure = errors.New("alerts wait for it, but no webhook has that name now; give one that name until they are sent")
			a.stranded.Do(func() { a.job.Log.Warn("alerts cannot be posted", zap.String("webhook", name), zap.Error(w.Failure)) })
		} else if b.Failure != "" {
			w.Failure = errors.New(b.Failure)
		}
		all[name] = w
	}
	return all, err
}
