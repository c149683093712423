package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"go.uber.org/zap"
	"golang.org/x/term"

	"situ/daemon"
	"situ/decode"
	"situ/events"
	"situ/sinks/lines"
)

// terminal owns standard error. On a real terminal, what is written to it appears above the progress bars.
type terminal struct {
	io.Writer
	bars *mpb.Progress // nil where there are none
	// journal says that systemd's journal reads standard error.
	journal bool
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func newTerminal(interrupt context.Context) *terminal {
	// A program that reads the pipe may print to this terminal too, and bars would erase its lines.
	out, err := os.Stdout.Stat()
	if !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" || err == nil && out.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 {
		return &terminal{Writer: os.Stderr, journal: stderrIsJournal()}
	}
	// The ^C that the terminal echoes would shift the next line.
	context.AfterFunc(interrupt, func() { fmt.Fprint(os.Stderr, "\r\x1b[K") })
	bars := mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(30), mpb.WithRefreshRate(100*time.Millisecond))
	return &terminal{Writer: bars, bars: bars}
}

func (t *terminal) close() {
	if t.bars != nil {
		// Text is written only with the bars, and Shutdown draws no more. A bar is done once it has been drawn.
		last := t.bars.New(1, mpb.NopStyle(), mpb.BarRemoveOnComplete())
		last.Increment()
		last.Wait()
		t.bars.Shutdown()
	}
}

// Failed prints an error. Parsers of flags quote what they were given, so URLs lose their credentials here.
func (t *terminal) Failed(err error) {
	message := strings.TrimSpace(err.Error())
	for _, arg := range os.Args[1:] {
		if strings.HasPrefix(arg, "-") {
			arg = arg[strings.IndexByte(arg, '=')+1:]
		}
		hidden := decode.Redact(arg)
		message = strings.NewReplacer(strconv.Quote(arg), strconv.Quote(hidden), arg, hidden).Replace(message)
	}
	if strings.HasPrefix(message, "unknown command") {
		message = strings.Join(strings.Fields(message), " ") // Its suggestions come on lines of their own.
	}
	prefix := "situ:"
	if t.journal {
		prefix = priority(zap.ErrorLevel) + prefix
	}
	fmt.Fprintln(t, prefix, lines.Printable(message))
}

// Begin shows a bar until its progress reaches 1.
func (t *terminal) Begin(name string) func(float64) {
	if t.bars == nil {
		return func(float64) {}
	}
	const steps = 1000
	bar := t.bars.AddBar(steps, mpb.BarRemoveOnComplete(),
		mpb.PrependDecorators(decor.Name(lines.Printable(name), decor.WCSyncSpaceR)),
		mpb.AppendDecorators(decor.Percentage(decor.WCSyncSpace), decor.AverageETA(decor.ET_STYLE_GO, decor.WCSyncSpace)))
	return func(done float64) { bar.SetCurrent(int64(done * steps)) }
}

func (t *terminal) download(name string, size int64) io.WriteCloser {
	fmt.Fprintf(t, "Downloading %s (%.1f MB)\n", name, float64(size)/1e6)
	return &downloadBar{progress: t.Begin(name), size: size}
}

type downloadBar struct {
	progress   func(float64)
	size, done int64
}

func (d *downloadBar) Write(p []byte) (int, error) {
	d.done += int64(len(p))
	d.progress(float64(d.done) / float64(d.size))
	return len(p), nil
}

func (d *downloadBar) Close() error {
	d.progress(1)
	return nil
}

// stdout returns standard output, which goes above the bars too where both are a terminal.
func (t *terminal) stdout() io.Writer {
	if t.bars != nil && isTerminal(os.Stdout) {
		return t
	}
	return os.Stdout
}

// observer prints readable lines to a terminal, and otherwise JSON.
func (t *terminal) observer(asJSON bool) daemon.Observer {
	if isTerminal(os.Stdout) && !asJSON {
		return printer{t, lines.Text(t.stdout()), true}
	}
	return printer{t, lines.JSON(t.stdout()), false}
}

type printer struct {
	*terminal
	records  *lines.Writer
	readable bool
}

func (p printer) Record(r events.Record) error { return p.records.Write(r) }

// Alert stands out among readable lines. Beside JSON it is left to the log.
func (p printer) Alert(a events.Alert) bool {
	if p.readable {
		fmt.Fprintln(p.stdout(), "ALERT", lines.Headline(a))
	}
	return p.readable && isTerminal(os.Stderr)
}
