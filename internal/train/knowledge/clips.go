package knowledge

import (
	"math/rand/v2"
	"slices"

	"situ/events"
	"situ/events/relations"
	"situ/internal/train/vidsitu"
)

// Clips makes a clip of each story whose sentences the parser can read, up to most of them unless that is 0. The story's event
// is the centre, and the others are drawn from its links. Where those run out, other stories' events fill the clip, and
// one of them is labelled NoRel. Every other clip that is full gives up a link for that.
func Clips(stories []Story, p *Parser, most int, seed uint64) (clips []vidsitu.Clip) {
	random := rand.New(rand.NewPCG(seed, 2))
	for _, i := range random.Perm(len(stories)) {
		if c, ok := p.clip(stories[i], random); ok {
			if clips = append(clips, c); len(clips) == most {
				break
			}
		}
	}
	for i := range clips {
		c, unrelated := &clips[i], slices.Contains(clips[i].Labels[:], events.NoRel)
		if full := !slices.ContainsFunc(c.SSRs[:], func(s events.SSR) bool { return s.Sense == "" }); full && !unrelated && i%2 == 1 {
			c.SSRs[relations.Others[random.IntN(len(relations.Others))]] = events.SSR{}
		}
		for _, at := range random.Perm(len(c.SSRs)) {
			if c.SSRs[at].Sense != "" || len(clips) == 1 {
				continue
			}
			stranger := clips[(i+1+random.IntN(len(clips)-1))%len(clips)].SSRs[relations.Centre]
			if c.SSRs[at] = stranger; !unrelated {
				c.Labels[at], unrelated = events.NoRel, true
			}
		}
	}
	return clips
}

func (p *Parser) clip(s Story, random *rand.Rand) (c vidsitu.Clip, ok bool) {
	centre, found := p.Parse(s.Event, "", s.Numbered)
	if !found {
		return c, false
	}
	subject, used := "", map[string]bool{}
	if actor, _ := relations.Cast(centre); len(actor) > 0 {
		subject = actor[0].Text
	}
	c.SSRs[relations.Centre] = centre
	for side, links := range [][]Link{s.Before, s.After} {
		// The side's two places are filled in either order, so that a label does not follow from its place.
		places := random.Perm(relations.Centre)
		for _, i := range random.Perm(len(links)) {
			if len(places) == 0 || used[links[i].Sentence] {
				continue
			}
			if ssr, found := p.Parse(links[i].Sentence, subject, s.Numbered); found {
				at := relations.Others[side*relations.Centre+places[0]]
				c.SSRs[at], c.Labels[at], used[links[i].Sentence], places, ok = ssr, links[i].Label, true, places[1:], true
			}
		}
	}
	for i := range c.SSRs {
		if c.SSRs[i].Sense != "" {
			vidsitu.Fill(&c.SSRs[i], "AScn", "", s.Place)
		}
	}
	return c, ok
}
