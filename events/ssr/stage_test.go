package ssr_test

import (
	"encoding/json"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/stretchr/testify/require"

	"situ/decode"
	"situ/events/ssr"
	"situ/events/verbs"
	"situ/features"
	"situ/features/colour"
	"situ/features/detr"
	"situ/features/motion"
	"situ/features/picture"
	"situ/features/pose"
	"situ/features/xclip"
	"situ/internal/nn"
)

var bounds = picture.Box{Right: 256, Bottom: 144}

// player is something on a stage: a textured box, which a detector without a network reports.
type player struct {
	class, colour string
	// at returns an empty box while the player is absent.
	at func(time float64) picture.Box
	// missed may be nil.
	missed func(time float64) bool
}

// stage makes windows of scripted players. Later players cover earlier ones.
type stage struct {
	players []player
	// light, pan and set may be nil. set changes at a cut.
	light, pan func(time float64) float64
	set        func(time float64) int
	zones      []ssr.Zone
}

func standing(x float64) picture.Box {
	return picture.Box{Left: x - 11, Top: 50, Right: x + 11, Bottom: 120}
}

func walker(colour string, from, speed float64) player {
	return player{class: "person", colour: colour, at: func(time float64) picture.Box { return standing(from + speed*time) }}
}

func texture(seed, x, y int) float64 {
	return 70 + 110*rand.New(rand.NewPCG(uint64(seed)<<32+uint64((x+4096)/6), uint64(y/6)*0x9e3779b97f4a7c15)).Float64()
}

func or[T any](f func(float64) T, time float64, otherwise T) T {
	if f == nil {
		return otherwise
	}
	return f(time)
}

func (s stage) box(p player, time float64) picture.Box {
	return p.at(time).Moved(picture.Point{X: or(s.pan, time, 0)})
}

// top returns the index of the player that is seen at a point, or -1.
func (s stage) top(time float64, at picture.Point) int {
	for i, p := range slices.Backward(s.players) {
		if box := s.box(p, time); box.Area() > 0 && box.Distance(at) == 0 {
			return i
		}
	}
	return -1
}

func (s stage) frame(time float64, key bool) features.Frame {
	image := &decode.Image{Pix: make([]byte, 3*256*144), Stride: 3 * 256, Width: 256, Height: 144}
	paint := func(box picture.Box, seed int, origin picture.Point) {
		box = box.Intersect(bounds)
		for y := int(box.Top); y < int(box.Bottom); y++ {
			for x := int(box.Left); x < int(box.Right); x++ {
				value := byte(texture(seed, x-int(origin.X), y-int(origin.Y)+600) * or(s.light, time, 1))
				copy(image.Pix[y*image.Stride+3*x:], []byte{value, value, value})
			}
		}
	}
	paint(bounds, 100+or(s.set, time, 0), picture.Point{X: or(s.pan, time, 0)})
	f := features.Frame{Time: time, Bounds: bounds, Key: key}
	for i, p := range s.players {
		box := s.box(p, time)
		paint(box, i, picture.Point{X: box.Left, Y: box.Top})
		if box = box.Intersect(bounds); key && box.Area() > 0 && s.top(time, box.Centre()) == i && !or(p.missed, time, false) {
			f.Objects = append(f.Objects, detr.Detection{Class: p.class, Score: 0.99, Box: box})
		}
	}
	f.Thumbnail = motion.FromImage(image, 1)
	return f
}

func (s stage) window(index int) *features.Window {
	start := 2 * float64(index)
	w := &features.Window{Start: start, End: start + 2, Keys: [4]int{1, 3, 5, 7}, Vectors: embed(plain, plain, plain, plain)}
	for i := range 8 {
		w.Frames = append(w.Frames, s.frame(start+float64(i)/4, i%2 == 1))
	}
	w.Senses = senses{s, w}
	return w
}

var lexicon = sync.OnceValues(func() (*ssr.Lexicon, error) {
	vocabulary, err := verbs.Load("")
	if err != nil {
		return nil, err
	}
	return ssr.NewLexicon(vocabulary, phrases{})
})

func (s stage) narrator(t require.TestingT) *ssr.Narrator {
	l, err := lexicon()
	require.NoError(t, err)
	return ssr.NewNarrator(l, s.zones)
}

// play returns the accounts of the first windows.
func (s stage) play(t require.TestingT, windows int) (accounts []ssr.Account) {
	n := s.narrator(t)
	for i := range windows {
		accounts = append(accounts, describe(t, n, s.window(i)))
	}
	return accounts
}

// describe also checks what holds of every account.
func describe(t require.TestingT, n *ssr.Narrator, w *features.Window) ssr.Account {
	a, err := n.Describe(w)
	require.NoError(t, err)
	_, err = json.Marshal([]any{a.SSRs, a.Entities})
	require.NoError(t, err, "a value is not a number")
	texts := map[string]string{}
	for _, e := range a.Entities {
		require.NotContains(t, texts, e.ID)
		texts[e.ID] = e.Text
		require.True(t, 0 <= e.Box[0] && e.Box[0] <= e.Box[2] && e.Box[2] <= 1 && 0 <= e.Box[1] && e.Box[1] <= e.Box[3] && e.Box[3] <= 1, e.Box)
	}
	for _, s := range a.SSRs {
		require.True(t, 0 < s.Score && s.Score <= 1, s.Score)
		require.NotEmpty(t, s.Roles[0].Entity)
		for _, role := range s.Roles {
			if role.Entity != "" {
				require.Equal(t, texts[role.Entity], role.Text)
			}
		}
	}
	return a
}

// senses knows colours, and finds no pose and nothing on a closer look.
type senses struct {
	stage  stage
	window *features.Window
}

func (senses) Pose(_ int, regions ...picture.Square) ([]pose.Pose, error) {
	return make([]pose.Pose, len(regions)), nil
}

func (senses) Search(int, picture.Square) ([]detr.Detection, error) { return nil, nil }

func (s senses) Colours(frame int, box picture.Box) (p colour.Palette, _ error) {
	name := "grey"
	if i := s.stage.top(s.window.Frames[frame].Time, box.Centre()); i >= 0 {
		name = s.stage.players[i].colour
	}
	p[slices.Index(colour.Names[:], name)] = 1
	return p, nil
}

func (senses) Embed([xclip.Frames]picture.Square) ([][]float32, error) { return embed(plain), nil }

// plain is what every picture looks like: one of the vocabulary's ordinary phrases.
const plain = "a person standing"

// phrases gives each phrase a direction of its own.
type phrases struct{}

func (phrases) Embed(texts []string) ([][]float32, error) { return embed(texts...), nil }

func embed(texts ...string) (vectors [][]float32) {
	for _, text := range texts {
		hash := fnv.New64()
		hash.Write([]byte(text))
		random, vector := rand.New(rand.NewPCG(hash.Sum64(), 0)), make([]float32, xclip.Dim)
		for i := range vector {
			vector[i] = float32(random.NormFloat64())
		}
		vectors = append(vectors, nn.Direction(vector))
	}
	return vectors
}
