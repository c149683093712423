package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"situ/events"
	"situ/internal/testenv"
	"situ/sinks"
	"situ/sinks/store"
)

// programVariable makes the test binary be situ, so that tests run a real process that is never out of date.
const programVariable = "SITU_TEST_PROGRAM"

// scratchCache is for the models that tests train, which are of no use in the user's cache.
var scratchCache string

func TestMain(m *testing.M) {
	if os.Getenv(programVariable) != "" {
		main()
	}
	var err error
	if scratchCache, err = os.MkdirTemp("", "situ-cache"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratchCache)
	m.Run()
}

// process is situ run, with a store of its own unless its arguments name one.
type process struct {
	*exec.Cmd
	t      *testing.T
	data   string
	pipe   io.ReadCloser
	stdout *bufio.Reader
	stderr strings.Builder

	records []events.Record
	// lines holds standard error.
	lines  []string
	status int
}

func command(t *testing.T, args ...string) *process {
	self, err := os.Executable()
	require.NoError(t, err)
	p := &process{t: t, data: t.TempDir()}
	p.Cmd = exec.CommandContext(t.Context(), self, append([]string{"run", "--device", "cpu", "--log-level", "error", "--data", p.data}, args...)...)
	p.Env, p.Dir = append(os.Environ(), programVariable+"=1"), t.TempDir()
	return p
}

func run(t *testing.T, args ...string) *process { return command(t, args...).start().finish() }

// runAside is run for a long job, which takes the time that the other tests leave idle. It makes its test parallel.
func runAside(t *testing.T, args ...string) *process {
	p := command(t, args...)
	nice, err := exec.LookPath("nice")
	require.NoError(t, err)
	var out bytes.Buffer
	p.Path, p.Args = nice, append([]string{nice, "-n", "10"}, p.Args...)
	p.Stdout, p.Stderr, p.stdout = &out, &p.stderr, bufio.NewReader(&out)
	require.NoError(t, p.Start())
	t.Parallel()
	_ = p.Wait()
	return p.finish()
}

func (p *process) start() *process {
	var err error
	p.pipe, err = p.StdoutPipe()
	require.NoError(p.t, err)
	p.stdout, p.Stderr = bufio.NewReader(p.pipe), &p.stderr
	require.NoError(p.t, p.Start())
	return p
}

// next waits for a record, and checks it against the schema.
func (p *process) next() bool {
	line, err := p.stdout.ReadBytes('\n')
	if err != nil {
		require.Empty(p.t, line)
		return false
	}
	testenv.Validate(p.t, sinks.EventsTopic, line)
	p.records = append(p.records, parse[events.Record](p.t, line))
	return true
}

func (p *process) signal(s syscall.Signal) *process {
	require.NoError(p.t, p.Process.Signal(s))
	return p
}

func (p *process) finish() *process {
	for more := true; more; {
		more = p.next()
	}
	_ = p.Wait()
	p.status = p.ProcessState.ExitCode()
	p.lines = strings.FieldsFunc(p.stderr.String(), func(r rune) bool { return r == '\n' })
	return p
}

// exits checks the status, and that standard error has a line for each complaint and no other.
func (p *process) exits(status int, complaints ...string) *process {
	p.t.Helper()
	require.Equal(p.t, status, p.status, p.lines)
	require.Len(p.t, p.lines, len(complaints))
	for _, complaint := range complaints {
		require.Regexp(p.t, "(?m)^situ: .*"+complaint, p.stderr.String())
	}
	return p
}

func (p *process) bySource() map[string][]events.Record {
	groups := map[string][]events.Record{}
	for _, r := range p.records {
		groups[r.Source] = append(groups[r.Source], r)
	}
	return groups
}

func (p *process) store() *store.Store {
	db, err := store.Open(p.data)
	require.NoError(p.t, err)
	p.t.Cleanup(func() { db.Close() })
	return db
}

func (p *process) stored() (records []events.Record) {
	db := p.store()
	defer db.Close()
	for r, err := range db.Records(p.t.Context()) {
		require.NoError(p.t, err)
		records = append(records, r)
	}
	return records
}

func parse[T any](t *testing.T, text []byte) (value T) {
	require.NoError(t, json.Unmarshal(text, &value))
	return value
}

// clip writes a video, by ffmpeg's arguments for its output, from the street sample.
func clip(t *testing.T, name, args string) string {
	path := filepath.Join(t.TempDir(), name)
	testenv.FFmpeg(t, append(append([]string{"-i", testenv.Sample(t), "-an", "-preset", "ultrafast"}, strings.Fields(args)...), path)...)
	return path
}

// narrow is a filter that crops the sample to the shape that costs the detector least.
const narrow = "crop=360:270"

// busy is a clip in which people and cars are tracked.
func busy(t *testing.T, name, args string) string { return clip(t, name, "-vf "+narrow+" "+args) }

// slides is a clip with one picture for each event, which costs a third as much. It is for tests in which nobody need act.
func slides(t *testing.T, name, args string) string {
	return clip(t, name, "-vf "+narrow+",fps=0.5,fps=25 "+args)
}

func write(t *testing.T, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func contents(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

// frames counts the frames that FFmpeg decodes from a file.
func frames(t *testing.T, path string) int {
	return bytes.Count(testenv.FFmpeg(t, "-i", path, "-fps_mode", "passthrough", "-f", "framecrc", "-"), []byte("\n0,"))
}
