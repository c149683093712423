package features

import (
	"math"
	"slices"

	"situ/features/detr"
	"situ/features/motion"
	"situ/features/picture"
)

const (
	// Two boxes are of one object if their heights are within sameHeight, and they overlap so much: over
	// several frames, over one, and over one for what may travel, as a vehicle or someone upright.
	sameHeight, longOverlap, briefOverlap, travelOverlap = 0.15, 0.8, 0.7, 0.25
	// A frame between two sightings may differ from both in these shares: of the picture, beside
	// the objects that move, as their shadows do; and of such an object's path, over several frames.
	stray, detour = 0.01, 0.2
)

// stirs reports whether enough of an object has changed for it to have moved.
func stirs(d detr.Detection, change motion.Change) bool { return change.In(d.Box) > 0.04 }

// glide moves each object evenly from one sighting to the other, if that explains the frames between.
// Whatever comes, goes, or changes its shape, as someone does who falls, rules it out.
func (s survey) glide(from *Sighting, keys []int, to *Sighting) bool {
	brief := len(keys) == 1 && to.Time-s.window.Frames[keys[0]].Time < 0.7
	paths, ok := pathsBetween(from, to, brief)
	if !ok || slices.ContainsFunc(keys, func(i int) bool { return !s.follows(from, s.window.Frames[i].still(), to, paths, brief) }) {
		return false
	}
	for n, i := range keys {
		f := &s.window.Frames[i]
		f.Objects, f.Light = slices.Clone(to.Objects), to.Light
		for o, d := range f.Objects {
			if before, ok := partner(d, from.Objects, brief); ok {
				f.Objects[o].Box = before.Towards(d.Box, float64(n+1)/float64(len(keys)+1))
			}
		}
	}
	return true
}

// pathsBetween returns the boxes that the moving objects sweep, unless one of them is doubtful, or not in both sightings.
func pathsBetween(from, to *Sighting, brief bool) (paths []picture.Box, ok bool) {
	change, ok := from.compare(to.Still)
	if !ok {
		return nil, false
	}
	for _, ends := range [][2]*Sighting{{from, to}, {to, from}} {
		for _, d := range ends[0].Objects {
			if !stirs(d, change) {
				continue
			}
			if doubtful(d, ends[0].Objects) {
				return nil, false
			}
			if d.Score < 0.6 {
				continue
			}
			// Furniture changes a little as someone passes, and doubtful things come and go by themselves.
			switch other, found := partner(d, ends[1].Objects, brief); {
			case !found && (d.Class == "person" || d.Score > 0.85):
				return nil, false
			case found && (d.Class == "person" || change.In(d.Box) > 0.25):
				paths = append(paths, d.Box.Union(other).Part(-0.1, -0.05, 1.1, 1.05))
			}
		}
	}
	return paths, true
}

// doubtful reports whether the detector is unsure of someone, and so may find them in one frame and not the next.
func doubtful(d detr.Detection, all []detr.Detection) bool {
	return d.Class == "person" && d.Score > 0.4 && !slices.ContainsFunc(all, func(sure detr.Detection) bool {
		return sure.Class == d.Class && sure.Score > 0.9 && sure.Box.IoU(d.Box) > 0.2
	})
}

// partner returns an object's box in another sighting.
func partner(d detr.Detection, among []detr.Detection, brief bool) (best picture.Box, ok bool) {
	for _, other := range among {
		if other.Class == d.Class && other.Score > 0.5 && other.Box.IoU(d.Box) > best.IoU(d.Box) {
			best = other.Box
		}
	}
	least := longOverlap
	if brief {
		if least = briefOverlap; d.Class != "person" || d.Box.Height() > 1.5*d.Box.Width() {
			least = travelOverlap
		}
	}
	return best, best.IoU(d.Box) >= least && math.Abs(math.Log(best.Height()/d.Box.Height())) < sameHeight
}

// follows reports whether a frame shows nothing but objects on their paths.
func (s survey) follows(from *Sighting, f Still, to *Sighting, paths []picture.Box, brief bool) bool {
	early, likeFrom := from.compare(f)
	late, likeTo := to.compare(f)
	if !likeFrom || !likeTo {
		return false
	}
	news := s.flicker.Hide(early.Both(late))
	if len(paths) == 0 {
		return news.Faint()
	}
	return news.Without(paths...).In(f.Bounds) <= stray &&
		(brief || !slices.ContainsFunc(paths, func(path picture.Box) bool { return news.In(path) > detour }))
}
