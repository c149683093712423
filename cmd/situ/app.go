package main

import (
	"context"

	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"situ/config"
	"situ/decode"
	"situ/events/ssr"
	"situ/events/verbs"
	"situ/features/hub"
)

// app holds what every command shares.
type app struct {
	config   config.Config
	terminal *terminal
	// log is nil until the command is configured.
	log   *zap.Logger
	level zap.AtomicLevel
	given *pflag.FlagSet
	// featuresOnly has openDevice leave out the main job's models.
	featuresOnly bool
}

// settings returns the flags that override the configuration file, bound to c.
func settings(c *config.Config) *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&c.Data, "data", c.Data, "`folder` of the store")
	flags.StringSliceVar(&c.Kafka.Brokers, "kafka", c.Kafka.Brokers, "Kafka broker to publish to, as `HOST:PORT`")
	flags.DurationVar(&c.Kafka.FlushTimeout, "flush-timeout", c.Kafka.FlushTimeout, "how long to wait at the end for a broker that takes nothing")
	flags.StringVar(&c.HTTP, "http", c.HTTP, "`PORT` or HOST:PORT at which situ run serves its page, API and metrics, or off")
	flags.StringVar(&c.Device, "device", c.Device, "auto, cpu or cuda")
	flags.StringVar(&c.Precision, "precision", c.Precision, "on the CPU: int8, bf16 or f32")
	flags.BoolVar(&c.NoShortcuts, "no-shortcuts", c.NoShortcuts, "do all the work on each event, however little its picture changes")
	flags.StringVar(&c.Models, "models", c.Models, "`folder` that holds the models, in place of the hub")
	flags.StringVar(&c.Verbs, "verbs", c.Verbs, "`file` of your own verbs")
	flags.StringVar(&c.Relations, "relations", c.Relations, "`folder` of a model from situ train relations, in place of the built-in head")
	flags.StringVar(&c.LogLevel, "log-level", c.LogLevel, "debug, info, warn or error")
	return flags
}

func (a *app) addFlags(flags *pflag.FlagSet) {
	a.config = config.Default()
	flags.String("config", "", "YAML `file` of settings, which flags override")
	flags.AddFlagSet(settings(&a.config))
}

// configure reads the settings, and starts the log.
func (a *app) configure(given *pflag.FlagSet) (err error) {
	if a.given = given; a.configFile() != "" {
		if a.config, err = a.load(); err != nil {
			return err
		}
	}
	if err := a.config.Validate(); err != nil {
		return err
	}
	if a.level, err = zap.ParseAtomicLevel(a.config.LogLevel); err != nil {
		return err
	}
	a.log = newLogger(a.terminal, a.level)
	decode.SetLogger(a.log)
	return nil
}

func (a *app) configFile() string { return a.given.Lookup("config").Value.String() }

// load reads the configuration file, and lays the flags that were given over it.
func (a *app) load() (config.Config, error) {
	loaded, err := config.Load(a.configFile())
	settings(&loaded).VisitAll(func(to *pflag.Flag) {
		from := a.given.Lookup(to.Name)
		if list, ok := from.Value.(pflag.SliceValue); ok && from.Changed {
			_ = to.Value.(pflag.SliceValue).Replace(list.GetSlice())
		} else if from.Changed {
			_ = to.Value.Set(from.Value.String()) // It has been parsed once already.
		}
	})
	return loaded, err
}

func (a *app) hub() hub.Cache {
	return hub.Cache{Dir: a.config.Models, Progress: a.terminal.download}
}

// perception is what turns video into SSRs.
type perception struct {
	device
	lexicon *ssr.Lexicon
}

// perceive loads the vocabulary, whose faults are quick to find, and then the models.
func (a *app) perceive(ctx context.Context) (p perception, err error) {
	vocabulary, err := verbs.Load(a.config.Verbs)
	if err != nil {
		return p, usageError{err}
	}
	if p.device, err = a.openDevice(ctx); err != nil {
		return p, err
	}
	p.models.Shortcuts = !a.config.NoShortcuts
	p.lexicon, err = ssr.NewLexicon(vocabulary, p.models.Phrases)
	return p, err
}
