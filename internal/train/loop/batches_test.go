package loop

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCoarsenPadsLeast(t *testing.T) {
	sizes := []int{8, 512, 16, 96, 96, 96, 104, 16, 200}
	assert.Equal(t, []int{104, 512, 104, 104, 104, 104, 104, 104, 512}, Coarsen(sizes, 2))
	assert.Equal(t, []int{16, 512, 16, 104, 104, 104, 104, 16, 200}, Coarsen(sizes, 4))
	assert.Equal(t, sizes, Coarsen(sizes, 9))
	assert.Empty(t, Coarsen(nil, 3))
}
