package cluster

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
)

// claims is what a worker tells the group as it joins.
type claims struct {
	// Held lists the partitions whose cameras or file it is reading.
	Held []claim
	// Recovering says that it lost the broker, so that other workers may be on their way back too.
	Recovering bool
	// New says that it has never had a share. Only that is a reason to move cameras that are running.
	New bool
}

type claim struct {
	place
	For time.Duration
}

// balancer moves as little running work as it can.
type balancer struct {
	// cameras is the topic whose running partitions may be moved, to even the load. A file would have to start again.
	cameras string
	claims  func() claims
}

func (balancer) ProtocolName() string { return "situ-sticky" }

func (b balancer) UserData() ([]byte, error) { return json.Marshal(b.claims()) }

func (b balancer) AssignGroups(members []kafkago.GroupMember, partitions []kafkago.Partition) kafkago.GroupMemberAssignments {
	type bid struct {
		claim
		member string
	}
	var ids []string
	var bids []bid
	assigned, recovering, grown := kafkago.GroupMemberAssignments{}, false, false
	for _, m := range members {
		var c claims
		_ = json.Unmarshal(m.UserData, &c) // What cannot be read claims nothing.
		for _, held := range c.Held {
			bids = append(bids, bid{held, m.ID})
		}
		ids, assigned[m.ID] = append(ids, m.ID), map[string][]int{}
		recovering, grown = recovering || c.Recovering, grown || c.New
	}
	slices.Sort(ids)
	slices.SortFunc(bids, func(a, b bid) int { return cmp.Or(cmp.Compare(b.For, a.For), cmp.Compare(a.member, b.member)) })

	free, running := map[place]bool{}, map[place]bool{}
	for _, p := range partitions {
		free[place{p.Topic, p.ID}] = true
	}
	for _, bid := range bids {
		if bid.Topic == b.cameras && free[bid.place] {
			running[bid.place] = true
		}
	}
	load := func(member string, p place) int { return len(assigned[member][p.Topic]) }
	give := func(member string, p place) {
		assigned[member][p.Topic], free[p] = append(assigned[member][p.Topic], p.Partition), false
	}
	deal := func(p place) {
		if free[p] {
			give(slices.MinFunc(ids, func(a, b string) int { return load(a, p) - load(b, p) }), p)
		}
	}
	share := (len(running) + len(ids) - 1) / len(ids)
	for _, bid := range bids {
		if free[bid.place] && (bid.Topic != b.cameras || recovering || !grown || load(bid.member, bid.place) < share) {
			give(bid.member, bid.place)
		}
	}
	for _, bid := range bids {
		deal(bid.place)
	}
	// Cameras fill the partitions from the first, so those of a worker that has died are dealt before the empty ones.
	slices.SortFunc(partitions, func(a, b kafkago.Partition) int { return a.ID - b.ID })
	for _, p := range partitions {
		deal(place{p.Topic, p.ID})
	}
	return assigned
}
