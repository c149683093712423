package vidsitu

import (
	"regexp"
	"slices"
	"strings"

	"situ/events"
	"situ/events/relations"
	"situ/internal/train/jsonfile"
)

var (
	numbered  = regexp.MustCompile(`^(?i:arg)[ _-]?(\d) ?(?:\((.*)\))?`)
	modifiers = [][2]string{
		{"sceneoftheevent", "AScn"}, {"direction", "ADir"}, {"purpose", "APrp"},
		{"manner", "AMnr"}, {"location", "ALoc"}, {"goal", "AGol"},
	}
)

// roleOf shortens a role's key, and takes one that is short already. The role is empty if it is none of VidSitu's.
func roleOf(key string) (role, name string) {
	if match := numbered.FindStringSubmatch(key); match != nil {
		return "Arg" + match[1], strings.ToLower(strings.TrimSpace(match[2]))
	}
	for _, modifier := range modifiers {
		if strings.Contains(jsonfile.Fold(key), modifier[0]) || strings.EqualFold(key, modifier[1]) {
			return modifier[1], ""
		}
	}
	return "", ""
}

// Fill adds a role, unless it or its text is empty. Equal texts in numbered roles are one entity.
func Fill(s *events.SSR, role, name, text string) {
	bare := relations.Bare(text)
	if role == "" || bare == "" {
		return
	}
	filled := events.Role{Role: role, Name: name, Text: jsonfile.Tidy(text)}
	if strings.HasPrefix(role, "Arg") {
		filled.Entity = bare
	}
	s.Roles = append(s.Roles, filled)
}

// resolve gives an entity the id of one in the centre event whose description it shortens or extends,
// as "woman" does "woman in red". An equal description comes first.
func (c *Clip) resolve() {
	centre := c.SSRs[relations.Centre].Roles
	for _, ssr := range c.SSRs {
		for i, role := range ssr.Roles {
			if role.Entity == "" || slices.ContainsFunc(centre, func(r events.Role) bool { return r.Entity == role.Entity }) {
				continue
			}
			if at := slices.IndexFunc(centre, func(r events.Role) bool { return relations.Alike(r.Entity, role.Entity) }); at >= 0 {
				ssr.Roles[i].Entity = centre[at].Entity
			}
		}
	}
}
