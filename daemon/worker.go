package daemon

import (
	"context"
	"errors"
	"os"

	"situ/config"
	"situ/daemon/cluster"
	"situ/daemon/monitor"
	"situ/decode"
)

var errWatchedJob = errors.New("a watched folder belongs to one machine; submit its files, or put it under that machine's sources")

// work takes this machine's share of a cluster's sources, until ctx ends.
func (r *running) work(ctx context.Context) {
	w := cluster.Worker{
		Config: r.Config, Reader: reader{r}, Files: r.places(), Log: r.Log,
		Trouble: func(err error) { r.Monitor.SetProblem("cluster", err) },
	}
	_ = r.fail(w.Run(ctx))
}

// reader implements cluster.Reader.
type reader struct{ *running }

func (r reader) Camera(ctx context.Context, source config.Source, duty cluster.Duty) {
	r.camera(ctx, input{source, cameraKind, source.Name}, duty)
}

func (r reader) File(ctx context.Context, source config.Source, progress func(float64)) error {
	in := input{source, streamKind, monitor.Files}
	if info, err := os.Stat(source.URI); err == nil && !info.Mode().IsRegular() {
		return errLive // Opening a pipe would wait for ever.
	} else if err == nil {
		in.kind = fileKind
	}
	return r.read(ctx, reading{input: in, once: true, progress: progress})
}

func (r reader) Sync(ctx context.Context) error { return r.relay.Sync(ctx) }

// Jobs describes sources for a cluster. A URL that may be either is a file, unless it is marked live.
func Jobs(sources []config.Source) (cameras, files []cluster.Job, failures []error) {
	for _, source := range inputs(sources) {
		for in, err := range source.files() {
			var job cluster.Job
			if err == nil && in.kind == watchKind {
				err = errWatchedJob
			}
			if in.kind == fileKind {
				in.URI = in.location()
			}
			if err == nil {
				job, err = cluster.NewJob(in.Source)
			}
			switch {
			case err != nil:
				failures = append(failures, in.failure(err))
			case in.kind == cameraKind && !decode.MayBeFile(in.URI), in.Live:
				cameras = append(cameras, job)
			default:
				files = append(files, job)
			}
		}
	}
	return cameras, files, failures
}
