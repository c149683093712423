package search

import (
	"context"
	"runtime"
	"slices"
	"unique"

	"golang.org/x/sync/errgroup"

	"situ/sinks/store"
)

const (
	// pagesAtOnce bounds a read, and a transaction.
	pagesAtOnce = 256
	// heldBytes is enough for some twelve million events.
	heldBytes = 1 << 30
	// From this size on, the index is most of the heap.
	large = 512 << 20
)

// OnLargeIndex is called whenever an index is most of the heap. Set it before the first query.
var OnLargeIndex = func() {}

type pageKey struct {
	run    unique.Handle[store.Run]
	number int
}

type page struct {
	pageKey
	stamp int64
	// Its events' times lie from one Unix second to another.
	from, to int64
	// summary is nil while the page is left in the store.
	summary
}

// index lists a store's pages, and holds the summaries of the latest in memory.
type index struct {
	pages  []page
	places map[pageKey]int
	// before has the place of the page before each in its run, or else its own.
	before []int
	// terms and sources hold all that any page has had.
	terms   map[term]bool
	sources map[string]bool
	// bytes is what the summaries take, up to room. shed is the place of the next to give way.
	bytes, room, shed int
	// stamp is the latest that has been read.
	stamp int64
}

func newIndex() *index {
	return &index{room: heldBytes, places: map[pageKey]int{}, terms: map[term]bool{}, sources: map[string]bool{}}
}

// refresh takes in the pages that have changed.
func (x *index) refresh(ctx context.Context, db *store.Store) error {
	for {
		changed, err := db.Pages(ctx, x.stamp, pagesAtOnce, false)
		if err == nil {
			err = complete(ctx, db, changed)
		}
		if err != nil {
			return err
		}
		for _, p := range changed {
			from, to := summary(p.Summary).times()
			x.put(page{pageKey{unique.Make(p.Run), p.Number}, p.Stamp, from, to, p.Summary})
		}
		for ; x.bytes > x.room; x.shed = (x.shed + 1) % len(x.pages) {
			x.bytes, x.pages[x.shed].summary = x.bytes-len(x.pages[x.shed].summary), nil
		}
		if x.bytes > large {
			OnLargeIndex()
		}
		if len(changed) < pagesAtOnce {
			return nil
		}
	}
}

func (x *index) put(p page) {
	if place, ok := x.places[p.pageKey]; ok {
		x.pages[place], x.bytes = p, x.bytes-len(x.pages[place].summary)
	} else {
		x.pages = append(x.pages, p)
		x.link(len(x.pages) - 1)
	}
	for t := range p.terms() {
		x.terms[t] = true
	}
	x.sources[p.run.Value().Source], x.stamp, x.bytes = true, p.stamp, x.bytes+len(p.summary)
}

// link enters the last page so far.
func (x *index) link(place int) {
	key := x.pages[place].pageKey
	before, ok := x.places[pageKey{key.run, key.number - 1}]
	if !ok {
		before = place
	}
	if next, ok := x.places[pageKey{key.run, key.number + 1}]; ok {
		x.before[next] = place
	}
	x.places[key], x.before = place, append(x.before, before)
}

// sweep drops the pages whose events have all been deleted. Until then, a query finds that out as it reads them.
func (x *index) sweep(ctx context.Context, db *store.Store) error {
	if all, _, err := db.CountPages(ctx); err != nil || all >= len(x.pages) {
		return err
	}
	stamps, err := db.Stamps(ctx)
	if err != nil {
		return err
	}
	slices.Sort(stamps)
	// A page that has merely changed goes too, and comes back with the next refresh.
	x.pages = slices.DeleteFunc(x.pages, func(p page) bool {
		_, kept := slices.BinarySearch(stamps, p.stamp)
		return !kept
	})
	clear(x.places)
	x.bytes, x.before, x.shed = 0, nil, 0
	for place, p := range x.pages {
		x.link(place)
		x.bytes += len(p.summary)
	}
	return nil
}

// complete gives a summary to each page that has no sound one.
func complete(ctx context.Context, db *store.Store, pages []store.Page) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(readers, runtime.GOMAXPROCS(0)))
	for i, p := range pages {
		if !summary(p.Summary).sound() {
			group.Go(func() (err error) {
				if err = ctx.Err(); err == nil {
					pages[i].Summary, err = summarise(ctx, db, p)
				}
				return err
			})
		}
	}
	return group.Wait()
}

// Summarise indexes what has been stored since it was last called, which spares a search that work.
// If that will take a while, it calls begin, unless that is nil, for a function that takes the share that is done.
func Summarise(ctx context.Context, db *store.Store, begin func() (progress func(float64))) error {
	_, bare, err := db.CountPages(ctx)
	progress := func(float64) {}
	if begin != nil && bare > pagesAtOnce {
		progress = begin()
	}
	defer progress(1)
	for done, stamp := 0, int64(0); err == nil && done < bare; {
		var pages []store.Page
		if pages, err = db.Pages(ctx, stamp, pagesAtOnce, true); err != nil || len(pages) == 0 {
			break
		}
		if err = complete(ctx, db, pages); err == nil {
			err = db.SaveSummaries(ctx, pages)
		}
		done, stamp = done+len(pages), pages[len(pages)-1].Stamp
		progress(min(1, float64(done)/float64(bare)))
	}
	return err
}
