package grounding

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"text/tabwriter"

	"situ/events/moments"
	"situ/internal/train/loop"
)

// ranks is how many answers to a query are looked at.
const ranks = 5

var thresholds = []float64{0.1, 0.3, 0.5, 0.7}

// reaches lets an IoU that is exactly at a threshold pass, whichever way it was rounded.
func reaches(iou, threshold float64) bool { return iou >= threshold-1e-6 }

// outcome is the IoU of a query's first answer, and of the best among its first five.
type outcome struct{ first, best float64 }

func judge(q Query, found []moments.Moment) (o outcome) {
	for i, m := range found[:min(ranks, len(found))] {
		if o.best = max(o.best, m.IoU(q.Moment)); i == 0 {
			o.first = o.best
		}
	}
	return o
}

// Scores is how well one method answers a set's queries, in per cent.
type Scores struct {
	Method  string `json:"method"`
	Queries int    `json:"queries"`
	// Rank1 and Rank5 give, for each IoU, the queries whose first answer or one of whose first five reaches it.
	Rank1   map[string]float64 `json:"rank1"`
	Rank5   map[string]float64 `json:"rank5"`
	MeanIoU float64            `json:"mean_iou"`
	// Margin is half the width of the 95% interval of Rank 1 at 0.5, with videos as the samples.
	Margin float64 `json:"margin"`
}

// summarise takes the outcomes of each video.
func summarise(method string, videos [][]outcome) Scores {
	const z = 1.96
	all := slices.Concat(videos...)
	percent := func(outcomes []outcome, value func(outcome) float64) (sum float64) {
		for _, o := range outcomes {
			sum += value(o)
		}
		return 100 * sum / float64(len(all))
	}
	hit := func(iou, threshold float64) float64 { return map[bool]float64{true: 1}[reaches(iou, threshold)] }
	s := Scores{Method: method, Queries: len(all), Rank1: map[string]float64{}, Rank5: map[string]float64{}}
	for _, t := range thresholds {
		s.Rank1[fmt.Sprint(t)] = percent(all, func(o outcome) float64 { return hit(o.first, t) })
		s.Rank5[fmt.Sprint(t)] = percent(all, func(o outcome) float64 { return hit(o.best, t) })
	}
	s.MeanIoU = percent(all, func(o outcome) float64 { return o.first })
	for _, v := range videos {
		s.Margin = math.Hypot(s.Margin, z*percent(v, func(o outcome) float64 { return hit(o.first, 0.5) - s.Rank1["0.5"]/100 }))
	}
	// That is 0 where all the videos agree, however few they are. Wilson's interval is not.
	p, n := s.Rank1["0.5"]/100, float64(len(all))
	s.Margin = max(s.Margin, 100*z*math.Sqrt(n*p*(1-p)+z*z/4)/(n+z*z))
	return s
}

// Evaluate asks a locator each query. The locator must be safe for concurrent use.
func Evaluate(ctx context.Context, method string, l moments.Locator, s Set, o loop.Observer) (Scores, error) {
	progress := o.Begin(method)
	defer progress(1)
	outcomes := make([][]outcome, len(s.Videos))
	// There are more at once than cores, so that queries share batches.
	err := inParallel(ctx, len(s.Videos), 8*runtime.GOMAXPROCS(0), progress, func(i int) error {
		streams, err := s.Streams(s.Videos[i])
		if err != nil {
			return err
		}
		for _, q := range s.Videos[i].Queries {
			found, err := l.Locate(q.Sentence, streams...)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return fmt.Errorf("%s: %w", q.Where, err)
			}
			outcomes[i] = append(outcomes[i], judge(q, found))
		}
		return nil
	})
	return summarise(method, outcomes), cmp.Or(ctx.Err(), err)
}

// Report writes a table with a row for each method.
func Report(w io.Writer, rows ...Scores) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "METHOD\tQUERIES")
	for _, rank := range []int{1, ranks} {
		for _, t := range thresholds {
			fmt.Fprintf(table, "\tR%d@%v", rank, t)
		}
	}
	fmt.Fprintln(table, "\tMEAN IOU\tMARGIN OF R1@0.5")
	for _, s := range rows {
		fmt.Fprintf(table, "%s\t%d", s.Method, s.Queries)
		for _, recalls := range []map[string]float64{s.Rank1, s.Rank5} {
			for _, t := range thresholds {
				fmt.Fprintf(table, "\t%.1f", recalls[fmt.Sprint(t)])
			}
		}
		fmt.Fprintf(table, "\t%.1f\t%.1f\n", s.MeanIoU, s.Margin)
	}
	return table.Flush()
}
