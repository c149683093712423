package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"situ/config"
	"situ/daemon"
	"situ/events"
	"situ/events/alerts"
	"situ/sinks"
	"situ/sinks/lines"
	"situ/sinks/store"
	"situ/sinks/webhook"
)

// alertPage is how many alerts are read from the store at once.
const alertPage = 500

func alertsCommand(a *app) *cobra.Command {
	return group("alerts", "Try rules on stored events, list alerts, and test webhooks", tryCommand(a), listAlertsCommand(a), testWebhooksCommand(a))
}

// alertFlags choose events or alerts, and how alerts are printed.
type alertFlags struct {
	from, to, source, rule string
	asJSON                 bool
}

// command returns one that reads the store, and prints alerts.
func (f *alertFlags) command(a *app, cmd *cobra.Command, read func(context.Context, *store.Store, store.Selection, func(events.Alert) error) error) *cobra.Command {
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "earliest `time`, such as 2027-01-02T09:00:00Z, or how long ago, such as 7d")
	flags.StringVar(&f.to, "to", "", "`time` at which to stop")
	flags.StringVar(&f.source, "source", "", "`name` of one source (default all)")
	flags.StringVar(&f.rule, "rule", "", "`name` of one rule (default all)")
	flags.BoolVar(&f.asJSON, "json", false, "print alerts as JSON on a terminal too")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		from, to, err := timeRange(f.from, f.to)
		if err != nil {
			return usageError{err}
		}
		db, err := a.openStored()
		if err != nil {
			return err
		}
		defer db.Close()
		readable := isTerminal(os.Stdout) && !f.asJSON
		return read(cmd.Context(), db, store.Selection{From: from, To: to}, func(alert events.Alert) (err error) {
			line := []byte(lines.Headline(alert))
			if !readable {
				line, err = sinks.EncodeAlert(alert)
			}
			if err == nil {
				_, err = a.terminal.stdout().Write(append(line, '\n'))
			}
			return err
		})
	}
	return cmd
}

func tryCommand(a *app) *cobra.Command {
	var f alertFlags
	return f.command(a, &cobra.Command{
		Use:   "try",
		Short: "Print the alerts that the rules would have raised on stored events",
		Long: `Runs the configuration's rules over stored events. It stores and sends nothing, and works beside a running daemon.
Events have the zones that their source had when they were made. A time range leaves out those that have no time.`,
		Example: "  situ alerts try --config situ.yaml --from 7d",
	}, func(ctx context.Context, db *store.Store, selection store.Selection, show func(events.Alert) error) error {
		rules, err := a.chooseRules(f.rule)
		if err != nil {
			return usageError{err}
		}
		if f.source != "" {
			selection.Sources = []string{f.source}
		} else if !slices.ContainsFunc(rules, func(r *alerts.Rule) bool { return len(r.Sources) == 0 }) {
			for _, r := range rules {
				selection.Sources = append(selection.Sources, r.Sources...)
			}
			selection.Sources = slices.Compact(slices.Sorted(slices.Values(selection.Sources)))
		}
		return a.tryRules(ctx, db, selection, rules, show)
	})
}

// chooseRules returns the configuration's rule of a name or, for "", all.
func (a *app) chooseRules(name string) ([]*alerts.Rule, error) {
	rules, err := daemon.LoadRules(a.config)
	switch {
	case err != nil:
		return nil, err
	case len(rules) == 0:
		return nil, errors.New("there are no rules; give them under alerts in --config")
	case name == "":
		return rules, nil
	}
	var names []string
	for _, r := range rules {
		if names = append(names, r.Name); r.Name == name {
			return []*alerts.Rule{r}, nil
		}
	}
	return nil, alerts.Unknown("rule", name, names)
}

func (a *app) tryRules(ctx context.Context, db *store.Store, selection store.Selection, rules []*alerts.Rule, show func(events.Alert) error) error {
	trial := alerts.Trial{Rules: rules}
	for record, err := range db.Selected(ctx, selection) {
		if err != nil {
			return err
		}
		for _, alert := range trial.Add(record, time.Now()) {
			if err := show(alert); err != nil {
				return err
			}
		}
	}
	if !trial.Began() {
		return fmt.Errorf("the store in %s has no such events", a.config.Data)
	}
	for _, r := range rules {
		fmt.Fprintln(a.terminal, lines.Printable(r.Name+": "+trial.Summary(r)))
	}
	return nil
}

func listAlertsCommand(a *app) *cobra.Command {
	var f alertFlags
	return f.command(a, &cobra.Command{
		Use: "list", Short: "Print stored alerts, the newest first", Example: "  situ alerts list --config situ.yaml --from 24h",
	}, func(ctx context.Context, db *store.Store, s store.Selection, show func(events.Alert) error) error {
		for filter := (store.AlertFilter{Source: f.source, Rule: f.rule, Since: s.From, Until: s.To, Limit: alertPage}); ; {
			page, err := db.Alerts(ctx, filter)
			for _, alert := range page {
				if err := show(alert); err != nil {
					return err
				}
				filter.Before = alert.ID
			}
			if filter.Before == "" && err == nil {
				fmt.Fprintln(a.terminal, "No such alerts are stored.")
			}
			if len(page) < alertPage {
				return err
			}
		}
	})
}

func testWebhooksCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "test [WEBHOOK...]",
		Short:   "Post a test alert to each webhook, or to those named",
		Example: "  situ alerts test --config situ.yaml",
		RunE: func(cmd *cobra.Command, args []string) error {
			hooks := a.config.Alerts.Webhooks
			if len(hooks) == 0 {
				return usageError{errors.New("there are no webhooks; give them under webhooks in --config")}
			}
			for _, name := range args {
				if !slices.ContainsFunc(hooks, func(hook config.Webhook) bool { return hook.Name == name }) {
					return usageError{alerts.Unknown("webhook", name, a.config.Alerts.WebhookNames())}
				}
			}
			alert := events.Alert{
				Schema: events.AlertSchema, ID: "test-" + rand.Text(), Rule: "test", Source: "situ",
				Time: events.Time{Time: time.Now()}, TimeSource: events.FromArrival, Text: "this is a test, and nothing has happened",
			}
			var failures []error
			for _, hook := range hooks {
				if len(args) > 0 && !slices.Contains(args, hook.Name) {
					continue
				}
				if err := webhook.Post(cmd.Context(), hook, alert); err != nil {
					failures = append(failures, fmt.Errorf("webhook %s: %w", hook.Name, err))
				} else {
					fmt.Fprintln(a.terminal, lines.Printable(hook.Name+" took the test alert."))
				}
			}
			return errors.Join(failures...)
		},
	}
}
