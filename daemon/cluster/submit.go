package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"situ/sinks"
)

// batchJobs of any size fit a broker's default limit for one batch, unless they have very many zones.
const batchJobs = 100

// SubmitFiles adds files to the queue, and returns when the broker has them.
func (b *Board) SubmitFiles(ctx context.Context, jobs []Job) error {
	var queues []place
	var failed roster
	if err := b.client.Insist(ctx, func(ctx context.Context) error {
		all, err := b.places(ctx)
		if queues = all[b.topics.Jobs]; err != nil {
			return err
		}
		return failed.update(ctx, b, b.failed())
	}); err != nil {
		return err
	}
	// Neighbouring partitions go to different workers.
	first, dealt := rand.IntN(len(queues)), map[place][]sinks.Message{}
	for i, job := range jobs {
		p := queues[(first+i)%len(queues)]
		dealt[p] = append(dealt[p], sinks.Message{Key: job.Name, Value: job.encode()})
	}
	// A file that is given again is no longer set aside. That comes first, since it may soon fail again.
	for _, job := range jobs {
		if _, ok := failed.jobs[job.URI]; ok {
			dealt[b.failed()] = append(dealt[b.failed()], sinks.Message{Key: job.URI})
		}
	}
	for _, p := range append([]place{b.failed()}, queues...) {
		for batch := range slices.Chunk(dealt[p], batchJobs) {
			if err := b.client.Insist(ctx, func(ctx context.Context) error { return b.append(ctx, p, batch...) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Board) append(ctx context.Context, p place, messages ...sinks.Message) error {
	if err := b.client.Append(ctx, p.Topic, p.Partition, messages); err != nil {
		return fmt.Errorf("topic %s: %w", p.Topic, err)
	}
	return nil
}

// SetCameras adds or changes some cameras, and removes others by name. It changes nothing if one to be removed is unknown.
func (b *Board) SetCameras(ctx context.Context, jobs []Job, remove []string) error {
	rosters, err := b.rosters(ctx)
	if err != nil {
		return err
	}
	var changes []sinks.Message
	for _, name := range remove {
		if len(holding(rosters, name)) == 0 {
			return fmt.Errorf("the cluster has no camera named %q; --list shows those that it has", name)
		}
		changes = append(changes, sinks.Message{Key: name})
	}
	for _, job := range jobs {
		// A camera's time is accounted for from its first submission. One that has not changed is left running.
		if homes := holding(rosters, job.Name); len(homes) > 0 && !slices.Contains(remove, job.Name) {
			job.Submitted = cmp.Or(listed([]byte(rosters[homes[0]].jobs[job.Name])).Submitted, job.Submitted)
		}
		changes = append(changes, sinks.Message{Key: job.Name, Value: job.encode()})
	}
	for _, m := range changes {
		// A new camera takes the first of the emptiest partitions, which the balancer deals out in that order.
		// A known one stays in its own. Two submissions at once may have left it in two.
		homes := holding(rosters, m.Key)
		if len(homes) == 0 {
			fewest := slices.MinFunc(rosters, func(a, b roster) int { return len(a.jobs) - len(b.jobs) })
			homes = []int{slices.IndexFunc(rosters, func(r roster) bool { return len(r.jobs) == len(fewest.jobs) })}
		}
		for _, home := range homes {
			if err := b.client.Insist(ctx, func(ctx context.Context) error { return b.append(ctx, place{b.topics.Cameras, home}, m) }); err != nil {
				return err
			}
			if rosters[home].jobs[m.Key] = string(m.Value); m.Value == nil {
				delete(rosters[home].jobs, m.Key)
			}
			m.Value = nil
		}
	}
	return nil
}

func holding(rosters []roster, name string) (partitions []int) {
	for i, r := range rosters {
		if _, ok := r.jobs[name]; ok {
			partitions = append(partitions, i)
		}
	}
	return partitions
}

func (b *Board) rosters(ctx context.Context) (rosters []roster, err error) {
	err = b.client.Insist(ctx, func(ctx context.Context) error {
		all, err := b.places(ctx)
		rosters = make([]roster, len(all[b.topics.Cameras]))
		for i := 0; i < len(rosters) && err == nil; i++ {
			err = rosters[i].update(ctx, b, place{b.topics.Cameras, i})
		}
		return err
	})
	return rosters, err
}

// Listing is all the work that a cluster has.
type Listing struct {
	Cameras []Job
	// Waiting holds the files that are not finished, and Failed those that were set aside.
	Waiting, Failed []Job
}

// List reads the cluster's topics.
func (b *Board) List(ctx context.Context) (l Listing, err error) {
	rosters, err := b.rosters(ctx)
	if err != nil {
		return l, err
	}
	for _, r := range rosters {
		l.Cameras = append(l.Cameras, r.list()...)
	}
	err = b.client.Insist(ctx, func(ctx context.Context) error {
		all, err := b.places(ctx)
		if err != nil {
			return err
		}
		at, err := b.committed(ctx, all[b.topics.Jobs]...)
		if err != nil {
			return err
		}
		var failed roster
		if l.Waiting, err = b.jobs(ctx, all[b.topics.Jobs], at); err == nil {
			err = failed.update(ctx, b, b.failed())
		}
		l.Failed = failed.list()
		return err
	})
	return l, err
}

func (b *Board) jobs(ctx context.Context, places []place, from map[place]progress) (jobs []Job, err error) {
	for _, p := range places {
		for m, err := range b.read(ctx, p, from[p].offset) {
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, listed(m.value))
		}
	}
	return jobs, nil
}

func (r *roster) list() (jobs []Job) {
	for _, key := range slices.Sorted(maps.Keys(r.jobs)) {
		jobs = append(jobs, listed([]byte(r.jobs[key])))
	}
	return jobs
}

func listed(message []byte) Job {
	job, err := parseJob(message)
	if err != nil && job.Error == "" {
		job.Error = err.Error()
	}
	return job
}
