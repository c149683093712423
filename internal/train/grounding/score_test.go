package grounding

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events/moments"
)

func TestRecallsAreThoseWorkedByHand(t *testing.T) {
	truth, far := Query{Moment: moments.Moment{End: 10}}, moments.Moment{Start: 20, End: 30}
	s := summarise("mine", [][]outcome{
		{judge(truth, []moments.Moment{{End: 5}, {End: 8}}), judge(truth, nil)},
		{judge(truth, []moments.Moment{{End: 2}, far, far, far, {End: 4}, {End: 10}})},
		{judge(truth, []moments.Moment{{Start: 1, End: 10}})},
	})
	var report strings.Builder
	require.NoError(t, Report(&report, s))
	_, row, _ := strings.Cut(report.String(), "\n")
	assert.Equal(t, strings.Fields("mine 4  75.0 50.0 50.0 25.0  75.0 75.0 50.0 50.0  40.0 35.0"), strings.Fields(row))
	assert.InDelta(t, 54.8, summarise("", [][]outcome{make([]outcome, 4), {{1, 1}}, {{1, 1}}, {{1, 1}}, {{1, 1}}}).Margin, 0.1, "four misses in one video count as fewer")
}

func TestTheBaselineNeverSeesWhatItIsScoredOn(t *testing.T) {
	var early, late, scattered Set
	for i := range BaselineFolds {
		video := func(start float64) Video {
			seconds := float64(10 + i)
			return Video{Name: fmt.Sprint(i), Duration: seconds, Queries: []Query{{Moment: moments.Moment{Start: start * seconds, End: (start + 0.2) * seconds}}}}
		}
		early.Videos, late.Videos, scattered.Videos = append(early.Videos, video(0)), append(late.Videos, video(0.8)), append(scattered.Videos, video(float64(i)/5))
	}
	assert.EqualValues(t, 100, Baseline(early, Set{}).Rank1["0.7"])
	assert.EqualValues(t, 0, Baseline(early, late).Rank1["0.1"])
	assert.EqualValues(t, 0, Baseline(scattered, Set{}).Rank5["0.7"])
	assert.EqualValues(t, 100, Baseline(scattered, scattered).Rank5["0.7"])
}
