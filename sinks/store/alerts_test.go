package store_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"situ/config"
	"situ/events"
	"situ/sinks"
	"situ/sinks/internal/fixture"
	"situ/sinks/store"
)

func alerting(index int, publish bool, webhooks ...string) store.Change {
	c := change("hall", index)
	c.Publish, c.Alerts = publish, []store.Alert{{Alert: fixture.Alert("hall", index), Webhooks: webhooks}}
	return c
}

func delivered(t *testing.T, s *store.Store, webhook string) (ids []string) {
	for found := true; found; {
		var err error
		found, err = s.Deliver(t.Context(), webhook, func(a events.Alert) sinks.Attempt { ids = append(ids, a.ID); return sinks.Attempt{} })
		require.NoError(t, err)
	}
	return ids
}

func TestEachDestinationGetsAnAlertOnce(t *testing.T) {
	s := open(t, t.TempDir())
	want := fixture.Alert("hall", 0)
	require.NoError(t, s.Commit(t.Context(), alerting(0, false, "a")))
	assert.Equal(t, []string{want.ID}, delivered(t, s, "a"))
	for range 2 {
		require.NoError(t, s.Commit(t.Context(), alerting(0, true, "a", "b")))
	}
	assert.Empty(t, delivered(t, s, "a"))
	assert.Equal(t, []string{want.ID}, delivered(t, s, "b"))

	waiting, err := s.Waiting(t.Context())
	require.NoError(t, err)
	messages := drain(t, s)
	assert.Len(t, messages, waiting)
	messages = slices.DeleteFunc(messages, func(m sinks.Message) bool { return m.Topic != sinks.AlertsTopic })
	require.Len(t, messages, 1)
	encoded, err := sinks.EncodeAlert(want)
	require.NoError(t, err)
	assert.Equal(t, "hall "+string(encoded), messages[0].Key+" "+string(messages[0].Value))
}

func TestRetentionSparesOnlyTheAlertsThatWait(t *testing.T) {
	s := open(t, t.TempDir())
	for i, webhook := range []string{"alive", "dead", "alive"} {
		require.NoError(t, s.Commit(t.Context(), alerting(i, false, webhook)))
	}
	delivered(t, s, "alive")
	_, err := s.Deliver(t.Context(), "dead", func(events.Alert) sinks.Attempt { return sinks.Attempt{Failure: errors.New("away")} })
	require.NoError(t, err)
	left := func() int {
		require.NoError(t, s.PruneAlerts(t.Context()))
		all, err := s.Alerts(t.Context(), store.AlertFilter{})
		require.NoError(t, err)
		return len(all)
	}
	assert.Equal(t, 3, left(), "their events are there")

	time.Sleep(5 * time.Millisecond)
	deleted, err := s.Prune(t.Context(), config.Retention{MaxAge: time.Millisecond})
	require.NoError(t, err)
	assert.EqualValues(t, 3, deleted)
	assert.Equal(t, 1, left())
	backlogs, err := s.Backlogs(t.Context())
	require.NoError(t, err)
	assert.Equal(t, map[string]sinks.Backlog{"dead": {Alerts: 1, Failure: "away"}}, backlogs)
	assert.Len(t, delivered(t, s, "dead"), 1)
	assert.Zero(t, left())
}

func TestAnAlertIsGivenUpOnlyOnceItIsOldAndItsEventHasGone(t *testing.T) {
	s := open(t, t.TempDir())
	began := time.Now().Add(-time.Second)
	require.NoError(t, s.Commit(t.Context(), alerting(0, false, "dead")))
	giveUp := func(before time.Time) int64 {
		count, err := s.GiveUp(t.Context(), before)
		require.NoError(t, err)
		require.NoError(t, s.PruneAlerts(t.Context()))
		return count
	}
	time.Sleep(5 * time.Millisecond)
	assert.Zero(t, giveUp(time.Now()), "its event is there")
	_, err := s.Prune(t.Context(), config.Retention{MaxAge: time.Millisecond})
	require.NoError(t, err)
	assert.Zero(t, giveUp(began), "it is not old enough")
	assert.EqualValues(t, 1, giveUp(time.Now()))

	assert.Empty(t, delivered(t, s, "dead"))
	left, err := s.Alerts(t.Context(), store.AlertFilter{})
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestPagesOfAlertsAreTheFilteredList(t *testing.T) {
	s, base := open(t, t.TempDir()), fixture.Alert("", 0).Time
	var c store.Change
	for i := range 60 {
		a := fixture.Alert(fmt.Sprint("s", i%3), i)
		a.Rule, a.Time.Time = fmt.Sprint("r", i%2), base.Add(time.Duration(i*7%10)*time.Second)
		c.Alerts = append(c.Alerts, store.Alert{Alert: a})
	}
	require.NoError(t, s.Commit(t.Context(), c))
	slices.SortFunc(c.Alerts, func(a, b store.Alert) int { return cmp.Or(b.Time.Compare(a.Time.Time), cmp.Compare(b.ID, a.ID)) })
	bound := rapid.SampledFrom([]time.Time{{}, base.Time, base.Add(3 * time.Second), base.Add(7 * time.Second)})
	rapid.Check(t, func(r *rapid.T) {
		f := store.AlertFilter{
			Source: rapid.SampledFrom([]string{"", "s1", "s"}).Draw(r, "source"), Rule: rapid.SampledFrom([]string{"", "r1"}).Draw(r, "rule"),
			Since: bound.Draw(r, "since"), Until: bound.Draw(r, "until"), Limit: rapid.IntRange(1, 20).Draw(r, "limit"),
		}
		first := rapid.IntRange(0, 9).Draw(r, "first")
		if first > 0 {
			f.Before = c.Alerts[first-1].ID
		}
		var want, got []events.Alert
		for _, a := range c.Alerts[first:] {
			if cmp.Or(f.Source, a.Source) == a.Source && cmp.Or(f.Rule, a.Rule) == a.Rule && !a.Time.Before(f.Since) && (f.Until.IsZero() || a.Time.Before(f.Until)) {
				want = append(want, a.Alert)
			}
		}
		for {
			page, err := s.Alerts(t.Context(), f)
			require.NoError(r, err)
			if got = append(got, page...); len(page) < f.Limit {
				break
			}
			f.Before = page[len(page)-1].ID
		}
		require.Equal(r, want, got)
	})
}

// BenchmarkAlertPage reads a page from the middle of 200,000 alerts.
func BenchmarkAlertPage(b *testing.B) {
	s := open(b, b.TempDir())
	var c store.Change
	for i := range 200_000 {
		c.Alerts = append(c.Alerts, store.Alert{Alert: fixture.Alert(fmt.Sprint("s", i%100), i)})
	}
	require.NoError(b, s.Commit(b.Context(), c))
	middle := c.Alerts[100_000]
	for name, f := range map[string]store.AlertFilter{"all": {}, "source": {Source: "s0"}, "rule": {Rule: middle.Rule}, "both": {Source: "s0", Rule: middle.Rule}} {
		f.Before = middle.ID
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				page, err := s.Alerts(b.Context(), f)
				require.NoError(b, err)
				require.Len(b, page, 100)
			}
		})
	}
}
