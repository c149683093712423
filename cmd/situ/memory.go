package main

// #include <malloc.h>
import "C"

import (
	"os"
	"runtime/debug"

	"situ/internal/search"
)

// spareMemory keeps resident memory near what is in use.
func spareMemory() {
	// Left alone, glibc raises this limit until frames come from its heaps, which they leave full of holes.
	C.mallopt(C.M_MMAP_THRESHOLD, 256<<10)
	// The heap is mostly pixels, which cost the collector nothing to scan.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(40)
		// Even that headroom would be a waste beside an index, which is never garbage.
		search.OnLargeIndex = func() { debug.SetGCPercent(8) }
	}
}
