package kafka_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"situ/internal/testenv"
)

// BenchmarkBacklog sends as many messages as -benchtime asks for, from 100 cameras. A third
// go to each topic, and those of situ.features have four vectors of 512 values, as the main job's do.
func BenchmarkBacklog(b *testing.B) {
	const seedEvents = 10_000
	if b.N == 1 {
		return
	}
	dir := b.TempDir()
	broker, s := testenv.Kafka(b), open(b, dir)
	for i := range seedEvents {
		commit(b, s, fmt.Sprint("camera ", i%100), i, 4*512)
	}
	// Committing each would take hours, so the rest are copies.
	db, err := sql.Open("sqlite3", filepath.Join(dir, "situ.db")+"?_synchronous=OFF")
	require.NoError(b, err)
	for have := 3 * seedEvents; have < b.N; have += 3 * seedEvents {
		_, err := db.Exec(`INSERT INTO outbox (topic, key, value) SELECT topic, key, value FROM outbox WHERE seq <= ?`, min(3*seedEvents, b.N-have))
		require.NoError(b, err)
	}
	_, err = db.Exec(`REPLACE INTO depths SELECT key, count(*) FROM outbox GROUP BY key`)
	require.NoError(b, err)
	require.NoError(b, db.Close())
	count, err := s.Waiting(b.Context())
	require.NoError(b, err)
	debug.FreeOSMemory()
	require.NoError(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) // This resets the peak.

	b.ResetTimer()
	relay, _ := start(b, s, patient, broker.Addr)
	require.NoError(b, relay.Flush(b.Context()))
	b.StopTimer()
	status, err := os.ReadFile("/proc/self/status")
	require.NoError(b, err)
	peak, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(b, err)
	b.ReportMetric(float64(count)/b.Elapsed().Seconds(), "messages/s")
	b.ReportMetric(peak/1000, "peak-MB")
}
