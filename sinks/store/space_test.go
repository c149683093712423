package store_test

import (
	"os"
	"path/filepath"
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

func TestRetentionSparesWhatIsUnsent(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s, err := store.Open(t.TempDir())
		require.NoError(r, err)
		defer s.Close()
		count, sent := rapid.IntRange(1, 6).Draw(r, "events"), 0
		for i := range count {
			require.NoError(r, s.Commit(t.Context(), change("hall", i)))
		}
		require.NoError(r, s.Commit(t.Context(), store.Change{Live: new(fixture.Live("waits", 0))}))
		_, err = s.Drain(t.Context(), 1<<20, func(messages []sinks.Message) (receipt sinks.Receipt) {
			sent = rapid.IntRange(0, len(messages)).Draw(r, "sent")
			for _, m := range messages[:sent] {
				receipt.Sent = append(receipt.Sent, m.Seq)
			}
			return receipt
		})
		require.NoError(r, err)
		time.Sleep(2 * time.Millisecond)
		deleted, err := s.Prune(t.Context(), rapid.SampledFrom([]config.Retention{{MaxAge: time.Nanosecond}, {MaxSize: 1}}).Draw(r, "limits"))
		require.NoError(r, err)
		assert.EqualValues(r, sent/3, deleted)
		left := collect(r, s.Records(t.Context()))
		require.Len(r, left, count-sent/3+1)
		assert.Equal(r, sent/3%count, left[0].Index)
		waiting, err := s.Waiting(t.Context())
		require.NoError(r, err)
		assert.Equal(r, 3*count-sent, waiting)
	})
}

func TestRetentionTakesTheOldestAndShrinksTheFile(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s := open(t, dir)
	const count, limit = 400, 3_000_000
	for i := range count {
		c := change("hall", i)
		c.Publish, c.Features = false, []events.Features{fixture.Features(*c.Live, "xclip", 20_000)}
		require.NoError(t, s.Commit(ctx, c))
	}
	deleted, err := s.Prune(ctx, config.Retention{MaxAge: time.Hour})
	require.NoError(t, err)
	assert.Zero(t, deleted, "their times are long past, but they have just been stored")

	_, err = s.Prune(ctx, config.Retention{MaxSize: limit})
	require.NoError(t, err)
	space, err := s.Space(ctx)
	require.NoError(t, err)
	assert.InDelta(t, 0.98*limit, space.Used, 0.02*limit)
	left := collect(t, s.Records(ctx))
	assert.Equal(t, count-len(left), left[0].Index)
	info, err := os.Stat(filepath.Join(dir, "situ.db"))
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(1.1*limit))
}

func TestRetentionSparesWhatAFileResumesFrom(t *testing.T) {
	s := open(t, t.TempDir())
	for i := range 20 {
		c := change("a.mp4", i)
		c.Publish, c.Position = false, &store.Position{Run: store.Run{Source: "a.mp4", ID: c.Live.Run}, Kind: store.File, Next: i + 1}
		require.NoError(t, s.Commit(t.Context(), c))
	}
	deleted, err := s.Prune(t.Context(), config.Retention{MaxSize: 1})
	require.NoError(t, err)
	assert.EqualValues(t, 20-store.ResumeEvents, deleted)
}

func TestARunHasOneClaimant(t *testing.T) {
	dir, hall := t.TempDir(), store.Run{Source: "hall", ID: "1"}
	a, b := open(t, dir), open(t, dir)
	claim, err := a.Claim(hall)
	require.NoError(t, err)
	other, err := b.Claim(store.Run{Source: "hall", ID: "2"})
	require.NoError(t, err)
	require.NoError(t, other.Close())
	for _, s := range []*store.Store{a, b} {
		_, err = s.Claim(hall)
		require.ErrorIs(t, err, store.ErrClaimed)
	}
	require.NoError(t, claim.Close())
	claim, err = b.Claim(hall)
	require.NoError(t, err)
	require.NoError(t, claim.Close())
}

func TestAStoreOfTheFirstFormatOpensWhole(t *testing.T) {
	dir := t.TempDir()
	script, err := os.ReadFile("formats/1.sql")
	require.NoError(t, err)
	record, err := sinks.EncodeRecord(fixture.Final("hall", 0))
	require.NoError(t, err)
	db := database(t, dir)
	_, err = db.Exec(string(script)+`PRAGMA application_id = 0x73697475; PRAGMA user_version = 1;
		INSERT INTO outbox VALUES (1, 'situ.events', 'hall', x'00'); INSERT INTO events VALUES ('a', 'hall', 'r', 0, 0, NULL, 1, ?)`, string(record))
	require.NoError(t, err)
	require.NoError(t, db.Close())

	s := open(t, dir)
	_, err = s.Prune(t.Context(), config.Retention{MaxSize: 1})
	require.NoError(t, err)
	assert.Equal(t, []events.Record{fixture.Final("hall", 0)}, collect(t, s.Records(t.Context())))
	depths, err := s.Depths(t.Context())
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"hall": 1}, depths)
}

func TestSelectingMessages(t *testing.T) {
	s := open(t, t.TempDir())
	var published []sinks.Message
	for _, source := range []string{"hall", "hall/a.mp4", "hall2", "undated"} {
		for i := range 300 {
			c := change(source, i)
			if source == "undated" {
				c.Final[0].Time, c.Final[0].TimeSource = events.Time{}, ""
			}
			require.NoError(t, s.Commit(t.Context(), c))
		}
	}
	published = drain(t, s)
	at := func(i int) time.Time { return fixture.Live("", i).Time.Time }
	for want, selection := range map[int]store.Selection{
		1200: {}, 600: {Sources: []string{"hall"}}, 300: {Sources: []string{"undated", "hal", "' OR 1"}},
		30: {From: at(290)}, 3: {To: at(1)}, 260: {Sources: []string{"hall2"}, From: at(10), To: at(270)},
	} {
		assert.Len(t, collect(t, s.Messages(t.Context(), selection, []string{sinks.EventsTopic})), want)
	}
	again := collect(t, s.Messages(t.Context(), store.Selection{Sources: []string{"hall"}, To: at(1)}, []string{sinks.EventsTopic, sinks.LiveTopic, sinks.FeaturesTopic}))
	for i := range published {
		published[i].Seq = 0
	}
	assert.ElementsMatch(t, published[:3], again[:3])
}
