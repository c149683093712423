package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"situ/sinks"
	"situ/sinks/kafka"
	"situ/sinks/store"
)

var errNoBroker = usageError{errors.New("name a broker, with --kafka or under kafka.brokers in --config")}

type replayFlags struct {
	from, to        string
	sources, topics []string
}

func replayCommand(a *app) *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay",
		Short: "Publish stored events again",
		Long: `Sends stored events to Kafka again, each run's in order, with a "replay" header. It works beside a running daemon.
A time range leaves out the events that have no time, such as those of a file with no date; choose those with --source.`,
		Example: `  situ replay --kafka localhost:9092 --from 2h
  situ replay --config situ.yaml --source hall --from 2027-01-02T09:00:00Z --to 2027-01-02T10:00:00Z`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			selection, topics, err := f.parse()
			if err != nil {
				return usageError{err}
			}
			if len(a.config.Kafka.Brokers) == 0 {
				return errNoBroker
			}
			client, err := kafka.NewClient(a.config.Kafka)
			if err != nil {
				return usageError{err}
			}
			defer client.Disconnect()
			db, err := a.openStored()
			if err != nil {
				return err
			}
			defer db.Close()
			sent, err := client.Replay(cmd.Context(), db.Messages(cmd.Context(), selection, topics))
			if sent == 0 && err == nil {
				return fmt.Errorf("the store in %s has no such events", a.config.Data)
			}
			fmt.Fprintf(a.terminal, "Sent %d messages.\n", sent)
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "earliest `time`, such as 2027-01-02T09:00:00Z, or how long ago, such as 2h")
	flags.StringVar(&f.to, "to", "", "`time` before which events must start")
	flags.StringArrayVar(&f.sources, "source", nil, "`name` of a source or folder; repeat it for several (default all)")
	flags.StringSliceVar(&f.topics, "topics", []string{"events", "features"}, "any of events, live and features")
	return cmd
}

func (f replayFlags) parse() (s store.Selection, topics []string, err error) {
	s.Sources = f.sources
	if s.From, s.To, err = timeRange(f.from, f.to); err != nil {
		return s, nil, err
	}
	for _, name := range f.topics {
		if topics = append(topics, "situ."+name); !slices.Contains([]string{sinks.EventsTopic, sinks.LiveTopic, sinks.FeaturesTopic}, "situ."+name) {
			return s, nil, errors.New("--topics: expected events, live or features")
		}
	}
	return s, topics, nil
}
