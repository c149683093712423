package vidsitu

// annotators is how many of a clip's annotations the official evaluation uses.
const annotators = 3

// First returns the index of each clip's first annotation, which is what training uses.
func First(clips []Clip) (indexes []int) {
	seen := map[string]bool{}
	for i, c := range clips {
		if !seen[c.ID] {
			seen[c.ID], indexes = true, append(indexes, i)
		}
	}
	return indexes
}

// Scored says which of each annotation's relations the official evaluation scores: among a clip's first three
// annotations, those that another agrees with. A relation that only one annotator has labelled is scored as it is.
func Scored(clips []Clip) [][5]bool {
	views, scored := map[string][]int{}, make([][5]bool, len(clips))
	for i, c := range clips {
		if len(views[c.ID]) < annotators {
			views[c.ID] = append(views[c.ID], i)
		}
	}
	for _, all := range views {
		for _, i := range all {
			for event, label := range clips[i].Labels {
				agree, given := 0, 0
				for _, j := range all {
					if clips[j].Labels[event] != "" {
						given++
					}
					if clips[j].Labels[event] == label {
						agree++
					}
				}
				scored[i][event] = label != "" && agree >= min(2, given)
			}
		}
	}
	return scored
}
