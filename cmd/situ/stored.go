package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"situ/config"
	"situ/sinks/store"
)

// openStored opens the store for a command that only reads what is in it.
func (a *app) openStored() (*store.Store, error) {
	if !store.Exists(a.config.Data) {
		return nil, fmt.Errorf("there is no store in %s; situ run makes one, and --data names another", a.config.Data)
	}
	return store.Open(a.config.Data)
}

// moment also takes a time by this machine's clock, as commands print them.
func moment(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, "T", " ", 1), time.Local); err == nil {
			return t, nil
		}
	}
	return config.ParseMoment(text, now)
}

// timeRange reads --from and --to, either of which may be empty.
func timeRange(fromText, toText string) (from, to time.Time, err error) {
	now := time.Now()
	if fromText != "" {
		if from, err = moment(fromText, now); err != nil {
			return from, to, fmt.Errorf("--from: %w", err)
		}
	}
	if toText != "" {
		if to, err = moment(toText, now); err != nil {
			return from, to, fmt.Errorf("--to: %w", err)
		}
		if !from.Before(to) {
			err = errors.New("--from must be before --to")
		}
	}
	return from, to, err
}
