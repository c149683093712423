package loop

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"

	"situ/internal/nn"
)

type batch struct {
	size    int
	members []int
}

func (b batch) items(e Examples) []nn.Item {
	items := make([]nn.Item, len(b.members))
	for i, member := range b.members {
		items[i] = e.Item(member, b.size)
	}
	return items
}

// batches deals the examples at random among those of like size, so that little is padding.
func batches(e Examples, full int, random *rand.Rand) (all []batch) {
	order := random.Perm(e.Len())
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(e.Size(b), e.Size(a)) })
	for members := range slices.Chunk(order, full) {
		all = append(all, batch{e.Size(members[0]), members})
	}
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

// Coarsen raises each of some examples' sizes to one of a few, which it chooses so that they add up to the least.
// A learner's memory grows with the number of sizes.
func Coarsen(sizes []int, few int) []int {
	counts := map[int]int{}
	for _, size := range sizes {
		counts[size]++
	}
	distinct := slices.Sorted(maps.Keys(counts))
	type choice struct {
		sum  int
		kept []int
	}
	// best[i] serves the i least of the distinct sizes. Each round lets it keep one more.
	best := make([]choice, len(distinct)+1)
	for round := range few {
		for i := len(distinct); i > 0; i-- {
			for from, count := i-1, 0; from >= 0; from-- {
				count += counts[distinct[from]]
				if sum := best[from].sum + count*distinct[i-1]; round == 0 && from == 0 || round > 0 && sum < best[i].sum {
					best[i] = choice{sum, append(slices.Clone(best[from].kept), distinct[i-1])}
				}
			}
		}
	}
	kept, raised := best[len(distinct)].kept, make([]int, len(sizes))
	for i, size := range sizes {
		at, _ := slices.BinarySearch(kept, size)
		raised[i] = kept[at]
	}
	return raised
}
