package search

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var benchStore = flag.String("store", "", "`folder` of a store from bench/fill")

var benchTexts = []string{
	"someone falls", "white van", "a person takes a bottle", "an empty office", "a cyclist on a road", "a dog", "two people talk", "a woman cooks in a kitchen",
	"a man in a red top runs", "a football match", "a cartoon", "someone sits on a bed", "shoppers in a supermarket", "a lorry on a motorway", "a fire",
	"a singer on a stage", "a child plays", "someone drinks", "a boat on the water", "a man writes on a whiteboard",
}

func benchEngine(b *testing.B) *Engine {
	if *benchStore == "" {
		b.Skip("needs -store")
	}
	e := engine(b, *benchStore)
	require.NoError(b, Summarise(b.Context(), e.db, nil))
	ask(b, e, Query{Text: "a first query loads everything"})
	return e
}

func BenchmarkQuery(b *testing.B) {
	e := benchEngine(b)
	for name, query := range map[string]func(i int) Query{
		"one":     func(i int) Query { return Query{Text: benchTexts[i]} },
		"then":    func(i int) Query { return Query{Text: benchTexts[i] + " then " + benchTexts[(i+7)%len(benchTexts)]} },
		"hundred": func(i int) Query { return Query{Text: benchTexts[i], Limit: MaxLimit} },
		"verb":    func(i int) Query { return Query{Text: benchTexts[i], Verbs: []string{"walk"}} },
	} {
		b.Run(name, func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				began := time.Now()
				ask(b, e, query(len(times)%len(benchTexts)))
				times = append(times, time.Since(began))
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)-1].Seconds()*1000, "worst-ms")
		})
	}
}

// BenchmarkRecall gives the share of exact search's top ten that the index finds.
func BenchmarkRecall(b *testing.B) {
	e := benchEngine(b)
	for b.Loop() {
		var found, all float64
		for q, want := range exactly(b, e, benchTexts) {
			found, all = found+float64(shared(want, ask(b, e, Query{Text: benchTexts[q]}))), all+float64(len(want))
		}
		b.ReportMetric(100*found/all, "%found")
		b.ReportMetric(all, "hits")
	}
}
