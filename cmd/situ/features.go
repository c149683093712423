package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"situ/daemon"
	"situ/features/extract"
	"situ/internal/export"
	"situ/sinks/lines"
)

func featuresCommand(a *app) *cobra.Command {
	var models []string
	var format string
	var job export.Job
	cmd := &cobra.Command{
		Use:   "features --model NAME --out DIR VIDEO...",
		Short: "Write VGG16, C3D, SlowFast or X-CLIP features of files and folders",
		Long: `Writes DIR/<video's stem>.npz, with features, and each vector's start and end in seconds.
A folder stands for the videos under it. Files that are finished are skipped.
Several models share one pass over each video, and each gets a folder of its own in DIR.

  model      values   by default                      layers
  vgg16      4,096    each eighth frame               fc7, fc6
  c3d        4,096    16 frames, every 8 frames       fc6, fc7
  slowfast   2,304    each 2-second event             pool, mean
  xclip      512      each 2-second event             event, frame

Settings follow the name, as in c3d:layer=fc7,stride=16.

  layer      one of the model's; the first is the default
  rate       frames a second to sample, in place of the video's own
  stride     frames from one vector to the next
  weights    a checkpoint's path or URL, in place of the default download
  name       the model's folder, where one network is chosen twice`,
		Example: `  situ features --model vgg16 --out vgg videos/
  situ features --model c3d:weights=c3d.pickle --format npy --out c3d hall.mp4
  situ features --model slowfast --model xclip:rate=1 --out both videos/`,
		RunE: func(cmd *cobra.Command, args []string) error {
			specs, err := extract.Parse(models...)
			switch job.Format = export.Formats[format]; {
			case err != nil:
				return usageError{fmt.Errorf("--model: %w", err)}
			case job.Format == nil:
				return usageError{errors.New("--format must be npz, npy or safetensors")}
			case job.Out == "":
				return usageError{errors.New("--out must name a folder")}
			case len(args) == 0:
				return usageError{errors.New("name the videos, or folders of them")}
			}
			return a.export(cmd.Context(), job, specs, args)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&models, "model", nil, "vgg16, c3d, slowfast or xclip, as `NAME[:SETTING=VALUE,...]`; repeat it for several")
	flags.StringVar(&job.Out, "out", "", "`folder` to write to")
	flags.StringVar(&format, "format", "npz", "npz, npy or safetensors")
	flags.BoolVar(&job.Force, "force", false, "make files again that are there already")
	_ = cmd.MarkFlagRequired("model") // Both exist.
	_ = cmd.MarkFlagRequired("out")
	return cmd
}

func (a *app) export(ctx context.Context, job export.Job, specs []extract.Spec, paths []string) error {
	videos, failures := export.Find(paths)
	if len(videos) == 0 {
		return errors.Join(failures...)
	}
	if err := os.MkdirAll(job.Out, 0o777); err != nil {
		return usageError{fmt.Errorf("--out: %w", err)}
	}
	if err := unix.Access(job.Out, unix.W_OK); err != nil {
		return usageError{fmt.Errorf("--out: %s: %w", job.Out, err)}
	}
	a.featuresOnly = true
	d, err := a.openDevice(ctx)
	if err != nil {
		return err
	}
	for _, err := range failures {
		a.terminal.Failed(err)
	}
	if job.Models, err = a.loadFeatures(ctx, d, specs); err != nil {
		return err
	}
	job.Cards, job.Observer = d.cards, exportObserver{a.terminal}
	tally, err := job.Run(ctx, videos)
	tally.Failed += len(failures)
	fmt.Fprintf(a.terminal, "%d done, %d skipped as finished, %d failed, of %d\n", tally.Done, tally.Skipped, tally.Failed, len(videos)+len(failures))
	if tally.Displaced > 0 {
		fmt.Fprintf(a.terminal, "%d had the stem of another video, and were written as STEM-HASH\n", tally.Displaced)
	}
	if err == nil && tally.Failed > 0 {
		return daemon.ErrSources
	}
	return err
}

// loadFeatures readies the models that the user chose.
func (a *app) loadFeatures(ctx context.Context, d device, specs []extract.Spec) (extract.Set, error) {
	arithmetic := strings.TrimPrefix(d.name, "cpu ")
	return extract.Load(ctx, specs, extract.Options{Executor: d.executor, Arithmetic: arithmetic, Hub: a.hub(), CacheDir: a.config.Cache, Log: a.log})
}

// exportObserver lists the files on standard output.
type exportObserver struct{ *terminal }

func (o exportObserver) Wrote(video, path string, vectors, dim int) {
	fmt.Fprintf(o.stdout(), "%s\t%s\t%dx%d\n", lines.Printable(video), lines.Printable(path), vectors, dim)
}

// Begin gives a line now and then where there are no bars, as in a batch job's log.
func (o exportObserver) Begin(name string) func(float64) {
	if o.bars != nil {
		return o.terminal.Begin(name)
	}
	const interval = 30 * time.Second
	var mu sync.Mutex
	began, said := time.Now(), time.Now()
	return func(done float64) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(said) >= interval && done > 0 && done < 1 {
			said = time.Now()
			left := time.Duration(float64(time.Since(began)) * (1 - done) / done)
			fmt.Fprintf(o, "%s: %d%%, %s left\n", lines.Printable(name), int(100*done), left.Round(time.Second))
		}
	}
}
