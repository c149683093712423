package search

import (
	"cmp"
	"container/heap"
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"unique"

	"golang.org/x/sync/errgroup"

	"situ/events"
	"situ/internal/nn"
	"situ/sinks/store"
)

const (
	// fits is the least score of a hit. One of several parts may have partGrace less.
	fits, partGrace = 0.07, 0.03
	// An event is read if it could lead by being so many standard errors over its estimate.
	doubt = 2.75
	// After maxReads events or maxOpens pages, as among many that are all alike, a query makes do with the best of those.
	maxReads, maxOpens, behind = 2000, 16_000, 2
	// So many leads are read together, over so many of the store's connections, since most wait for the disk.
	readsAtOnce, readers = 128, 8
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
	roughPage = iota
	finePage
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
	*shelf
	// floor is the least score of a hit, and partFloor of each of its parts. doubt, reads and opens start from the constants.
	floor, partFloor, doubt float32
	reads, opens            int
	leads                   leads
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
				var p *page
				if r.concerns(&r.index.pages[place]) {
					p = r.page(place)
					p.fetch()
				}
				allowed := r.allowed(p)
				for k := range r.parts {
					if bounds[place][k] = never; allowed != 0 {
						told := r.parts[k].told(p.summary)
						bounds[place][k] = p.bound(&told, allowed, r.parts[k].probe, r.doubt)
					}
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
		for k := range last {
			best[k] = max(best[k], bounds[r.index.before[place]][k])
		}
		if parts := best[:last+1]; slices.Min(parts) >= r.partFloor && mean(parts) >= r.floor {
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
	var unread []lead
	for m == nil && err == nil && r.reads > -maxReads {
		// Reading waits for a batch, or until it could change which lead comes next.
		if len(unread) == readsAtOnce || len(unread) > 0 && (len(r.leads) == 0 || r.leads[0].stage == read) {
			err, unread = r.read(ctx, unread), unread[:0]
			continue
		}
		if len(r.leads) == 0 {
			break
		}
		l := heap.Pop(&r.leads).(lead)
		if l.stage < estimated {
			if r.covers(&r.index.pages[l.place]) {
				continue
			}
			r.open(l)
			if r.opens--; r.opens == 0 {
				r.settle(finePage)
			}
			err = ctx.Err()
			continue
		}
		switch run, seeds := r.seeds(l); {
		case r.isTaken(run, seeds[0], seeds[len(seeds)-1]+1):
		case l.stage == estimated:
			unread = append(unread, l)
		default:
			m, err = r.delimit(ctx, run, seeds, l.score)
		}
	}
	return m, err
}

// seeds returns the indexes of a lead's events.
func (r *ranking) seeds(l lead) (run unique.Handle[store.Run], seeds []int) {
	p := &r.index.pages[l.place]
	for _, event := range l.events[:len(r.parts)] {
		seeds = append(seeds, p.number*store.PageEvents+int(event))
	}
	return p.run, seeds
}

// settle puts the leads before a stage behind all others, so that they come in only if those run out.
func (r *ranking) settle(stage uint8) {
	for i := range r.leads {
		if r.leads[i].stage < stage {
			r.leads[i].score -= behind
		}
	}
	heap.Init(&r.leads)
}

// open makes a lead of the best series of events that ends at each of a page's.
func (r *ranking) open(whole lead) {
	const n = store.PageEvents
	p := r.page(int(whole.place))
	pages := [2]*page{1: p}
	if len(r.parts) > 1 {
		pages[0] = r.at(p.run, p.number*n-1)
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
				if allowed.has(i) && score >= r.partFloor {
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
	// Most pages prove to be behind others, and never come up again.
	best := slices.MaxFunc(series[n:], func(a, b lead) int { return cmp.Compare(a.score, b.score) }).score
	if whole.stage == roughPage && len(r.leads) > 0 && best < r.leads[0].score {
		r.push(lead{score: best, place: whole.place, stage: finePage})
		return
	}
	for _, l := range series[n:] {
		l.place, l.stage = whole.place, estimated
		r.push(l)
	}
}

func (r *ranking) push(l lead) {
	if !(l.score >= r.floor) {
		return
	}
	if l.stage != read && r.reads <= 0 {
		l.score -= behind
	}
	heap.Push(&r.leads, l)
}

// read gives leads their true scores. It drops one whose event does not fit, or is gone.
func (r *ranking) read(ctx context.Context, unread []lead) error {
	var ids []string
	for _, l := range unread {
		run, seeds := r.seeds(l)
		for _, seed := range seeds {
			ids = append(ids, events.ID(run.Value().Source, run.Value().ID, seed))
		}
	}
	products := slices.Repeat([]float32{never}, len(ids))
	var group errgroup.Group
	for from, share := 0, len(ids)/readers+1; from < len(ids); from += share {
		group.Go(func() error {
			return r.db.Vectors(ctx, ids[from:min(from+share, len(ids))], videoModel, func(i int, vectors []byte) {
				products[from+i] = nn.Dot(pictureOf(vectors), r.parts[(from+i)%len(r.parts)].direction)
			})
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, l := range unread {
		run, seeds := r.seeds(l)
		l.stage, l.score = read, -waitCost*float32(seeds[len(seeds)-1]-seeds[0]-(len(seeds)-1))
		for k, seed := range seeds {
			score := products[i*len(seeds)+k] + r.parts[k].told(r.at(run, seed).summary)[seed%store.PageEvents]
			if l.score += score / float32(len(seeds)); !(score >= r.partFloor) {
				l.score = never
			}
		}
		r.push(l)
	}
	if r.reads > 0 && r.reads <= len(ids) {
		r.settle(read)
	}
	r.reads -= len(ids)
	return nil
}

// covers reports whether a page lies wholly in one hit.
func (r *ranking) covers(p *page) bool {
	first := p.number * store.PageEvents
	return slices.ContainsFunc(r.taken[p.run], func(t [2]int) bool { return t[0] <= first && first+store.PageEvents <= t[1] })
}

func (r *ranking) isTaken(run unique.Handle[store.Run], first, end int) bool {
	return slices.ContainsFunc(r.taken[run], func(t [2]int) bool { return t[0] < end && first < t[1] })
}
