package grounding

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"situ/events/moments"
	"situ/features/minilm"
	"situ/internal/nn"
	"situ/internal/nn/cpu"
	"situ/internal/numpy"
	"situ/internal/testenv"
)

func device(t *testing.T) nn.Trainer {
	e, err := cpu.New(cpu.Options{Precision: cpu.F32})
	require.NoError(t, err)
	return e
}

// listener keeps what it is told, and passes each line to heard if that is set.
type listener struct {
	lines []string
	heard func(line string)
}

func (l *listener) Begin(string) func(float64) { return func(float64) {} }

func (l *listener) Say(format string, args ...any) {
	if l.lines = append(l.lines, fmt.Sprintf(format, args...)); l.heard != nil {
		l.heard(l.lines[len(l.lines)-1])
	}
}

func write(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// match reads annotations, whose features come at some rate.
func match(t *testing.T, l Library, annotations string, rate float64, dirs ...string) (Set, error) {
	a, err := Read(write(t, t.TempDir(), "a.txt", annotations))
	require.NoError(t, err)
	for _, dir := range dirs {
		folder, err := OpenFolder(dir, rate)
		require.NoError(t, err)
		l.Folders = append(l.Folders, folder)
	}
	if l.Observer == nil {
		l.Observer = &listener{}
	}
	return l.Match(t.Context(), a)
}

// toy makes videos in which each of four actions comes once, anywhere, so that only the query tells which is meant.
type toy struct {
	videos, seconds int
	// shows lists the actions that each stream can see.
	shows [][]int
	// room is added to the place of each action's value in the first stream, as another camera might have it.
	room int
	seed uint64
}

const toyDim, toyActions = 8, 4

var allActions = [][]int{{0, 1, 2, 3}}

func (y toy) set(t *testing.T) Set {
	random := rand.New(rand.NewPCG(y.seed, 0))
	var dirs []string
	for range y.shows {
		dirs = append(dirs, t.TempDir())
	}
	var annotations strings.Builder
	for v := range y.videos {
		var spans [toyActions][2]int
		slot := y.seconds / toyActions
		for i, action := range random.Perm(toyActions) {
			length := 4 + random.IntN(3)
			start := i*slot + random.IntN(slot-length+1)
			spans[action] = [2]int{start, start + length}
			fmt.Fprintf(&annotations, "%d-%d %d %d##action %d\n", y.seed, v, start, start+length, action)
		}
		for stream, dir := range dirs {
			values := nn.Normal(random.Uint64(), "noise", y.seconds*toyDim, 0.1)
			for second, row := range slices.Collect(slices.Chunk(values, toyDim)) {
				row[toyDim-1]++
				for _, action := range y.shows[stream] {
					if spans[action][0] <= second && second < spans[action][1] {
						row[(action+y.room*(1-stream))%(toyDim-1)]++
					}
				}
			}
			testenv.SaveArrays(t, filepath.Join(dir, fmt.Sprintf("%d-%d.npy", y.seed, v)), numpy.Floats("", values, y.seconds, toyDim))
		}
	}
	s, err := match(t, Library{}, annotations.String(), 1, dirs...)
	require.NoError(t, err)
	return s
}

func toyText() embedded {
	all := embedded{}
	for action := range toyActions {
		sentence := fmt.Sprint("action ", action)
		all[sentence] = nn.Unit(nn.Normal(1, sentence, minilm.Dim, 1))
	}
	return all
}

func toyRecipe(t *testing.T, l moments.Layout) Recipe {
	r := Recipe{
		Design: moments.Design{Layout: l, Text: moments.TextFor(nil)}, Objective: Objective{0.5, 1}, Schedule: UsualSchedule(l),
		Dir: t.TempDir(), Encoder: toyText(), Device: device(t), Observer: &listener{},
	}
	if r.Rate, r.Batch, r.Epochs, r.Patience = 0.01, 16, 8, 0; l.Kind == moments.MCN {
		r.Epochs = 24
	}
	return r
}

// recall is Rank 1 at IoU 0.5 of the model that a folder holds.
func recall(t *testing.T, dir string, s Set) float64 {
	d, weights, err := moments.ReadFolder(dir)
	require.NoError(t, err)
	return recallOf(t, d, weights, s)
}

func recallOf(t *testing.T, d moments.Design, weights nn.Checkpoint, s Set) float64 {
	model, err := d.Bind(weights, toyText(), device(t))
	require.NoError(t, err)
	defer model.Close()
	scores, err := Evaluate(t.Context(), "", model, s, &listener{})
	require.NoError(t, err)
	t.Logf("%s: %.0f", d.Kind, scores.Rank1["0.5"])
	return scores.Rank1["0.5"]
}

func fit(t *testing.T, r Recipe, train, held Set) string {
	model, err := r.Fit(t.Context(), train, held)
	require.NoError(t, err)
	model.Close()
	return r.Dir
}
