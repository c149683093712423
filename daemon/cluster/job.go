// Package cluster shares cameras and archive files among the workers of one Kafka consumer group.
package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"situ/config"
	"situ/decode"
)

// jobSchema names the version of Job. Fields may be added within it.
const jobSchema = "situ.job/1"

// Job is a camera or a file, as the cluster's topics carry it. It has no secrets.
type Job struct {
	Schema    string    `json:"schema"`
	Name      string    `json:"name"`
	URI       string    `json:"uri"`
	StartTime time.Time `json:"start_time,omitzero"`
	Insecure  bool      `json:"insecure,omitempty"`
	Transport string    `json:"transport,omitempty"`
	// Timeout is in seconds.
	Timeout    float64       `json:"timeout,omitempty"`
	Zones      []config.Zone `json:"zones,omitempty"`
	NoPictures bool          `json:"no_pictures,omitempty"`
	Submitted  time.Time     `json:"submitted,omitzero"`
	// Error and Attempts are set on a job that has been set aside.
	Error    string `json:"error,omitempty"`
	Attempts int    `json:"attempts,omitempty"`
}

// NewJob describes a source that has its name, and an absolute path or a URL.
func NewJob(s config.Source) (Job, error) {
	if s.Login != (config.Login{}) || s.Private || decode.Redact(s.URI) != s.URI {
		return Job{}, errors.New("a job cannot carry a secret; give the workers the login, under cluster.logins")
	}
	j := Job{
		Schema: jobSchema, Name: s.Name, URI: s.URI, StartTime: s.StartTime, Insecure: s.Insecure, Transport: s.Transport,
		Timeout: s.Timeout.Seconds(), Zones: s.Zones, NoPictures: s.NoPictures, Submitted: time.Now().UTC().Truncate(time.Millisecond),
	}
	return j, j.check()
}

// parseJob returns a job with no secrets, also with an error, whatever the message holds.
func parseJob(message []byte) (Job, error) {
	var j Job
	if json.Unmarshal(message, &j) != nil || j.Schema != jobSchema {
		return Job{Schema: jobSchema}, fmt.Errorf("the message is not a job in the format %s", jobSchema)
	}
	if shown := decode.Redact(j.URI); shown != j.URI {
		j.URI = shown
		return j, errors.New("a job cannot carry a secret")
	}
	return j, j.check()
}

func (j Job) check() error {
	switch {
	case j.Name == "":
		return errors.New("expected a name")
	case !filepath.IsAbs(j.URI) && !strings.Contains(j.URI, "://"):
		return errors.New("expected a URL, or an absolute path that every worker can read")
	case j.Timeout < 0 || j.Timeout > 86400:
		return errors.New("expected a timeout of at most a day")
	}
	source := j.source(config.Cluster{})
	source.Name = "" // A file's path under its folder need not fit the rules for names that users choose.
	return source.Validate()
}

// source adds the worker's login for the job's host.
func (j Job) source(c config.Cluster) config.Source {
	s := config.Source{
		Name: j.Name, URI: j.URI, StartTime: j.StartTime, Insecure: j.Insecure, Transport: j.Transport,
		Timeout: time.Duration(j.Timeout * float64(time.Second)), Zones: j.Zones, NoPictures: j.NoPictures,
	}
	if host := decode.Host(j.URI); host != "" {
		s.Login = c.LoginFor(host)
	}
	return s
}

func (j Job) encode() []byte {
	message, _ := json.Marshal(j) // No field can fail.
	return message
}
