package api

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"situ/daemon/lineup"
	"situ/internal/search"
	"situ/sinks/store"
)

// Problem is an error, as RFC 9457 has them.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail" doc:"A sentence for people."`
}

// The library takes these settings only for the whole program.
func init() {
	huma.DefaultArrayNullable = false
	huma.NewError = newProblem
}

// statuses gives those of the errors that other packages return.
var statuses = map[error]int{
	lineup.ErrInvalid: http.StatusUnprocessableEntity, lineup.ErrForbidden: http.StatusForbidden,
	lineup.ErrUnknown: http.StatusNotFound, lineup.ErrConflict: http.StatusConflict,
	search.ErrQuery: http.StatusUnprocessableEntity, store.ErrFull: http.StatusInsufficientStorage,
}

// newProblem says what is wrong, and where. Unlike the library's own, it never quotes a value, which may be a password.
func newProblem(status int, message string, causes ...error) huma.StatusError {
	var details []string
	for _, cause := range causes {
		for kind, own := range statuses {
			if errors.Is(cause, kind) {
				status = own
			}
		}
		if invalid, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			details = append(details, strings.TrimPrefix(invalid.Location+": "+invalid.Message, ": "))
		} else if cause != nil {
			details = append(details, cause.Error())
		}
	}
	if details != nil {
		message = strings.Join(details[:min(len(details), 5)], "; ")
	}
	return &Problem{http.StatusText(status), status, message}
}

func refusal(status int, detail string) *Problem {
	return &Problem{http.StatusText(status), status, detail}
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (*Problem) ContentType(string) string { return "application/problem+json" }

func (p *Problem) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", p.ContentType(""))
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // Only the client's leaving can fail it.
}
