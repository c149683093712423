package search

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"math"
	"math/bits"
	"slices"
	"sort"
	"time"

	"situ/events"
	"situ/features/hub"
	"situ/internal/nn"
	"situ/sinks/store"
)

// summary stands for a page's events, in the same little-endian bytes on disk and in memory. After its head
// comes an entry for each event that has vectors, and then, in order, each term with the set of the events that have it.
type summary []byte

// summaryFormat changes with the layout, the terms or the video model. Summaries of another are made again.
const summaryFormat = 1

// Offsets in the head, and in an entry.
const (
	atPresent    = 1               // the set of events that have vectors
	atFirstTime  = atPresent + 8   // Unix seconds of the earliest
	atCentreUnit = atFirstTime + 8 // float32
	atScaleUnit  = atCentreUnit + 4
	atCentre     = atScaleUnit + 4 // signed bytes
	headBytes    = atCentre + dim

	atScale    = codeBytes   // a byte
	atTime     = atScale + 1 // seconds after the earliest, in 16 bits
	entryBytes = atTime + 2

	postingBytes = 16
	// These stand for no time, and for one too late to say.
	untimed, late = math.MaxUint16, math.MaxUint16 - 1
)

// set has a bit for each event of a page.
type set uint64

func (s set) has(i int) bool { return s>>i&1 == 1 }

// all yields each member's rank and place.
func (s set) all() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for rank := 0; s != 0 && yield(rank, bits.TrailingZeros64(uint64(s))); rank++ {
			s &= s - 1
		}
	}
}

var le = binary.LittleEndian

// videoModel names the vectors that the main job stores.
var videoModel = hub.XCLIP.String()

// pictureOf returns the one vector that stands for an event.
func pictureOf(vectors []byte) []float32 {
	return nn.Direction(slices.Collect(slices.Chunk(nn.FromHalves(vectors), dim))...)
}

func summarise(ctx context.Context, db *store.Store, p store.Page) (summary, error) {
	var (
		present  set
		pictures [][dim]float32
		times    []time.Time
		centre   [dim]float32
		postings = map[term]set{}
	)
	first := p.Number * store.PageEvents
	for e, err := range db.Embeddings(ctx, p.Run, first, first+store.PageEvents, videoModel, true) {
		if err != nil {
			return nil, err
		}
		var ssrs []events.SSR
		var entities []events.Entity
		if err := json.Unmarshal(e.Told, &[]any{&ssrs, &entities}); err != nil {
			return nil, fmt.Errorf("event %s: %w", events.ID(p.Source, p.ID, e.Index), err)
		}
		picture := rotate(pictureOf(e.Vectors))
		if math.IsNaN(float64(picture[0])) {
			continue
		}
		bit := set(1) << (e.Index - first)
		for _, t := range termsOf(ssrs, entities) {
			postings[t] |= bit
		}
		present, pictures, times = present|bit, append(pictures, picture), append(times, e.Time)
		blas.Saxpy(dim, 1, picture[:], 1, centre[:], 1)
	}
	s := make(summary, headBytes+len(pictures)*entryBytes, headBytes+len(pictures)*entryBytes+len(postings)*postingBytes)
	s[0] = summaryFormat
	le.PutUint64(s[atPresent:], uint64(present))
	blas.Sscal(dim, 1/float32(max(len(pictures), 1)), centre[:], 1)
	s.putPictures(&centre, pictures)
	s.putTimes(times)
	for _, t := range slices.Sorted(maps.Keys(postings)) {
		s = le.AppendUint64(le.AppendUint64(s, uint64(t)), uint64(postings[t]))
	}
	return s, nil
}

func (s summary) putPictures(centre *[dim]float32, pictures [][dim]float32) {
	unit := max(float32(math.Abs(float64(centre[blas.Isamax(dim, centre[:], 1)]))), 1e-12) / math.MaxInt8
	for i, value := range centre {
		rounded := int8(math.Round(float64(value / unit)))
		s[atCentre+i], centre[i] = byte(rounded), float32(rounded)*unit
	}
	scales, largest := make([]float32, len(pictures)), float32(1e-12)
	for rank := range pictures {
		blas.Saxpy(dim, -1, centre[:], 1, pictures[rank][:], 1)
		*(*[codeBytes]byte)(s.entry(rank)[:]), scales[rank] = encode(&pictures[rank])
		largest = max(largest, scales[rank])
	}
	for rank, scale := range scales {
		s.entry(rank)[atScale] = byte(max(1, math.Round(float64(scale/largest*math.MaxUint8))))
	}
	le.PutUint32(s[atCentreUnit:], math.Float32bits(unit))
	le.PutUint32(s[atScaleUnit:], math.Float32bits(largest/math.MaxUint8))
}

func (s summary) putTimes(times []time.Time) {
	earliest := int64(math.MaxInt64)
	for _, t := range times {
		if !t.IsZero() {
			earliest = min(earliest, t.Unix())
		}
	}
	le.PutUint64(s[atFirstTime:], uint64(earliest))
	for rank, t := range times {
		offset := int64(untimed)
		if !t.IsZero() {
			offset = min(t.Unix()-earliest, late)
		}
		le.PutUint16(s.entry(rank)[atTime:], uint16(offset))
	}
}

// sound reports whether a stored summary can be read.
func (s summary) sound() bool {
	return len(s) >= headBytes && s[0] == summaryFormat && len(s) >= s.atPostings() && (len(s)-s.atPostings())%postingBytes == 0
}

// fetch asks for each of its cache lines at once. A scan otherwise waits for memory, line by line.
//
//go:noinline
func (s summary) fetch() (sum byte) {
	for i := 0; i < len(s); i += 64 {
		sum += s[i]
	}
	return sum
}

func (s summary) present() set { return set(le.Uint64(s[atPresent:])) }

func (s summary) atPostings() int {
	return headBytes + bits.OnesCount64(uint64(s.present()))*entryBytes
}

func (s summary) entry(rank int) *[entryBytes]byte {
	return (*[entryBytes]byte)(s[headBytes+rank*entryBytes:])
}

func (s summary) terms() iter.Seq[term] {
	return func(yield func(term) bool) {
		for rest := s[s.atPostings():]; len(rest) > 0 && yield(term(le.Uint64(rest))); {
			rest = rest[postingBytes:]
		}
	}
}

// having returns the events that have any of some terms.
func (s summary) having(terms []term) (found set) {
	postings := s[s.atPostings():]
	for _, t := range terms {
		at := postingBytes * sort.Search(len(postings)/postingBytes, func(i int) bool { return term(le.Uint64(postings[i*postingBytes:])) >= t })
		if at < len(postings) && term(le.Uint64(postings[at:])) == t {
			found |= set(le.Uint64(postings[at+8:]))
		}
	}
	return found
}

// times returns the Unix seconds between which its events start. With no times, from is after to.
func (s summary) times() (from, to int64) {
	from, to = int64(le.Uint64(s[atFirstTime:])), math.MinInt64
	for rank := range s.present().all() {
		switch offset := int64(le.Uint16(s.entry(rank)[atTime:])); offset {
		case late:
			return from, math.MaxInt64
		case untimed:
		default:
			to = max(to, from+offset)
		}
	}
	return from, to
}

// during returns the events that may start from one Unix second to another, both included.
func (s summary) during(from, to int64) (found set) {
	earliest := int64(le.Uint64(s[atFirstTime:]))
	for rank, i := range s.present().all() {
		offset := int64(le.Uint16(s.entry(rank)[atTime:]))
		if offset != untimed && earliest+offset <= to && (earliest+offset >= from || offset == late) {
			found |= 1 << i
		}
	}
	return found
}

func (s summary) timesCentre(p *probe) float32 {
	return p.timesCentre((*[dim]byte)(s[atCentre:])) * math.Float32frombits(le.Uint32(s[atCentreUnit:]))
}

func (s summary) scaleUnit() float32 { return math.Float32frombits(le.Uint32(s[atScaleUnit:])) }

// estimate adds to each event's score its picture's product with a probe, and so many standard errors.
func (s summary) estimate(scores *[store.PageEvents]float32, p *probe, errors float32) {
	centre, unit, margin := s.timesCentre(p), s.scaleUnit(), errors*codeError*p.length
	for rank, i := range s.present().all() {
		entry := s.entry(rank)
		scores[i] += centre + unit*float32(entry[atScale])*(p.timesCode((*[codeBytes]byte)(entry[:]))+margin)
	}
}

// bound is a rough and quick form of the highest that estimate would leave among some events.
func (s summary) bound(scores *[store.PageEvents]float32, among set, p *probe, errors float32) float32 {
	best, unit, margin := never, s.scaleUnit(), errors*roughError*p.length
	for rest, entries := s.present(), s[headBytes:]; rest != 0; rest, entries = rest&(rest-1), entries[entryBytes:] {
		if among&rest&-rest != 0 {
			entry := (*[entryBytes]byte)(entries)
			score := scores[bits.TrailingZeros64(uint64(rest))%store.PageEvents] + unit*float32(entry[atScale])*(p.roughly((*[codeBytes]byte)(entry[:]))+margin)
			if score > best {
				best = score
			}
		}
	}
	return best + s.timesCentre(p)
}
