package main

import (
	"context"
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"situ/daemon"
	"situ/daemon/cluster"
	"situ/sinks/lines"
)

type submitFlags struct {
	sourceFlags
	name   string
	remove []string
	list   bool
}

func submitCommand(a *app) *cobra.Command {
	var f submitFlags
	cmd := &cobra.Command{
		Use:   "submit [SOURCE...]",
		Short: "Give cameras, files or folders to a cluster of workers",
		Long: `Cameras are read until they are removed; submitting a name again changes that camera. Files are read once, and every
worker must find them at the same path. With no SOURCE, the configuration file's sources are submitted.
Start the workers with: situ run --worker`,
		Example: `  situ submit --kafka localhost:9092 --name hall rtsp://camera.example/hall
  situ submit --kafka localhost:9092 /mnt/archive/
  situ submit --kafka localhost:9092 --list
  situ submit --kafka localhost:9092 --remove hall`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && (f.list || len(f.remove) > 0) {
				a.config.Sources = nil
			} else if len(args)+len(a.config.Sources) == 0 {
				return usageError{errors.New("name a camera, file or folder to submit, here or under sources in --config")}
			}
			if err := f.apply(&a.config, args); err != nil {
				return usageError{err}
			}
			if f.name != "" {
				if len(a.config.Sources) != 1 {
					return usageError{errors.New("--name takes one source")}
				}
				a.config.Sources[0].Name = f.name
				if err := a.config.Validate(); err != nil {
					return usageError{err}
				}
			}
			if len(a.config.Kafka.Brokers) == 0 {
				return errNoBroker
			}
			return a.submit(cmd.Context(), f)
		},
	}
	flags := cmd.Flags()
	f.add(flags)
	flags.StringVar(&f.name, "name", "", "`name` of the source in its records")
	flags.StringArrayVar(&f.remove, "remove", nil, "`name` of a camera to stop; repeat it for several")
	flags.BoolVar(&f.list, "list", false, "list the cameras, the files that wait, and those that were set aside")
	return cmd
}

func (a *app) submit(ctx context.Context, f submitFlags) error {
	cameras, files, failures := daemon.Jobs(a.config.Sources)
	if len(failures) > 0 {
		return errors.Join(append(failures, errors.New("nothing was submitted"))...)
	}
	board, err := cluster.NewBoard(a.config)
	if err != nil {
		return usageError{err}
	}
	defer board.Close()
	if len(cameras)+len(f.remove) > 0 {
		if err := board.SetCameras(ctx, cameras, f.remove); err != nil {
			return err
		}
		fmt.Fprintf(a.terminal, "Cameras submitted: %d; removed: %d.\n", len(cameras), len(f.remove))
	}
	if len(files) > 0 {
		if err := board.SubmitFiles(ctx, files); err != nil {
			return err
		}
		fmt.Fprintf(a.terminal, "Files submitted: %d.\n", len(files))
	}
	if !f.list {
		return nil
	}
	listing, err := board.List(ctx)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(a.terminal.stdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "STATE\tNAME\tURI\tERROR")
	for i, jobs := range [][]cluster.Job{listing.Cameras, listing.Waiting, listing.Failed} {
		for _, j := range jobs {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", []string{"camera", "waiting", "failed"}[i],
				lines.Printable(j.Name), lines.Printable(j.URI), lines.Printable(j.Error))
		}
	}
	return table.Flush()
}
