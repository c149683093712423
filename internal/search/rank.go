package search

import (
	"container/heap"
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"unique"

	"situ/internal/nn"
	"situ/sinks/store"
)

const (
	// fits is the least score of a hit, and of each of its parts.
	fits = 0.07
	// An event is read if it could lead by being so many standard errors over its estimate.
	doubt = 2.75
	// After maxReads events, as among many that are all alike, a query makes do with the best of those.
	maxReads = 4000
	// In "A then B", B comes within horizon events, each of which costs it waitCost.
	horizon, waitCost = 30, 0.0003
)

var never = float32(math.Inf(-1))

// lead is a page, or an event of one for each of a query's parts. Its score is an upper bound until it has been read.
type lead struct {
	score float32
	place int32
	stage uint8
	// events are counted from the page's first, so those of the page before are negative.
	events [maxParts]int8
}

// The stages of a lead.
const (
	wholePage = iota
	estimated
	read
)

type leads []lead

func (l leads) Len() int      { return len(l) }
func (l leads) Swap(i, j int) { l[i], l[j] = l[j], l[i] }
func (l *leads) Push(x any)   { *l = append(*l, x.(lead)) }
func (l leads) Less(i, j int) bool {
	return l[i].score > l[j].score || l[i].score == l[j].score && l[i].place > l[j].place
}

func (l *leads) Pop() any {
	last := (*l)[len(*l)-1]
	*l = (*l)[:len(*l)-1]
	return last
}

// ranking finds one query's moments, always following the best lead, so that it reads few events.
type ranking struct {
	*plan
	db    *store.Store
	index *index
	// floor is the least score of a hit's parts. doubt and reads start as the constants.
	floor, doubt float32
	reads        int
	leads        leads
	// taken holds the stretches of events, from first up to end, that are in a hit already.
	taken map[unique.Handle[store.Run]][][2]int
}

// scan returns each page's highest bound for each part.
func (r *ranking) scan() [][maxParts]float32 {
	const fewest = 1024
	bounds := make([][maxParts]float32, len(r.index.pages))
	share := max(fewest, len(bounds)/runtime.GOMAXPROCS(0)+1)
	var group sync.WaitGroup
	for from := 0; from < len(bounds); from += share {
		group.Go(func() {
			for place := from; place < min(from+share, len(bounds)); place++ {
				p := &r.index.pages[place]
				allowed := r.allowed(p)
				for k := range r.parts {
					best := never
					if allowed != 0 {
						scores := r.parts[k].estimate(p.summary, r.doubt)
						for _, i := range allowed.all() {
							if scores[i] > best {
								best = scores[i]
							}
						}
					}
					bounds[place][k] = best
				}
			}
		})
	}
	group.Wait()
	return bounds
}

// begin makes a lead of each page in which a hit could end.
func (r *ranking) begin(bounds [][maxParts]float32) {
	last := len(r.parts) - 1
	for place, best := range bounds {
		if p := &r.index.pages[place]; last > 0 && best[last] >= r.floor {
			if before, ok := r.index.places[pageKey{p.run, p.number - 1}]; ok {
				for k := range last {
					best[k] = max(best[k], bounds[before][k])
				}
			}
		}
		if parts := best[:last+1]; slices.Min(parts) >= r.floor {
			r.leads = append(r.leads, lead{score: mean(parts), place: int32(place)})
		}
	}
	heap.Init(&r.leads)
}

func mean(values []float32) (sum float32) {
	for _, value := range values {
		sum += value
	}
	return sum / float32(len(values))
}

// next returns the best moment that is left, or nil.
func (r *ranking) next(ctx context.Context) (m *moment, err error) {
	for m == nil && err == nil && len(r.leads) > 0 && r.reads > -maxReads {
		l := heap.Pop(&r.leads).(lead)
		p := &r.index.pages[l.place]
		seeds := make([]int, len(r.parts))
		for k := range seeds {
			seeds[k] = p.number*store.PageEvents + int(l.events[k])
		}
		switch {
		case l.stage == wholePage:
			r.open(l.place)
			err = ctx.Err()
		case r.isTaken(p.run, seeds[0], seeds[len(seeds)-1]+1):
		case l.stage == read:
			m, err = r.delimit(ctx, p.run, seeds, l.score)
		default:
			before := r.reads
			if l.score, err = r.read(ctx, p, seeds); l.score > never {
				l.stage = read
				heap.Push(&r.leads, l)
			}
			if before > 0 && r.reads <= 0 {
				r.settle()
			}
		}
	}
	return m, err
}

// settle ranks the leads that have been read before all others, which come in only if those run out.
func (r *ranking) settle() {
	for i := range r.leads {
		if r.leads[i].stage != read {
			r.leads[i].score -= 2
		}
	}
	heap.Init(&r.leads)
}

// open makes a lead of the best series of events that ends at each of a page's.
func (r *ranking) open(place int32) {
	const n = store.PageEvents
	p := &r.index.pages[place]
	pages := [2]*page{1: p}
	if len(r.parts) > 1 {
		pages[0] = r.index.at(p.run, p.number*n-1)
	}
	var series, longer [2 * n]lead
	for k := range r.parts {
		unbroken := 0 // How many events before this one have video.
		for half, page := range pages {
			allowed := r.allowed(page)
			var scores [n]float32
			if allowed != 0 {
				scores = r.parts[k].estimate(page.summary, r.doubt)
			}
			for i, score := range scores {
				at, best := half*n+i, lead{score: never}
				if allowed.has(i) && score >= r.floor {
					if k == 0 {
						best.score = 0
					}
					for wait := 1; k > 0 && wait <= min(unbroken, horizon); wait++ {
						if before := series[at-wait]; before.score-waitCost*float32(wait-1) > best.score {
							best, best.score = before, before.score-waitCost*float32(wait-1)
						}
					}
					best.score, best.events[k] = best.score+score/float32(len(r.parts)), int8(at-n)
				}
				if longer[at], unbroken = best, unbroken+1; page == nil || !page.present().has(i) {
					unbroken = 0
				}
			}
		}
		series = longer
	}
	for _, l := range series[n:] {
		if l.place, l.stage = place, estimated; l.score > never {
			heap.Push(&r.leads, l)
		}
	}
}

// read returns the true score of a series of events, or never if one does not fit or is gone.
func (r *ranking) read(ctx context.Context, p *page, seeds []int) (total float32, err error) {
	for k, seed := range seeds {
		score := never
		r.reads--
		for e, err := range r.db.Embeddings(ctx, p.run.Value(), seed, seed+1, videoModel, false) {
			if err != nil {
				return never, err
			}
			if r.holds(e.Time) {
				score = nn.Dot(pictureOf(e), r.parts[k].direction) + r.parts[k].told(r.index.at(p.run, seed).summary)[seed%store.PageEvents]
			}
		}
		if !(score >= r.floor) {
			return never, nil
		}
		if total += score / float32(len(seeds)); k > 0 {
			total -= waitCost * float32(seed-seeds[k-1]-1)
		}
	}
	return total, nil
}

func (r *ranking) isTaken(run unique.Handle[store.Run], first, end int) bool {
	return slices.ContainsFunc(r.taken[run], func(t [2]int) bool { return t[0] < end && first < t[1] })
}
