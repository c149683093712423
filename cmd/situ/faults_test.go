package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"situ/events"
	"situ/internal/testenv"
	"situ/sinks"
)

// smallDisk mounts a file system that can really be filled.
func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=256m"); err != nil {
		t.Skipf("needs the right to mount, as root or under unshare -rm: %v", err)
	}
	t.Cleanup(func() { require.NoError(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return dir
}

// fill takes all of a disk but some bytes.
func fill(t *testing.T, dir string, leave int64) (free func()) {
	file, err := os.Create(filepath.Join(dir, "filler"))
	require.NoError(t, err)
	defer file.Close()
	size, _ := file.ReadFrom(rand.NewChaCha8([32]byte{}))
	require.NoError(t, file.Truncate(size-leave))
	return func() { require.NoError(t, os.Remove(file.Name())) }
}

// archive makes files that differ, each of some passes over the sample.
func archive(t *testing.T, encode func(t *testing.T, name, args string) string, files, passes int) string {
	dir := t.TempDir()
	for i := range files {
		once := encode(t, "once.mp4", fmt.Sprintf("-ss %d -preset veryfast -g %d", i%3, 30+7*i))
		testenv.FFmpeg(t, "-stream_loop", fmt.Sprint(passes-1), "-i", once, "-c", "copy", filepath.Join(dir, fmt.Sprint(i, ".mp4")))
	}
	return dir
}

func (s *service) finished(files map[string][]events.Record) bool {
	printed := (&process{records: s.stored()}).bySource()
	for name, want := range files {
		if got := printed[name]; len(got) < len(want) || got[len(got)-1].Relations == nil {
			return false
		}
	}
	return true
}

// SITU_TEST_KILLS sets the run's length, and SITU_TEST_SEED its faults.
func TestNoFaultLosesAnything(t *testing.T) {
	t.Parallel()
	kills, seed := setting("SITU_TEST_KILLS", 5), uint64(setting("SITU_TEST_SEED", 1))
	disk, folder := smallDisk(t), archive(t, busy, 2+kills/50, 2+3*kills/20)
	want := run(t, folder).exits(0).bySource()

	broker, losses, losing := testenv.Kafka(t), rand.New(rand.NewPCG(seed, 1)), sync.Mutex{}
	proxy := testenv.NewProxy(t, broker.Addr, testenv.OnProduce(func(testenv.Request) testenv.Fault {
		losing.Lock()
		defer losing.Unlock()
		return []testenv.Fault{testenv.LoseReply, testenv.LoseRequest, testenv.Pass}[min(losses.IntN(12), 2)]
	}))
	camera := testenv.NewCameras(t).Publish(t, "hall", still(t))
	sources := fmt.Sprintf("sources:\n- {name: hall, uri: %s}\n", camera)
	s := newService(t, sources, "--kafka", proxy.Addr)
	s.data = filepath.Join(disk, "situ")
	s.launch().ready().await("a record of the camera", func() bool { return s.metric("situ_events_total", "hall") > 0 })
	began := time.Now()
	// The first kill comes in mid-archive, however fast the machine is.
	s.reload(sources + fmt.Sprintf("- {uri: %s, watch: true, settle: 100ms}", folder))
	s.await("a record of the archive", func() bool { return len(s.printed()) > 1 })

	random, cut := rand.New(rand.NewPCG(seed, 2)), 0
	pause := func(most time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(most)))) }
	for i := range kills {
		after := func() {}
		switch i % 10 {
		case 1:
			broker.Kill()
			after = broker.Start
		case 2, 3:
			// Down to the reserve, gaps can still be stored. Past it, nothing can.
			after = fill(t, disk, []int64{8 << 20, 0}[i%2])
			s.await("health to tell of the disk", func() bool {
				status, h := s.health("/healthz")
				return status == http.StatusServiceUnavailable && slices.Contains(h.Problems, "the disk is full")
			})
			time.Sleep(6 * time.Second)
			if i%20 < 10 { // It recovers by itself; or is killed on a full disk.
				after()
				after = func() {}
				s.ready().sees("hall")
			}
		}
		if i > 0 {
			pause(3 * time.Second)
		}
		if s.kill(); i%7 == 4 { // While it loads, or closes what the last one left.
			s.launch()
			pause(2 * time.Second)
			s.kill()
		}
		s.launch()
		pause(time.Second)
		if after(); !s.finished(want) {
			cut++
		}
		s.ready()
	}
	s.await("the archive", func() bool { return s.finished(want) })
	s.sees("hall")
	s.await("the outbox", func() bool { _, h := s.health("/healthz"); return h.Outbox < 20 })
	proxy.Set(testenv.Always(testenv.Pass))
	ended := time.Now()
	s.stop()

	final, live := firstCopies(t, broker, sinks.EventsTopic), firstCopies(t, broker, sinks.LiveTopic)
	vectors := map[string]bool{}
	for _, m := range broker.Read(t, sinks.FeaturesTopic) {
		vectors[parse[events.Features](t, m.Value).ID] = true
	}
	total := 0
	for name, records := range want {
		require.Equal(t, records, final[name], name)
		total += len(records)
	}
	for name, records := range final {
		require.Len(t, live[name], len(records), name)
		for i, r := range records {
			r.Relations = nil
			require.Equal(t, r, live[name][i])
			require.Equal(t, r.State != events.Gap, vectors[r.ID], r.ID)
		}
	}
	hall := final["hall"]
	requireCovered(t, hall)
	assert.True(t, hall[0].Time.Before(began) && until(hall[len(hall)-1]).After(ended.Add(-5*time.Second)))
	assert.NotEmpty(t, gaps(hall, events.Restart))
	assert.NotEmpty(t, gaps(hall, events.Disk))
	assert.Positive(t, cut, "no kill came while a file was being read")
	t.Logf("%d kills, %d of them in mid-archive; %d archive events; %d camera records over %v; %d duplicates in situ.events", kills+(kills+2)/7, cut, total,
		len(hall), ended.Sub(began).Round(time.Second), len(broker.Read(t, sinks.EventsTopic))-total-len(hall))
}
