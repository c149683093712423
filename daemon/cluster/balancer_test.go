package cluster

import (
	"fmt"
	"slices"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// assign returns each partition's owner.
func assign(t require.TestingT, all map[string]claims) map[place]string {
	var members []kafkago.GroupMember
	for id, c := range all {
		data, err := balancer{claims: func() claims { return c }}.UserData()
		require.NoError(t, err)
		members = append(members, kafkago.GroupMember{ID: id, UserData: data})
	}
	var places []kafkago.Partition
	for i := range partitions {
		places = append(places, kafkago.Partition{Topic: "cameras", ID: i}, kafkago.Partition{Topic: "jobs", ID: i})
	}
	owners := map[place]string{}
	for id, topics := range (balancer{cameras: "cameras"}).AssignGroups(members, places) {
		for topic, assigned := range topics {
			for _, partition := range assigned {
				require.NotContains(t, owners, place{topic, partition})
				owners[place{topic, partition}] = id
			}
		}
	}
	require.Len(t, owners, len(places))
	return owners
}

func TestWorkersComeAndGoAndLittleMoves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cameras, file := rapid.IntRange(0, partitions).Draw(t, "cameras"), place{"jobs", rapid.IntRange(0, partitions-1).Draw(t, "file")}
		workers, owners := []string{"w"}, map[place]string{}
		for step, choice := range rapid.SliceOfN(rapid.IntRange(0, 99), 1, 12).Draw(t, "steps") {
			if len(workers) > 1 && choice%3 == 0 {
				workers = slices.Delete(workers, choice%len(workers), choice%len(workers)+1)
			} else {
				workers = append(workers, fmt.Sprint(choice, "-", step))
			}
			all, before := map[string]claims{}, map[string]int{}
			for _, id := range workers {
				c := claims{New: id == fmt.Sprint(choice, "-", step)}
				for p, owner := range owners {
					if owner == id && (p == file || p.Topic == "cameras" && p.Partition < cameras) {
						c.Held = append(c.Held, claim{p, time.Minute})
					}
				}
				all[id] = c
			}
			next, after, kept := assign(t, all), map[string]int{}, map[string]int{}
			for i := range cameras {
				p := place{"cameras", i}
				if after[next[p]]++; slices.Contains(workers, owners[p]) {
					before[owners[p]]++
				}
				if owners[p] == next[p] {
					kept[owners[p]]++
				}
			}
			share := (cameras + len(workers) - 1) / len(workers)
			for _, id := range workers {
				require.LessOrEqual(t, after[id], share)
				require.GreaterOrEqual(t, kept[id], min(before[id], share), "%s lost more than it had to", id)
			}
			if slices.Contains(workers, owners[file]) {
				require.Equal(t, owners[file], next[file])
			}
			owners = next
		}
	})
}

func TestAfterAnOutageEachKeepsWhatItNeverStopped(t *testing.T) {
	held := func(d time.Duration, indexes ...int) (all []claim) {
		for _, i := range indexes {
			all = append(all, claim{place{"cameras", i}, d})
		}
		return all
	}
	owners := assign(t, map[string]claims{
		"c": {New: true}, "a": {Held: held(time.Second, 0)}, "b": {Held: held(time.Hour, 0, 1, 2, 3), Recovering: true},
	})
	for i := range 4 {
		assert.Equal(t, "b", owners[place{"cameras", i}])
	}
}

func FuzzParseJob(f *testing.F) {
	f.Add(`{"schema": "situ.job/1", "name": "a", "uri": "rtsp://u:p@h/a", "zones": [{"name": "z", "corners": [[0, 0]]}]}`)
	f.Add(`{"schema": "situ.job/1", "name": "a", "uri": "/a.mp4", "timeout": 1e300}`)
	f.Fuzz(func(t *testing.T, message string) {
		job, err := parseJob([]byte(message))
		again, errAgain := parseJob(job.encode())
		if err == nil {
			require.NoError(t, errAgain)
			require.Equal(t, job.encode(), again.encode())
		}
	})
}
