package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"situ/config"
	"situ/daemon"
	"situ/daemon/monitor"
	"situ/features/extract"
	"situ/render"
)

// runFlags are the flags of run alone.
type runFlags struct {
	sourceFlags
	render         string
	features       []string
	asJSON, worker bool
}

func runCommand(a *app) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [SOURCE...]",
		Short: "Describe the events in files, folders, URLs or devices",
		Long: `Cuts each source into 2-second events, says who did what in each, and how they relate.
Records are stored, printed, and published to Kafka if a broker is named.
A terminal gets readable lines; a pipe or a file gets one JSON record a line.
Sources on the command line replace those of the configuration file. "-" is standard input.
Cameras are dialled again whenever they fail. SIGHUP reloads the configuration file.
A job with no end serves its page and API at http://127.0.0.1:9464, unless --http says otherwise.
With --http and no source, it shows and searches what is stored, and waits for sources from the page.`,
		Example: `  situ run hall.mp4
  situ run archive/ > events.jsonl
  situ run --render seen.mp4 hall.mp4
  situ run --kafka localhost:9092 rtsp://camera.example/hall
  situ run --http 9464
  situ run --watch uploads/
  situ run --kafka localhost:9092 --worker`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// A job that starts with only an address waits for the API. Any other takes a file with no sources for an accident.
			waits := len(args) == 0 && a.config.Sources == nil && a.config.Listener() != ""
			serves := len(args) == 0 && a.servesAdded(cmd.Context())
			complete := func(c *config.Config) error {
				c.Serves = serves
				if waits = waits && len(c.Sources) == 0; waits {
					c.Sources = []config.Source{}
				}
				c.Cluster.Worker = c.Cluster.Worker || f.worker
				if f.features != nil {
					c.Features = f.features
				}
				if len(args) == 0 && c.Sources == nil && !c.Cluster.Worker {
					return errors.New("name a file, folder, URL or device to read, here or under sources in --config; or add them on the page, with --http 9464")
				}
				if f.noPictures && len(args)+len(c.Sources) == 0 {
					return errors.New("--no-pictures is for sources that are named here or in --config; others have a setting of their own")
				}
				configured := c.Sources
				if err := f.apply(c, args); err != nil {
					return err
				}
				return daemon.CheckAlerts(*c, configured)
			}
			if err := complete(&a.config); err != nil {
				return usageError{err}
			}
			if err := daemon.Check(a.config.Sources); err != nil && !a.config.Cluster.Worker && !serves {
				return err
			}
			return a.run(cmd.Context(), f, complete)
		},
	}
	flags := cmd.Flags()
	f.add(flags)
	flags.BoolVar(&f.watch, "watch", false, "keep taking each folder's new files, once each")
	flags.BoolVar(&f.worker, "worker", false, "also take a share of the cameras and files given to situ submit")
	flags.StringArrayVar(&f.features, "features", nil, "also publish this `model`'s vectors for each event, as situ features names it; repeat it for several")
	flags.StringVar(&f.render, "render", "", "write a copy of the video, with boxes, skeletons and sentences, to this .mp4 `file`")
	flags.BoolVar(&f.asJSON, "json", false, "print records as JSON on a terminal too")
	return cmd
}

// run does the main job. complete lays the command line over a configuration that has been reloaded.
func (a *app) run(ctx context.Context, f runFlags, complete func(*config.Config) error) (err error) {
	specs, err := extract.Parse(a.config.Features...)
	if err != nil {
		return usageError{fmt.Errorf("features: %w", err)}
	}
	job := daemon.Job{Config: a.config, Observer: a.terminal.observer(f.asJSON), Monitor: monitor.New(), Log: a.log}
	if f.render != "" {
		renderer, refusal := a.newRenderer(f.render)
		if refusal != nil {
			return usageError{refusal}
		}
		defer func() { err = errors.Join(err, renderer.Close()) }()
		job.Accounts = renderer.Add
	} else {
		defer a.boundStop(ctx)()
	}
	if os.Getenv(trialVariable) == "" { // A trial's parent is the service.
		stop, err := a.serve(ctx, &job, complete)
		if err != nil {
			return err
		}
		defer stop()
	}
	p, err := a.perceive(ctx)
	if err == nil {
		job.Extra, err = a.loadFeatures(ctx, p.device, specs)
	}
	if ctx.Err() != nil && daemon.Endless(a.config) {
		return nil
	} else if err != nil {
		return err
	}
	if job.Relations, err = a.openRelations(p.models.Text); err != nil {
		return err
	}
	job.Models, job.Cards, job.Lexicon, job.Engine = p.models, p.cards, p.lexicon, version+" "+p.name
	return job.Run(ctx)
}

func (a *app) newRenderer(path string) (*render.Renderer, error) {
	if count := len(a.config.Sources); count != 1 || a.config.Cluster.Worker {
		return nil, fmt.Errorf("--render takes one source, not %d or a cluster's", count)
	}
	uri := a.config.Sources[0].URI
	if info, err := os.Stat(uri); uri == "-" || err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("--render takes one file, which it reads twice: not a folder, URL, camera or pipe")
	}
	return render.New(uri, path)
}
