package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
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
		Use: "fetch [MODEL...]", Short: "Download the models of the main job that are missing, or those of situ features",
		Example: "  situ models fetch\n  situ models fetch vgg16 c3d slowfast",
		RunE: func(cmd *cobra.Command, args []string) error {
			specs, err := extract.Parse(args...)
			if err != nil {
				return usageError{err}
			}
			for _, s := range specs {
				if _, err := s.Open(cmd.Context(), a.hub(), a.config.Cache); err != nil {
					return err
				}
			}
			for i := 0; len(specs) == 0 && i < len(hub.All); i++ {
				if _, err := a.hub().Fetch(cmd.Context(), hub.All[i]); err != nil {
					return err
				}
			}
			return a.listModels()
		},
	})
	return cmd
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
