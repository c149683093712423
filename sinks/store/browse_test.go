package store

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/config"
	"situ/events"
	"situ/sinks/internal/fixture"
)

func TestAPageOfEventsReadsOnlyItsOwnRows(t *testing.T) {
	s, err := Open(t.TempDir())
	require.NoError(t, err)
	defer s.Close()
	for _, source := range []string{"", "hall"} {
		for _, states := range [][]events.State{nil, {events.Gap}, {events.Active, events.Gap}} {
			for _, direction := range []string{"ASC", "DESC"} {
				text, args := Range{Source: source, States: states}.query(direction, 5)
				steps, err := collect(query(t.Context(), s, func(rows *sql.Rows, step *string) error {
					return rows.Scan(new(int), new(int), new(int), step)
				}, "EXPLAIN QUERY PLAN "+text, args...))
				require.NoError(t, err)
				plan := strings.Join(steps, "\n")
				assert.NotContains(t, plan, "SCAN events")
				assert.Contains(t, plan, "state=? AND (at_ms,idx)>(?,?) AND (at_ms,idx)<(?,?)")
				assert.Equal(t, 1, strings.Count(plan, "TEMP B-TREE"), "only the page itself is sorted:\n%s", plan)
			}
		}
	}
}

func TestAPictureGoesWithTheLastEventThatHasIt(t *testing.T) {
	s, err := Open(t.TempDir())
	require.NoError(t, err)
	defer s.Close()
	put := func(index int, sight Sight) {
		require.NoError(t, s.Commit(t.Context(), Change{Live: new(fixture.Live("hall", index)), Sight: sight}))
	}
	check := func(pictures string, rows int) {
		t.Helper()
		for index, want := range strings.Fields(pictures) {
			jpeg, err := s.Picture(t.Context(), fixture.Live("hall", index).ID)
			assert.Equal(t, strings.Trim(want, "-"), string(jpeg), index)
			assert.Equal(t, want == "-", err != nil)
		}
		var count int
		require.NoError(t, s.readers.QueryRow(`SELECT count(*) FROM pictures`).Scan(&count))
		assert.Equal(t, rows, count)
	}
	prune := func(indexes ...int) {
		for _, index := range indexes {
			require.NoError(t, s.Commit(t.Context(), Change{Final: []events.Record{fixture.Final("hall", index)}}))
		}
		_, err := s.Prune(t.Context(), config.Retention{MaxSize: 1})
		require.NoError(t, err)
	}
	for index, sight := range []Sight{{Picture: []byte("a"), Evidence: []byte("x")}, {Same: true}, {Same: true}, {Picture: []byte("b")}, {}} {
		put(index, sight)
	}
	check("a a a b -", 2)
	put(3, Sight{Picture: []byte("c")})
	check("a a a c -", 2)
	put(3, Sight{})
	check("a a a - -", 1)
	prune(0, 1)
	check("- - a - -", 1)
	prune(2)
	check("- - - - -", 0)
	_, err = s.Evidence(t.Context(), fixture.Live("hall", 0).ID)
	assert.ErrorIs(t, err, ErrAbsent)
}

func TestFilesWithNoClockKeepTheirEventsTogether(t *testing.T) {
	s, err := Open(t.TempDir())
	require.NoError(t, err)
	defer s.Close()
	for _, step := range []string{"a0", "b0", "a1", "b1", "a2", "a0"} {
		r := fixture.Live(step[:1], int(step[1]-'0'))
		r.Time, r.TimeSource = events.Time{}, ""
		require.NoError(t, s.Commit(t.Context(), Change{Live: &r}))
		time.Sleep(2 * time.Millisecond)
	}
	all, err := s.Oldest(t.Context(), Range{After: First, Before: Last}, 10)
	require.NoError(t, err)
	var order []string
	for e := range slices.Values(all) {
		order = append(order, fmt.Sprint(e.Source, e.Index))
	}
	assert.Equal(t, []string{"a0", "a1", "a2", "b0", "b1"}, order)
}
