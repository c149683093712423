package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"situ/events"
	"situ/events/relations"
	"situ/features/minilm/minilmtest"
)

// BenchmarkRelations times the built-in head for each event of a stream, on one core: with verbs that it has met, and with a new one each time.
func BenchmarkRelations(b *testing.B) {
	model, err := relations.Load(minilmtest.Load(b))
	require.NoError(b, err)
	for name, verbs := range map[string]int{"known verbs": 30, "new verbs": 1 << 30} {
		b.Run(name, func(b *testing.B) {
			linker, i := relations.NewLinker(model), 0
			add := func() {
				i++
				roles := []events.Role{{Role: "Arg0", Text: "person in a dark top", Entity: "e1"}, {Role: "ADir", Text: "left"}, {Role: "AScn", Text: "hall"}}
				_, err := linker.Add(events.Record{SSRs: []events.SSR{{Verb: fmt.Sprint("walk ", i%verbs), Roles: roles}}})
				require.NoError(b, err)
			}
			for range 30 {
				add()
			}
			for b.Loop() {
				add()
			}
		})
	}
}
