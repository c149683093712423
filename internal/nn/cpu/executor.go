// Package cpu runs graphs on the processor, through OpenVINO.
package cpu

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	processor "golang.org/x/sys/cpu"

	"situ/internal/nn"
)

// Precision is the arithmetic that networks run in.
type Precision string

// A graph without ranges runs in BF16 when asked for Int8, and BF16 becomes F32 on a processor without it.
const (
	Int8 Precision = "int8"
	BF16 Precision = "bf16"
	F32  Precision = "f32"
)

// Options configures an Executor.
type Options struct {
	Precision Precision
	// CacheDir keeps compiled models between runs, unless it is empty.
	CacheDir string
	// Log may be nil.
	Log *zap.Logger
}

// Executor implements nn.Executor. Executors share the process's cores.
type Executor struct {
	*device
	precision Precision
	cacheDir  string
	log       *zap.Logger
	announce  sync.Once
}

// New returns an executor that uses all the cores that the process may.
func New(o Options) (*Executor, error) {
	d, err := openDevice()
	if err != nil {
		return nil, err
	}
	return &Executor{device: d, precision: o.Precision, cacheDir: o.CacheDir, log: cmp.Or(o.Log, zap.NewNop())}, nil
}

// Compile implements nn.Executor.
func (e *Executor) Compile(g *nn.Graph) (nn.Program, error) {
	p, err := e.compile(g)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (e *Executor) compile(g *nn.Graph) (*program, error) {
	core, q := e.exact, quantizer{}
	switch {
	case g.Exact || e.precision == F32:
	case e.precision == Int8 && len(g.Ranges) > 0:
		q = quantizer{ranges: g.Ranges, saturates: !processor.X86.HasAVX512VNNI && !processor.X86.HasAVXVNNI}
	default:
		core = e.half
	}
	batch := maxBatch(g)
	compiled, err := e.load(g, core, func() *model { return lower(g, batch > 1, q).model })
	if err != nil {
		return nil, fmt.Errorf("compiling %s: %w", g.Name, err)
	}
	return e.newProgram(compiled, g, len(g.Outputs), batch)
}

// load takes a compiled model from the cache, and first puts it there if need be.
func (e *Executor) load(g *nn.Graph, core ovCore, lower func() *model) (ovCompiled, error) {
	defer releaseMemory()
	if e.cacheDir == "" {
		return core.compile(lower())
	}
	began, kept := time.Now(), entry(filepath.Join(e.cacheDir, e.cacheKey(g)+cacheSuffix))
	compiled, err := kept.load(core)
	cached := err == nil
	if !cached {
		e.announce.Do(func() { e.log.Info("compiling networks for this processor, which later runs will not need to") })
		if compiled, err = kept.build(core, lower); err != nil {
			e.log.Warn("cannot keep a compiled model, so each start will be slow", zap.String("model", g.Name), zap.Error(err))
			return core.compile(lower())
		}
	}
	kept.dropMapped()
	e.log.Debug("model ready", zap.String("model", g.Name), zap.Bool("cached", cached), zap.Duration("took", time.Since(began)))
	return compiled, nil
}

// maxBatch joins sentences, which are too short to repay reading the weights. One picture already
// keeps a core's multipliers busy, and the dynamic shapes of a batch would cost a tenth more.
func maxBatch(g *nn.Graph) int {
	if len(g.Ranges) > 0 || slices.ContainsFunc(g.Inputs, func(n *nn.Node) bool { return n.Type == nn.Byte }) {
		return 1
	}
	return 16
}

// translation is the code that decides what a compiled model holds, so that changing it retires cached ones.
//
//go:embed executor.go ir.go lower.go int8.go
var translation embed.FS

func (e *Executor) cacheKey(g *nn.Graph) string {
	hash := sha256.New()
	fmt.Fprint(hash, library, e.name, processor.X86, e.precision, g.Fingerprint())
	files, _ := translation.ReadDir(".")
	for _, file := range files {
		code, _ := translation.ReadFile(file.Name())
		hash.Write(code)
	}
	return fmt.Sprintf("%s-%x", g.Name, hash.Sum(nil)[:12])
}
