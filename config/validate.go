package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Validate reports the first setting that cannot be used. Call it after applying flags.
func (c Config) Validate() error {
	errs := []error{
		about("data", checkFolder(c.Data)),
		about("cache", checkFolder(c.Cache)),
		about("device", devices.check(c.Device)),
		about("precision", precisions.check(c.Precision)),
		about("log_level", logLevels.check(c.LogLevel)),
		about("http", cmp.Or(checkListener(c.HTTP), c.checkExposure())),
		about("kafka.flush_timeout", checkTimeout(c.Kafka.FlushTimeout)),
	}
	for _, broker := range c.Kafka.Brokers {
		errs = append(errs, about("kafka.brokers", checkBroker(broker)))
	}
	if c.Cluster.Worker && len(c.Kafka.Brokers) == 0 {
		errs = append(errs, errors.New("a worker needs a broker; name it with --kafka, or under kafka.brokers"))
	}
	var sources sourceList
	for i, s := range c.Sources {
		errs = append(errs, about(fmt.Sprintf("source %d", i+1), sources.add(s)))
	}
	return cmp.Or(errs...)
}

func about(key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", key, err)
}

// choice lists the values that a key takes.
type choice []string

var (
	devices    = choice{"auto", "cpu", "cuda"}
	precisions = choice{"int8", "bf16", "f32"}
	logLevels  = choice{"debug", "info", "warn", "error"}
)

func (c choice) check(value string) error {
	if slices.Contains(c, value) {
		return nil
	}
	return fmt.Errorf("expected %s or %s", strings.Join(c[:len(c)-1], ", "), c[len(c)-1])
}

func checkFolder(dir string) error {
	if dir == "" {
		return errors.New("expected a folder (there is no default where $HOME is not set)")
	}
	return nil
}
