package grounding

import "situ/internal/train/loop"

// The faults that a span may have.
const (
	backward = iota
	outside
	early
	late
)

var faultTexts = [...]string{
	backward: "left out, since the span does not end after it starts",
	outside:  "left out, since the span lies outside its video",
	early:    "cut, since the span starts before its video",
	late:     "cut, since the span ends after its video",
}

// spanFaults holds the place of each query that has each fault.
type spanFaults [len(faultTexts)][]string

// mend returns a video's queries, with their spans cut to it, and without those of which nothing is left.
func (f *spanFaults) mend(v Video) (kept []Query) {
	const rounding = 1e-3
	for _, q := range v.Queries {
		found := [len(f)]bool{backward: q.End <= q.Start}
		if found[outside] = !found[backward] && (q.Start >= v.Duration || q.End <= 0); !found[backward] && !found[outside] {
			found[early], found[late] = q.Start < 0, q.End > v.Duration+rounding
			q.Start, q.End = max(q.Start, 0), min(q.End, v.Duration)
			kept = append(kept, q)
		}
		for fault := range f {
			if found[fault] {
				f[fault] = append(f[fault], q.Where)
			}
		}
	}
	return kept
}

func (f *spanFaults) tell(a Annotations, o loop.Observer) {
	for fault, places := range f {
		if places != nil {
			o.Say("%s: %d of %d queries %s, as at %s", a.Path, len(places), len(a.Queries), faultTexts[fault], places[0])
		}
	}
}
