package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"situ/daemon"
	"situ/events/verbs"
	"situ/features/extract"
	"situ/features/hub"
	"situ/sinks/lines"
)

func doctorCommand(a *app) *cobra.Command {
	var f sourceFlags
	cmd := &cobra.Command{
		Use:   "doctor [SOURCE...]",
		Short: "Check the configuration, models, device, disk, broker and sources, and say how to mend each",
		Example: `  situ doctor --config /etc/situ/situ.yaml
  situ doctor --kafka localhost:9092 rtsp://camera.example/hall`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.apply(&a.config, args); err != nil {
				return usageError{err}
			}
			if len(args) == 0 {
				a.config.Sources = daemon.WithAdded(cmd.Context(), a.config)
			}
			findings := []daemon.Finding{a.examineConfiguration(), a.examineModels(cmd.Context())}
			findings = append(findings, daemon.Examine(cmd.Context(), a.config)...)
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			return a.printFindings(findings)
		},
	}
	f.add(cmd.Flags())
	return cmd
}

// examineConfiguration has little left to do: a fault in the file has ended the command already, with its line.
func (a *app) examineConfiguration() daemon.Finding {
	f := daemon.Finding{Subject: "configuration", Detail: fmt.Sprintf("is valid, with %d sources", len(a.config.Sources))}
	if _, err := extract.Parse(a.config.Features...); err != nil {
		f.Failed, f.Detail, f.Mend = true, err.Error(), "correct the key features"
	} else if _, err := verbs.Load(a.config.Verbs); err != nil {
		f.Failed, f.Detail, f.Mend = true, err.Error(), "correct the vocabulary file"
	} else if len(a.config.Sources) == 0 && !a.config.Cluster.Worker {
		f.Mend = "to check a camera, name it here or under sources in --config"
	}
	return f
}

func (a *app) examineModels(ctx context.Context) daemon.Finding {
	f := daemon.Finding{Subject: "models", Failed: true}
	for _, m := range hub.All {
		if err := a.hub().Check(m); err != nil {
			f.Detail, f.Mend = fmt.Sprintf("%s: %v", m, err), "run situ models fetch, as the user that situ runs as"
			return f
		}
	}
	d, err := a.openDevice(ctx)
	if err == nil {
		defer d.models.Close()
		err = d.models.Prepare()
	}
	if err == nil {
		if _, err := a.openRelations(d.models.Text); err != nil {
			f.Detail, f.Mend = err.Error(), "set relations to a folder that situ train relations wrote"
			return f
		}
	}
	if err != nil {
		f.Detail, f.Mend = err.Error(), "try device: cpu, or empty the cache folder "+a.config.Cache
		return f
	}
	return daemon.Finding{Subject: f.Subject, Detail: "are present, and compile for " + d.name}
}

func (a *app) printFindings(findings []daemon.Finding) error {
	var failures int
	for _, f := range findings {
		verdict := "ok"
		if f.Failed {
			verdict, failures = "FAIL", failures+1
		} else if f.Mend != "" {
			verdict = "warn"
		}
		text := lines.Printable(fmt.Sprintf("%-4s  %s: %s", verdict, f.Subject, f.Detail))
		if f.Mend != "" {
			text += "\n      to mend: " + lines.Printable(f.Mend)
		}
		if _, err := fmt.Fprintln(a.terminal.stdout(), text); err != nil {
			return err
		}
	}
	if failures > 0 {
		return fmt.Errorf("%d of %d checks failed", failures, len(findings))
	}
	return nil
}
