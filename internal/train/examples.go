package train

import (
	"math/rand/v2"
	"slices"
	"strings"

	"situ/events"
	"situ/events/relations"
)

// example is a pair with its label, which indexes relations.Labels.
type example struct {
	relations.Pair
	label  int
	weight float32
}

func labelled(clips []Clip, alsoPlain bool) (all []example) {
	for i, c := range clips {
		views := []*relations.Window{&clips[i].Window}
		if alsoPlain {
			views = append(views, plain(c.Window))
		}
		for _, w := range views {
			for other, label := range c.Labels {
				if label != "" {
					all = append(all, example{relations.Pair{Window: w, Other: other}, slices.Index(relations.Labels[:], label), 1})
				}
			}
		}
	}
	return all
}

func count(examples []example) (counts relations.Row) {
	for _, e := range examples {
		counts[e.label]++
	}
	return counts
}

// balanced returns the examples to train on. Their weights have a mean of 1.
func (b Balance) balanced(all []example, seed uint64) []example {
	counts := count(all)
	present := slices.DeleteFunc(slices.Clone(counts[:]), func(n float64) bool { return n == 0 })
	switch {
	case len(all) == 0:
	case b == ByLoss:
		for i, e := range all {
			all[i].weight = float32(float64(len(all)) / float64(len(present)) / counts[e.label])
		}
	case b == Undersample:
		for _, i := range rand.New(rand.NewPCG(seed, 1)).Perm(len(all)) {
			if label := all[i].label; counts[label] > slices.Min(present) {
				counts[label], all[i].weight = counts[label]-1, 0
			}
		}
	}
	return all
}

// held is the remedy for held-out examples, which are too few to drop any.
func (b Balance) held() Balance {
	if b == Undersample {
		return ByLoss
	}
	return b
}

// weighed leaves out the examples that undersampling has given no weight.
func weighed(all []example) []example {
	return slices.DeleteFunc(all, func(e example) bool { return e.weight == 0 })
}

// target is an example's input to CrossEntropy.
func (e example) target() []float32 {
	target := make([]float32, len(relations.Labels))
	target[e.label] = e.weight
	return target
}

var (
	people  = strings.Fields("man men woman women boy boys girl girls guy guys lady person people child kid male female he she they")
	colours = strings.Fields("black white grey red orange yellow green blue purple pink brown dark light")
	joints  = strings.Fields("in with wearing on of at from to that who")
)

// plain retells a window as situ's own SSRs would: an actor and at most one object, a person known only by the colour
// of their clothes, a thing or a scene by its noun, and no other modifier. Entities keep their ids, as tracks do.
func plain(w relations.Window) *relations.Window {
	for i, s := range w.SSRs {
		actor, objects := relations.Cast(s)
		roles := slices.Concat(actor, objects[:min(1, len(objects))])
		if at := slices.IndexFunc(s.Roles, func(r events.Role) bool { return r.Role == "AScn" }); at >= 0 {
			roles = append(roles, s.Roles[at])
		}
		for j, r := range roles {
			roles[j].Text = plainText(strings.Fields(relations.Bare(r.Text)))
		}
		w.SSRs[i].Roles = roles
	}
	return &w
}

func plainText(words []string) string {
	noun := ""
	for _, word := range words {
		if slices.Contains(people, word) {
			if at := slices.IndexFunc(words, func(w string) bool { return slices.Contains(colours, w) }); at >= 0 {
				return "person in a " + words[at] + " top"
			}
			return "person"
		}
		if slices.Contains(joints, word) && noun != "" {
			break
		}
		noun = word
	}
	return noun
}
