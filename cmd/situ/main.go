// Command situ watches cameras and video archives, and says who did what.
package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"situ/daemon"
)

// version is set by make.
var version = "unknown"

// Exit statuses.
const (
	failed   = 1
	badUsage = 2
)

// usageError is a fault in the command line, or in a file of settings.
type usageError struct{ error }

func main() {
	spareMemory()
	// A reader that closes the pipe should end the job in order, through a failed write.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A later signal ends the process at once. One that follows closely does not: timeout and sudo may send two.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	os.Exit(execute(ctx))
}

func rootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:     "situ",
		Short:   "situ watches cameras and video archives, and says who did what",
		Version: version,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
				return err
			}
			return a.configure(cmd.Flags())
		},
		SilenceUsage: true, SilenceErrors: true,
	}
	a.addFlags(root.PersistentFlags())
	root.AddCommand(runCommand(a), searchCommand(a), relateCommand(a), featuresCommand(a), submitCommand(a), replayCommand(a), alertsCommand(a), doctorCommand(a), modelsCommand(a), trainCommand(a), evalCommand(a))
	return root
}

func execute(ctx context.Context) int {
	a := &app{terminal: newTerminal(ctx)}
	err := rootCommand(a).ExecuteContext(ctx)
	if err == nil {
		a.terminal.close()
		return 0
	}
	for _, each := range flatten(err) {
		switch {
		case errors.Is(each, daemon.ErrSources):
		case readerLeft(each): // The reader, such as head, has had enough.
		case each == context.Canceled: //nolint:errorlint // A wrapped one says more.
			a.terminal.Failed(errors.New("stopped"))
		default:
			a.terminal.Failed(each)
		}
	}
	a.terminal.close()
	// Whatever fails before a command is configured is a fault in how it was called.
	if _, usage := errors.AsType[usageError](err); usage || a.log == nil {
		return badUsage
	}
	return failed
}

func readerLeft(err error) bool {
	failure, ok := errors.AsType[*fs.PathError](err)
	return ok && failure.Path == os.Stdout.Name() && errors.Is(failure, syscall.EPIPE)
}

// flatten undoes errors.Join, whose errors each have a line.
func flatten(err error) (all []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || len(joined.Unwrap()) > 1 && !strings.Contains(err.Error(), "\n") {
		return []error{err}
	}
	for _, each := range joined.Unwrap() {
		all = append(all, flatten(each)...)
	}
	return all
}

// group returns a command that only holds others, and refuses a name that is none of theirs.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}
