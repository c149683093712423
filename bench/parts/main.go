// Command parts prints the seconds that a network of situ features takes for each item, in int8, with every core busy.
//
// Usage: parts MODEL VIDEO
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"time"

	"go.uber.org/zap"

	"situ/config"
	"situ/decode"
	"situ/features"
	"situ/features/extract"
	"situ/internal/nn"
	"situ/internal/nn/cpu"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: parts MODEL VIDEO")
	}
	took, err := network(context.Background(), os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(took.Seconds())
}

// network repeats an item of the video's first event, which is drawn already.
func network(ctx context.Context, video string) (time.Duration, error) {
	specs, err := extract.Parse(os.Args[1])
	if err != nil {
		return 0, err
	}
	cache, r := config.Default().Cache, &recorder{}
	if r.executor, err = cpu.New(cpu.Options{Precision: cpu.Int8, CacheDir: cache}); err != nil {
		return 0, err
	}
	set, err := extract.Load(ctx, specs, extract.Options{Executor: r, Arithmetic: string(cpu.Int8), CacheDir: cache, Log: zap.NewNop()})
	if err != nil {
		return 0, err
	}
	source, err := decode.Open(ctx, video, set.Decoding(decode.Options{Step: features.Step}))
	if err != nil {
		return 0, err
	}
	defer source.Close()
	window, err := source.Next()
	if err != nil {
		return 0, err
	}
	if _, err := set.Events(window); err != nil {
		return 0, err
	}
	items := slices.Repeat([]nn.Item{r.item}, 4*runtime.GOMAXPROCS(0))
	_, err = r.Program.Run(items...)
	began, count := time.Now(), 0
	for ; err == nil && time.Since(began) < 2*time.Second; count += len(items) {
		_, err = r.Program.Run(items...)
	}
	return time.Since(began) / time.Duration(max(count, 1)), err
}

// recorder is an executor that keeps its last program, and an item of it.
type recorder struct {
	executor nn.Executor
	nn.Program
	item nn.Item
}

func (r *recorder) Compile(g *nn.Graph) (_ nn.Program, err error) {
	r.Program, err = r.executor.Compile(g)
	return r, err
}

func (r *recorder) Run(items ...nn.Item) ([]nn.Result, error) {
	r.item = items[0]
	return r.Program.Run(items...)
}
