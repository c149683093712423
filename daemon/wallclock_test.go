package daemon

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"situ/decode"
	"situ/events"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

// arriving is window i of a camera, which left the decoder at a time after waiting for the network.
func arriving(i int, at time.Time) *decode.Window {
	start := time.Duration(i) * decode.WindowLength
	return &decode.Window{Start: start, End: start + decode.WindowLength, Arrived: at, Took: 2 * time.Second, Waited: time.Second}
}

func TestArrivalFollowsADriftingCameraForMonths(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var clock wallClock
		rate, late := 1+rapid.Float64Range(-1e-3, 1e-3).Draw(t, "drift"), rapid.IntRange(3, 50).Draw(t, "late")
		for i := range 50_000 {
			truth := noon.Add(time.Duration(rate * float64(i) * float64(decode.WindowLength)))
			delay := time.Duration(i*7919%40) * time.Millisecond
			if i%late == 2 {
				delay += time.Second
			}
			got, from := clock.date(arriving(i, truth.Add(decode.WindowLength+delay)), false)
			if from != events.FromArrival || got.Sub(truth).Abs() > 150*time.Millisecond {
				t.Fatalf("window %d is dated %v by %s, not %v", i, got, from, truth)
			}
		}
	})
}

func TestABacklogIsNotTakenForDrift(t *testing.T) {
	var clock wallClock
	for i := range 20 {
		w := arriving(i, noon.Add(2*time.Second+time.Duration(i)*3*time.Second))
		w.Waited = 0
		got, _ := clock.date(w, false)
		require.Equal(t, noon.Add(w.Start), got)
	}
	assert.Equal(t, []any{19 * time.Second, true}, []any{clock.behind, clock.slipping})
}

func TestALateReportMakesNoLeap(t *testing.T) {
	for off, want := range map[time.Duration]events.TimeSource{-200 * time.Millisecond: events.FromCamera, 7 * time.Second: events.FromArrival} {
		var clock wallClock
		clock.date(arriving(0, noon.Add(2*time.Second)), false)
		w := arriving(1, noon.Add(4*time.Second))
		w.Epoch = noon.Add(off)
		_, from := clock.date(w, false)
		assert.Equal(t, want, from)
	}
}

func TestOnlyASaneCameraClockIsBelieved(t *testing.T) {
	for off, sane := range map[time.Duration]bool{-300 * time.Millisecond: true, 5 * time.Second: true, time.Hour: false, -57 * 8766 * time.Hour: false} {
		w := arriving(3, noon.Add(8*time.Second))
		w.Epoch = noon.Add(off)
		got, from := new(wallClock).date(w, false)
		if sane {
			assert.Equal(t, []any{w.Epoch.Add(w.Start), events.FromCamera}, []any{got, from})
		} else {
			assert.Equal(t, []any{noon.Add(w.Start), events.FromArrival}, []any{got, from})
		}
	}
}
