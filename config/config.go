// Package config holds situ's settings: their defaults, the YAML file, and validation.
//
// No error quotes a value, since any of them may be a misplaced URL with its password.
package config

import (
	"os"
	"path/filepath"
	"time"
)

// Config is everything that a user can set. docs/configuration.md describes each key.
type Config struct {
	Sources []Source
	// Data is the folder of the store.
	Data string
	// Cache is the folder of compiled models.
	Cache string
	// Device is auto, cpu or cuda.
	Device string
	// Precision is int8, bf16 or f32.
	Precision string
	// NoShortcuts does all the work on each event, however little its picture changes.
	NoShortcuts bool
	// Models, if set, is a folder that holds the models, in place of the hub.
	Models string
	// Verbs, if set, is the user's vocabulary file.
	Verbs string
	// Relations, if set, is the folder of a trained model that replaces the built-in head.
	Relations string
	// Features lists more models whose vectors each event gets, as situ features takes them.
	Features []string
	// LogLevel is debug, info, warn or error.
	LogLevel string
	// HTTP, if set, is where the page, the API, health and metrics are served. See Listener.
	HTTP      string
	API       API
	Alerts    Alerts
	Retention Retention
	Kafka     Kafka
	Cluster   Cluster
	// Serves marks a job that also has sources from the API, and so outlasts its own. No key sets it.
	Serves bool
}

// Retention limits the store. A zero is no limit.
type Retention struct {
	// MaxAge counts from when an event was stored.
	MaxAge  time.Duration
	MaxSize int64
}

// Idle reports whether the file has an empty list of sources, which unlike a missing one cannot be an accident of saving.
func (c Config) Idle() bool { return c.Sources != nil && len(c.Sources) == 0 }

// Default returns the settings that hold without a file.
// A user with no home folder gets no Data or Cache, and Validate asks for them.
func Default() Config {
	c := Config{
		Device:    "auto",
		Precision: "int8",
		LogLevel:  "info",
		API:       API{Protocols: cameraProtocols()},
		Kafka: Kafka{FlushTimeout: 30 * time.Second, Compression: "zstd", Topics: Topics{
			Events: "situ.events", Live: "situ.live", Features: "situ.features", Alerts: "situ.alerts",
			Cameras: "situ.cameras", Jobs: "situ.jobs", Failed: "situ.failed",
		}},
		Cluster: Cluster{Group: "situ"},
	}
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		c.Data = filepath.Join(dir, "situ")
	} else if home, err := os.UserHomeDir(); err == nil {
		c.Data = filepath.Join(home, ".local", "share", "situ")
	}
	if dir, err := os.UserCacheDir(); err == nil {
		c.Cache = filepath.Join(dir, "situ")
	}
	return c
}
