package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"situ/features/extract"
	"situ/features/hub"
	"situ/features/pose"
)

func modelsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "models", Short: "List the models, and whether each is here", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.listModels() },
	}
	cmd.AddCommand(&cobra.Command{
		Use: "fetch [MODEL...]", Short: "Download the models that are missing",
		Long: `Downloads the models of the main job, or else those that are named: vgg16, c3d, slowfast or xclip
for situ features, and roberta, bart, bert or minilm for training.
With --models it fills that folder, which can then be taken to a machine with no network.`,
		Example: `  situ models fetch
  situ models fetch vgg16 c3d slowfast
  situ models fetch --models models/`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.fetchModels(cmd.Context(), args); err != nil {
				return err
			}
			return a.listModels()
		},
	})
	return cmd
}

func (a *app) fetchModels(ctx context.Context, names []string) error {
	var models []hub.Model
	if len(names) == 0 {
		models = hub.All
	}
	var networks []string
	for _, name := range names {
		if encoder, ok := hub.Encoders[strings.ToLower(name)]; ok {
			models = append(models, encoder)
		} else {
			networks = append(networks, name)
		}
	}
	specs, err := extract.Parse(networks...)
	if err != nil {
		return usageError{err}
	}
	cache := a.hub()
	cache.Fill = cache.Dir != ""
	for _, m := range models {
		if _, err := cache.Fetch(ctx, m); err != nil {
			return err
		}
	}
	for _, s := range specs {
		if _, err := s.Open(ctx, cache, a.config.Cache); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) listModels() error {
	table := tabwriter.NewWriter(a.terminal.stdout(), 0, 0, 2, ' ', 0)
	row := func(job string, m hub.Model) {
		fmt.Fprintf(table, "%s\t%s\t%s\t%.0f MB\t%s\n", job, m, m.Licence, float64(m.Size())/1e6, presence(a.hub().Check(m)))
	}
	fmt.Fprintln(table, "JOB\tMODEL\tLICENCE\tSIZE\tSTATE")
	for _, m := range hub.All {
		row(m.Job, m)
	}
	fmt.Fprintf(table, "pose\t%s\tApache-2.0\t6 MB\tbuilt in\n", pose.Name)
	for _, n := range extract.Networks {
		if n.Hub != nil {
			row("features "+n.Name, *n.Hub)
		} else {
			fmt.Fprintf(table, "features %s\t%s\tits authors'\t\t%s\n", n.Name, path.Base(n.URL), presence(a.hub().CheckFile(n.URL, a.config.Cache)))
		}
	}
	return table.Flush()
}

func presence(err error) string {
	switch {
	case err == nil:
		return "present"
	case errors.Is(err, fs.ErrNotExist):
		return "missing"
	}
	return err.Error()
}
