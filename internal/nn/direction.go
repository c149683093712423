package nn

// Direction returns that of the vectors' mean, with length 1.
func Direction(vectors ...[]float32) []float32 {
	sum := make([]float32, len(vectors[0]))
	for _, v := range vectors {
		AddScaled(sum, 1, v)
	}
	return Unit(sum)
}
