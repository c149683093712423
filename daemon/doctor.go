package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"situ/config"
	"situ/daemon/cluster"
	"situ/decode"
	"situ/events"
	"situ/features"
	"situ/sinks/kafka"
	"situ/sinks/store"
	"situ/sinks/webhook"
)

// cameraDay is about what one busy camera adds to the store in a day, with its pictures, in bytes.
const cameraDay = 900e6

// Finding is the outcome of one check.
type Finding struct {
	Subject, Detail string
	// Failed marks what would keep situ from its job. Mend says what to do about that, or about a lesser fault.
	Failed bool
	Mend   string
}

// Examine tries the store, the broker, the rules, the webhooks and each source, as a job would use them. It publishes nothing.
func Examine(ctx context.Context, c config.Config) []Finding {
	checks := []func() Finding{
		func() Finding { return examineStore(ctx, c) },
		func() Finding { return examineKafka(ctx, c) },
	}
	if len(c.Alerts.Rules) > 0 {
		checks = append(checks, func() Finding { return examineRules(c) })
	}
	for _, hook := range c.Alerts.Webhooks {
		checks = append(checks, func() Finding { return examineWebhook(ctx, c.Data, hook) })
	}
	for _, in := range inputs(c.Sources) {
		checks = append(checks, func() Finding { return examineSource(ctx, in) })
	}
	findings := make([]Finding, len(checks))
	var group errgroup.Group
	group.SetLimit(16)
	for i, check := range checks {
		group.Go(func() error { findings[i] = check(); return nil })
	}
	_ = group.Wait()
	return findings
}

func failure(subject string, err error, mend string) Finding {
	return Finding{subject, err.Error(), true, mend}
}

func examineStore(ctx context.Context, c config.Config) Finding {
	const subject, makeRoom = "store", "free some space, set retention.max_size, or move data to a larger disk"
	db, err := store.Open(c.Data)
	if errors.Is(err, store.ErrFull) {
		return failure(subject, err, makeRoom)
	} else if err != nil {
		return failure(subject, err, "set data to a folder on a local disk that this user may write")
	}
	defer db.Close()
	space, spaceErr := db.Space(ctx)
	waiting, waitingErr := db.Waiting(ctx)
	refused, reason, err := db.Refused(ctx, time.Unix(0, 0))
	backlogs, backlogErr := db.Backlogs(ctx)
	for _, hook := range c.Alerts.Webhooks {
		delete(backlogs, hook.Name)
	}
	if err = errors.Join(spaceErr, waitingErr, backlogErr, err); err != nil {
		return failure(subject, err, "restore the store from a copy, or choose another data folder")
	}
	f := Finding{Subject: subject, Detail: fmt.Sprintf("%s holds %s, with %s free; %d messages wait for Kafka",
		c.Data, humanize.Bytes(uint64(space.Used)), humanize.Bytes(uint64(space.Free)), waiting)}
	var daily float64
	for _, in := range inputs(c.Sources) {
		if in.kind == cameraKind {
			daily += cameraDay
		}
	}
	days, room, limits := float64(space.Free)/daily, space.Used+space.Free, c.Retention
	bounded := limits.MaxSize > 0 && limits.MaxSize < room || limits.MaxAge > 0 && limits.MaxAge.Hours()/24*daily < float64(room)
	switch {
	case space.Full:
		f.Failed, f.Detail, f.Mend = true, f.Detail+"; the disk is full", makeRoom
	case refused > 0:
		f.Detail += fmt.Sprintf("; %d were set aside: %s", refused, reason)
		f.Mend = "raise the topic's max.message.bytes, send them with situ replay, and empty the store's refused table"
	case len(backlogs) > 0:
		f.Detail += "; alerts wait for webhooks that are not configured: " + strings.Join(slices.Sorted(maps.Keys(backlogs)), ", ")
		f.Mend = "give a webhook that name, or delete its rows from the store's deliveries table"
	case daily > 0 && !bounded:
		f.Detail += fmt.Sprintf("; busy cameras would fill the disk in about %.0f days", days)
		f.Mend = "set retention.max_age or retention.max_size to fit the disk"
	}
	return f
}

func examineKafka(ctx context.Context, c config.Config) Finding {
	const subject = "kafka"
	if len(c.Kafka.Brokers) == 0 {
		return Finding{Subject: subject, Detail: "no broker is named, so records are only stored and printed"}
	}
	client, err := kafka.NewClient(c.Kafka)
	if err != nil {
		return failure(subject, err, "correct that key")
	}
	defer client.Disconnect()
	topics := client.RecordTopics()
	if c.Cluster.Worker {
		topics = append(topics, cluster.Topics(c.Kafka.Topics)...)
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	layout, err := client.Layout(ctx, topics...)
	if err != nil {
		return failure(subject, err, "check that the broker is running, and that kafka.brokers, kafka.tls and kafka.sasl suit its listener")
	}
	var states []string
	for _, topic := range topics {
		state := fmt.Sprintf("has %d partitions", len(layout[topic.Name]))
		if layout[topic.Name] == nil {
			if state, err = "will be created", client.Create(ctx, true, topic); err != nil {
				return failure(subject, err, "create the topic, let this user create it, or lower kafka.replication")
			}
		} else if err := client.Reach(ctx, topic.Name); err != nil {
			return failure(subject, err, "make the broker's advertised.listeners an address that this machine can reach")
		}
		states = append(states, topic.Name+" "+state)
	}
	f := Finding{Subject: subject, Detail: strings.Join(states, ", ")}
	if c.Kafka.SASL.Mechanism == "plain" && c.Kafka.TLS == nil {
		f.Detail, f.Mend = f.Detail+"; the password is sent in the clear", "set kafka.tls, or use SCRAM"
	}
	return f
}

func examineRules(c config.Config) Finding {
	const subject = "alerts"
	rules, err := LoadRules(c)
	if err == nil && len(c.Sources) > 0 {
		err = CheckAlerts(c, nil)
	}
	if err != nil {
		return failure(subject, err, "correct the rule")
	}
	f := Finding{Subject: subject, Detail: fmt.Sprintf("%d rules are valid", len(rules))}
	if err := checkPlaces(c.Alerts, rules, c.Sources); err != nil && !c.Cluster.Worker {
		f.Detail, f.Mend = err.Error(), "correct the name, or add what it names"
	} else if len(c.Alerts.Webhooks) == 0 && len(c.Kafka.Brokers) == 0 {
		f.Detail, f.Mend = f.Detail+"; their alerts are only stored and logged", "to be told of them, add a webhook"
	}
	return f
}

func examineWebhook(ctx context.Context, data string, hook config.Webhook) Finding {
	subject := "webhook " + hook.Name
	if err := webhook.Reach(ctx, hook); err != nil {
		return failure(subject, err, "check its url, and that its server is running")
	}
	if db, err := store.Open(data); err == nil { // The store has a check of its own.
		defer db.Close()
		if backlogs, _ := db.Backlogs(ctx); backlogs[hook.Name].Failure != "" {
			return failure(subject, fmt.Errorf("%d alerts wait: %s", backlogs[hook.Name].Alerts, backlogs[hook.Name].Failure),
				"check its url, headers and format with situ alerts test; the next run sends them")
		}
	}
	return Finding{Subject: subject, Detail: "its server answers; situ alerts test posts to it"}
}

func examineSource(ctx context.Context, in input) Finding {
	subject := in.label()
	if in.Name != "" && in.kind == cameraKind {
		subject = in.Name
	}
	if info, err := os.Stat(in.URI); in.URI == "-" || err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return Finding{Subject: subject, Detail: "is a pipe, which cannot be tried without using it up"}
	}
	if in.kind == folderKind || in.kind == watchKind {
		count := 0
		for _, err := range decode.Videos(in.URI) {
			if err == nil {
				count++
			} else if in.kind == folderKind || !errors.Is(err, decode.ErrNoVideos) {
				return failure(subject, err, advice(in, err))
			}
		}
		return Finding{Subject: subject, Detail: fmt.Sprintf("is a folder with %d videos", count)}
	}
	options := in.options()
	options.Step, options.Threads = features.Step, 1
	source, err := decode.Open(ctx, in.URI, options)
	if err != nil {
		return failure(subject, err, advice(in, err))
	}
	defer source.Close()
	w, err := source.Next()
	if err != nil {
		return failure(subject, err, advice(in, err))
	}
	defer w.Release()
	f := Finding{Subject: subject, Detail: fmt.Sprintf("gives pictures of %dx%d", w.Frames[0].Width, w.Frames[0].Height)}
	var clock wallClock
	if _, from := clock.date(w, false); !w.Epoch.IsZero() && from != events.FromCamera {
		f.Detail += fmt.Sprintf("; its clock is off by %v, so events are timed by arrival", w.Epoch.Sub(clock.arrival).Round(time.Second))
		f.Mend = "turn on NTP in the camera, and on this machine"
	}
	return f
}

func advice(in input, err error) string {
	switch {
	case errors.Is(err, decode.ErrDenied):
		return "correct the source's username and password"
	case errors.Is(err, fs.ErrPermission):
		return "let the user that situ runs as read it; a video device usually needs the group video"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "check the port, and that streaming is turned on in the camera"
	case in.Transport == "udp" && errors.Is(err, decode.ErrSilent):
		return "let UDP through the firewall, or use transport: tcp"
	case errors.Is(err, decode.ErrSilent):
		return "check the network; if the camera is only slow, shorten its key-frame interval or raise the source's timeout"
	case strings.Contains(in.URI, "://"):
		return "check the URL's scheme, host and path against the camera's manual"
	case decode.Lasting(err):
		return "copy the video again, or convert it to H.264 in MP4"
	}
	return "correct the path"
}
