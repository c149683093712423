package nn

import (
	"fmt"
	"sync"
)

// Executor runs graphs on one kind of device.
type Executor interface {
	// Compile may take seconds. It is safe for concurrent use.
	Compile(g *Graph) (Program, error)
}

// Program is a compiled graph.
type Program interface {
	// Run computes each item's outputs. It is safe for concurrent use, and items from concurrent
	// calls share batches.
	Run(items ...Item) ([]Result, error)
	// Close frees the program, once every Run has returned.
	Close()
}

// Trainer is an Executor that a Learner can use.
type Trainer interface {
	Executor
	// Prepare compiles a graph that is not batched, and whose weights are among its inputs.
	Prepare(g *Graph) (Pass, error)
}

// Pass is a prepared graph. It has the whole device while it runs, and is not safe for concurrent use.
type Pass interface {
	// Run reads the bytes of each input, and fills each output.
	Run(inputs [][]byte, outputs [][]float32) error
	Close()
}

// Item holds a value for each input of a graph: []float32, []int32, or Pictures for bytes.
type Item []any

// Result holds the values of each output of a graph.
type Result [][]float32

// Pictures is an input of bytes that is drawn straight into the executor's memory.
type Pictures interface {
	// Draw fills dst with packed RGB.
	Draw(dst []byte) error
}

// ViewBytes is the size of a picture's description for a card.
const ViewBytes = 128

// CardPictures is Pictures that may be in a card's memory already, where a painter draws them. A painter is CUDA
// source that defines a struct View, whose first 8 bytes are never all zero, and
// Floats<3> paint(const View &, int x, int y), which gives a pixel's RGB from 0 to 255.
type CardPictures interface {
	Pictures
	// Views returns the card's number and ViewBytes for each picture, or nil if the card cannot draw them all.
	Views(width, height int) (card int, views []byte)
}

// Fill writes an item's value for one input into dst, which has exactly the room for it.
func Fill(dst []byte, value any) error {
	var raw []byte
	switch value := value.(type) {
	case Pictures:
		return value.Draw(dst)
	case []float32:
		raw = Bytes(value)
	case []int32:
		raw = Bytes(value)
	}
	if len(raw) != len(dst) {
		return fmt.Errorf("an input of %d bytes was given %d, as %T", len(dst), len(raw), value)
	}
	copy(dst, raw)
	return nil
}

// Family compiles the variants of one network, such as its input sizes, as each is first needed.
type Family[K comparable] struct {
	executor Executor
	build    func(K) (*Graph, error)

	mu       sync.Mutex
	variants map[K]func() (Program, error)
}

// NewFamily returns the family whose graphs build makes.
func NewFamily[K comparable](e Executor, build func(K) (*Graph, error)) *Family[K] {
	return &Family[K]{executor: e, build: build, variants: map[K]func() (Program, error){}}
}

// Program returns one variant. It is safe for concurrent use.
func (f *Family[K]) Program(key K) (Program, error) {
	f.mu.Lock()
	variant, ok := f.variants[key]
	if !ok {
		variant = sync.OnceValues(func() (Program, error) {
			g, err := f.build(key)
			if err != nil {
				return nil, err
			}
			return f.executor.Compile(g)
		})
		f.variants[key] = variant
	}
	f.mu.Unlock()
	return variant()
}

// Run runs items through one variant.
func (f *Family[K]) Run(key K, items ...Item) ([]Result, error) {
	program, err := f.Program(key)
	if err != nil {
		return nil, err
	}
	return program.Run(items...)
}

// Close frees the variants compiled so far.
func (f *Family[K]) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, variant := range f.variants {
		if program, err := variant(); err == nil {
			program.Close()
		}
	}
	clear(f.variants)
}
