package daemon

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"situ/config"
	"situ/events"
	"situ/events/alerts"
	"situ/events/verbs"
	"situ/sinks/store"
)

// LoadRules checks and compiles a configuration's rules, in their order.
func LoadRules(c config.Config) ([]*alerts.Rule, error) {
	if len(c.Alerts.Rules) == 0 {
		return nil, nil
	}
	vocabulary, err := verbs.Load(c.Verbs)
	if err != nil {
		return nil, err
	}
	return compileRules(c.Alerts, vocabulary)
}

// CheckAlerts refuses a rule that could never fire. configured holds the file's sources, which the command line may have replaced.
// Where sources and zones may yet come, through the API or from a cluster, the running job reports those that are missing.
func CheckAlerts(c config.Config, configured []config.Source) error {
	rules, err := LoadRules(c)
	if err != nil || len(rules) == 0 || c.HTTP != "" || c.Cluster.Worker {
		return err
	}
	if err := checkPlaces(c.Alerts, rules, slices.Concat(c.Sources, configured)); err != nil && !amended(c) {
		return err
	}
	return nil
}

// amended reports whether a job will also have sources or zones that were once given through the API.
func amended(c config.Config) bool {
	if !Endless(c) || !store.Exists(c.Data) {
		return false
	}
	db, err := store.Open(c.Data)
	if err != nil {
		return false
	}
	defer db.Close()
	for _, err := range db.Amendments(context.Background()) {
		return err == nil
	}
	return false
}

func compileRules(c config.Alerts, vocabulary *verbs.Vocabulary) (rules []*alerts.Rule, err error) {
	for _, written := range c.Rules {
		spec := alerts.Spec{File: c.File, Name: written.Name, Sources: written.Sources, Clear: written.Clear, TimeZone: written.TimeZone}
		for _, step := range written.Steps {
			spec.Steps = append(spec.Steps, alerts.Step(step))
		}
		rule, err := alerts.Compile(spec, vocabulary)
		if err != nil {
			return nil, err
		}
		for _, name := range written.Notify {
			if known := c.WebhookNames(); !slices.Contains(known, name) {
				return nil, ruleError(c, written, alerts.Unknown("webhook", name, known))
			}
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func ruleError(c config.Alerts, rule config.Rule, err error) error {
	return fmt.Errorf("%s:%d: alert %q: %w", c.File, rule.Line, rule.Name, err)
}

// checkPlaces returns an error if a rule names a source or a zone that is not among the sources.
func checkPlaces(c config.Alerts, rules []*alerts.Rule, sources []config.Source) error {
	if len(rules) == 0 {
		return nil
	}
	all := inputs(sources)
	for i, rule := range rules {
		var names, zones []string
		for _, in := range all {
			if in.Name != "" {
				names = append(names, in.Name)
			}
			if len(rule.Sources) == 0 || slices.ContainsFunc(rule.Sources, in.mayBe) {
				for _, zone := range in.Zones {
					zones = append(zones, zone.Name)
				}
			}
		}
		err := rule.CheckZones(zones)
		for _, name := range rule.Sources {
			if !slices.ContainsFunc(all, func(in input) bool { return in.mayBe(name) }) {
				err = alerts.Unknown("source", name, names)
			}
		}
		if err != nil {
			return ruleError(c, c.Rules[i], err)
		}
	}
	return nil
}

// mayBe reports whether the input can give records that a rule's source of this name covers.
func (in input) mayBe(name string) bool {
	switch {
	case events.Under(in.Name, name):
		return true
	case in.kind != folderKind && in.kind != watchKind:
		return false
	case in.Name != "":
		return events.Under(name, in.Name)
	}
	_, err := os.Stat(filepath.Join(in.URI, name))
	return err == nil || in.kind == watchKind
}
