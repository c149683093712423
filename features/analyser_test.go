package features

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"

	"situ/decode"
	"situ/features/detr"
	"situ/features/picture"
	"situ/features/xclip"
	"situ/internal/testenv"
)

// film makes a noisy clip of a grey room, with a filter that may draw a red figure, as input [1], in it.
func film(t *testing.T, seconds int, figure, filter string) string {
	path := filepath.Join(t.TempDir(), "a.mp4")
	testenv.FFmpeg(t, "-f", "lavfi", "-i", "testsrc2=s=416x320:r=8,trim=end_frame=1,hue=s=0,loop=-1:1,setpts=N/8/TB",
		"-f", "lavfi", "-i", "testsrc2=r=8:s="+figure+",trim=end_frame=1,format=rgb24,lutrgb=r=255:g=val/3:b=0,loop=-1:1,setpts=N/8/TB",
		"-filter_complex", filter+",noise=alls=3:allf=t", "-t", fmt.Sprint(seconds), "-preset", "ultrafast", "-g", "16", path)
	return path
}

// findRed stands for the detector, so that the true box is known in each frame.
func findRed(v picture.View) ([]detr.Detection, error) {
	image, err := v.Frame.RGB(v.Width, v.Height)
	if err != nil {
		return nil, err
	}
	var points []picture.Point
	for y := range image.Height {
		for x := range image.Width {
			if p := image.Pix[y*image.Stride+3*x:]; int(p[0]) > int(p[1])+100 {
				points = append(points, picture.Point{X: float64(x), Y: float64(y)})
			}
		}
	}
	if len(points) < 30 {
		return nil, nil
	}
	return []detr.Detection{{Class: "person", Score: 0.99, Box: picture.Around(points...)}}, nil
}

// watched is what came of a clip, and how often each network ran.
type watched struct {
	keys          []Frame
	looks, embeds int64
}

// watch analyses a clip. Each window's memory goes through its encoding, if asked to.
func watch(t *testing.T, path string, shortcuts, restoring bool) (got watched) {
	m := &Models{Shortcuts: shortcuts, ahead: semaphore.NewWeighted(aheadBytes)}
	source, err := decode.Open(t.Context(), path, m.Decoding(decode.Options{}))
	require.NoError(t, err)
	defer source.Close()
	var looks atomic.Int64
	a := &Analyser{
		models: m,
		detect: func(v picture.View) ([]detr.Detection, error) { looks.Add(1); return findRed(v) },
		embed:  func([xclip.Frames]picture.View) ([][]float32, error) { got.embeds++; return [][]float32{{1}}, nil },
	}
	for w, err := range StreamBy(m, source, func(decoded *decode.Window) (*Window, error) {
		w, err := a.Analyse(decoded)
		if restoring {
			var state bytes.Buffer
			var memory Memory
			assert.NoError(t, gob.NewEncoder(&state).Encode(w.Memory))
			assert.NoError(t, gob.NewDecoder(&state).Decode(&memory))
			a.Restore(memory)
		}
		return w, err
	}) {
		require.NoError(t, err)
		for _, i := range w.Keys {
			got.keys = append(got.keys, Frame{Time: w.Frames[i].Time, Objects: w.Frames[i].Objects, Light: w.Frames[i].Light})
		}
	}
	got.looks = looks.Load()
	return got
}

// requireFaithful checks that the shortcuts have the figure in just the frames that it is in, and near its place.
func requireFaithful(t *testing.T, path string) (short watched) {
	t.Helper()
	full, short := watch(t, path, false, false), watch(t, path, true, false)
	require.EqualValues(t, len(full.keys), full.looks)
	for i, want := range full.keys {
		require.Len(t, short.keys[i].Objects, len(want.Objects), "at %v", want.Time)
		for o, d := range want.Objects {
			require.Greater(t, short.keys[i].Objects[o].Box.IoU(d.Box), 0.5, "at %v", want.Time)
		}
	}
	require.Equal(t, short, watch(t, path, true, true))
	return short
}

func TestAnIdleMinuteTakesFewRuns(t *testing.T) {
	for name, filter := range map[string]string{
		"empty":   "overlay=x=-99",
		"resting": "overlay=x=99:y=99",
		// A patch changes each second, as a clock's last digit does.
		"clock": "overlay=x=-99,split[a][b];[b]crop=8:12:'mod(floor(t)*97,400)':'mod(floor(t)*61,300)',noise=alls=90,eq=eval=frame:brightness='mod(floor(t),3)*0.4-0.4'[c];[a][c]overlay=380:10",
	} {
		short := requireFaithful(t, film(t, 60, "30x90", filter))
		assert.LessOrEqual(t, short.looks, int64(20), name)
		assert.GreaterOrEqual(t, short.looks, int64(4), "%s: a miss must not last", name)
		assert.LessOrEqual(t, short.embeds, int64(3), name)
	}
}

func TestAnArrivalThatTheDetectorMissedIsSoonLookedAtAgain(t *testing.T) {
	// The figure is grey, so the detector never finds it.
	path := film(t, 40, "30x90", "overlay=x=99:y=200:enable='gt(t,29.9)',hue=s=0")
	empty := film(t, 40, "30x90", "overlay=x=-99")
	assert.GreaterOrEqual(t, watch(t, path, true, false).looks-watch(t, empty, true, false).looks, int64(2))
}

func TestAChangeOfLightIsLookedAt(t *testing.T) {
	short := watch(t, film(t, 20, "30x90", "overlay=x=-99,eq=eval=frame:brightness='-0.2*gt(t,12)'"), true, false)
	assert.NotEqual(t, short.keys[22].Light, short.keys[24].Light)
	assert.EqualValues(t, 2, short.embeds)
}

func TestASteadyWalkerIsDetectedLessOften(t *testing.T) {
	short := requireFaithful(t, film(t, 16, "40x120", "overlay=x=20+20*t:y=99"))
	assert.Less(t, short.looks, int64(len(short.keys)*2/3))
}

func TestNoFigureIsMissedWhateverItsSizeSpeedAndStay(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 2))
	for range 10 {
		height, from := []int{24, 60, 200}[random.IntN(3)], 2+6*random.Float64()
		path := fmt.Sprintf("overlay=x=40+%d*(t-%.2f):y=60:enable='between(t,%.2[2]f,%.2f)'",
			[]int{0, 1, 8, 60, 300}[random.IntN(5)], from, from+[]float64{0.6, 1.5, 9}[random.IntN(3)])
		t.Log(height, path)
		requireFaithful(t, film(t, 12, fmt.Sprintf("%dx%d", height/6*2, height), path))
	}
}

func TestDuckingBetweenTwoLooksIsSeen(t *testing.T) {
	// The figure sinks out of the picture's foot and is back within one window.
	requireFaithful(t, film(t, 8, "60x200", "overlay=x=99+t:y='120+130*between(t,4.6,5.4)'"))
}
