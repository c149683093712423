package api

import (
	"context"
	"io"
	"net/http"

	"situ/internal/search"
)

// NoSearch stands in until the engine exists.
type NoSearch struct{}

// Search refuses.
func (NoSearch) Search(context.Context, search.Query) ([]search.Hit, error) {
	return nil, refusal(http.StatusNotImplemented, "search is not built yet")
}

func renderClip(context.Context, string, float64, float64, io.Writer) error {
	return refusal(http.StatusNotImplemented, "clips are not built yet")
}
