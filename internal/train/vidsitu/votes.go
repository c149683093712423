package vidsitu

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"situ/events"
	"situ/internal/train/jsonfile"
)

// votesKept is how many votes for an event the official evaluation uses.
const votesKept = 10

// ReadVerbs returns each clip once, with the senses that were voted for each of its events. The file holds
// annotations, each of which is one vote, or is one such as vinfo_valid_lb.json, which has votes but no roles.
func ReadVerbs(name string) (clips []Clip, votes map[string][5][]string, err error) {
	data, err := jsonfile.Text(name)
	if err != nil {
		return nil, nil, err
	}
	all, err := parseVotes(data)
	if all == nil && err == nil {
		var values []json.RawMessage
		if values, err = jsonfile.Values(data); err == nil {
			all, err = Parse(values)
		}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	votes = map[string][5][]string{}
	for _, c := range all {
		cast, seen := votes[c.ID]
		if !seen {
			clips = append(clips, c)
		}
		for i, ssr := range c.SSRs {
			if ssr.Sense != "" && len(cast[i]) < votesKept {
				cast[i] = append(cast[i], ssr.Sense)
			}
		}
		votes[c.ID] = cast
	}
	return clips, votes, nil
}

// parseVotes makes a clip of each round of votes. It returns nothing for a file of another kind.
func parseVotes(data []byte) (clips []Clip, err error) {
	var list []struct {
		Clip  string              `json:"vid_seg_int"`
		Votes map[string][]string `json:"vbid_lst"`
	}
	// The published file was written by Python, with NaN for what is not known of a film.
	data = bytes.ReplaceAll(data, []byte(": NaN"), []byte(": null"))
	if err := json.Unmarshal(data, &list); len(list) == 0 || list[0].Votes == nil {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for n, entry := range list {
		rounds := slices.Repeat([]Clip{{ID: entry.Clip}}, votesKept)
		for i := range rounds[0].SSRs {
			senses := entry.Votes[fmt.Sprint("Ev", i+1)]
			if entry.Clip == "" || len(senses) == 0 || slices.Contains(senses, "") {
				return nil, fmt.Errorf("entry %d needs vid_seg_int, and votes in vbid_lst for Ev1 to Ev5", n)
			}
			for round, sense := range senses[:min(len(senses), votesKept)] {
				rounds[round].SSRs[i] = events.SSR{Sense: sense}
			}
		}
		clips = append(clips, rounds...)
	}
	return clips, nil
}
