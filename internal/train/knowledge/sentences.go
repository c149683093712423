package knowledge

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"situ/events"
	"situ/internal/train/jsonfile"
	"situ/internal/train/vidsitu"
)

// Parser turns sentences into SSRs: by their AMR graphs where it has them, and otherwise by rules.
type Parser struct {
	// senses gives each known verb's commonest sense.
	senses map[string]string
	graphs map[string]events.SSR
}

// NewParser knows the verbs of some clips.
func NewParser(clips []vidsitu.Clip) *Parser {
	counts := map[string]int{}
	for _, c := range clips {
		for _, s := range c.SSRs {
			if s.Sense != "" {
				counts[s.Sense]++
			}
		}
	}
	p := &Parser{senses: map[string]string{"feel": "feel.01"}, graphs: map[string]events.SSR{}}
	for _, sense := range slices.Sorted(maps.Keys(counts)) {
		if verb := vidsitu.Event(sense).Verb; counts[sense] > counts[p.senses[verb]] {
			p.senses[verb] = sense
		}
	}
	return p
}

func set(words string) map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		all[word] = true
	}
	return all
}

var (
	determiners = set("a an the his her their its my your our this these some another two several")
	auxiliaries = set("is are was were be been being has have had will would can could do does did then also to seen shown")
	clauseEnds  = set("and while because as when but before after so , . ;")
	// prepositions gives the role that each starts.
	prepositions = map[string]string{
		"with": "Arg2", "for": "Arg2", "from": "Arg2", "about": "Arg2", "at": "Arg2",
		"to": "ADir", "toward": "ADir", "towards": "ADir", "into": "ADir", "onto": "ADir", "up": "ADir", "down": "ADir", "out": "ADir",
		"away": "ADir", "through": "ADir", "across": "ADir", "around": "ADir", "off": "ADir", "over": "ADir",
		"in": "ALoc", "on": "ALoc", "inside": "ALoc", "near": "ALoc", "behind": "ALoc", "under": "ALoc",
	}
	irregular = func() map[string]string {
		bases := map[string]string{}
		for entry := range strings.FieldsSeq(`ate:eat began:begin bent:bend bit:bite blew:blow bought:buy broke:break broken:break
			brought:bring built:build came:come caught:catch drank:drink drew:draw driven:drive drove:drive dug:dig dying:die eaten:eat
			fallen:fall fed:feed fell:fall felt:feel fled:flee flew:fly fought:fight found:find gave:give given:give gone:go got:get
			grew:grow heard:hear held:hold hid:hide hung:hang kept:keep knelt:kneel led:lead left:leave lit:light lost:lose lying:lie
			made:make met:meet paid:pay ran:run rode:ride rose:rise said:say sang:sing sat:sit saw:see sent:send shook:shake shot:shoot
			slept:sleep slid:slide spoke:speak stole:steal stood:stand struck:strike swam:swim swung:swing taken:take thought:think
			threw:throw thrown:throw told:tell took:take tying:tie went:go woke:wake won:win wore:wear wrote:write`) {
			form, base, _ := strings.Cut(entry, ":")
			bases[form] = base
		}
		return bases
	}()
	token = regexp.MustCompile(`[\pL\pN]+(?:['’-][\pL]+)*|[,.;]`)
	// people finds their tags, by whether a lone digit is one.
	people   = map[bool]*regexp.Regexp{false: regexp.MustCompile(`(?i)\bperson ?[xyz]\b`), true: regexp.MustCompile(`(?i)\b(?:person ?[xyz]|(?:person ?)?[1-9])\b`)}
	ordinals = strings.Fields("first second third fourth fifth sixth seventh eighth ninth")
)

// named turns ATOMIC's "PersonX", and a "1" if people are numbered, into "first person", as the paper does.
func named(sentence string, numbered bool) string {
	return people[numbered].ReplaceAllStringFunc(sentence, func(tag string) string {
		last := strings.ToLower(tag[len(tag)-1:])
		number, _ := strconv.Atoi(last)
		return ordinals[max(number-1, strings.Index("xyz", last))] + " person"
	})
}

// verb returns the known verb that some words start with a form of, if there is one, and the words after it.
func (p *Parser) verb(words []string) (verb string, rest []string) {
	word, rest := words[0], words[1:]
	forms := []string{irregular[word], word}
	for _, ending := range [][2]string{{"ies", "y"}, {"ied", "y"}, {"s", ""}, {"es", ""}, {"ed", "e"}, {"ed", ""}, {"ing", "e"}, {"ing", ""}} {
		if stem, ok := strings.CutSuffix(word, ending[0]); ok && len(stem) > 1 {
			if forms = append(forms, stem+ending[1]); stem[len(stem)-1] == stem[len(stem)-2] && ending[1] == "" {
				forms = append(forms, stem[:len(stem)-1])
			}
		}
	}
	for _, form := range forms {
		if len(rest) > 0 && p.senses[form+" "+rest[0]] != "" {
			return form + " " + rest[0], rest[1:]
		} else if p.senses[form] != "" {
			return form, rest
		}
	}
	return "", nil
}

// key is how a sentence's graph is found.
func key(sentence string) string { return jsonfile.Fold(named(sentence, true)) }

// Matched counts the distinct sentences of some stories, and those of them that have a graph.
func (p *Parser) Matched(stories []Story) (matched, all int) {
	seen := map[string]bool{}
	for _, s := range stories {
		for _, link := range slices.Concat([]Link{{Sentence: s.Event}}, s.Before, s.After) {
			seen[key(link.Sentence)] = true
		}
	}
	for sentence := range seen {
		if _, ok := p.graphs[sentence]; ok {
			matched++
		}
	}
	return matched, len(seen)
}

// Parse reads the first clause that has a known verb. One without a subject is given the one passed in. Numbered is as in a Story.
func (p *Parser) Parse(sentence, subject string, numbered bool) (s events.SSR, ok bool) {
	if graph, ok := p.graphs[key(sentence)]; ok {
		if s = vidsitu.Event(graph.Sense); !slices.ContainsFunc(graph.Roles, func(r events.Role) bool { return r.Role == "Arg0" }) {
			vidsitu.Fill(&s, "Arg0", "", subject)
		}
		for _, r := range graph.Roles {
			vidsitu.Fill(&s, r.Role, "", strings.ReplaceAll(named(r.Text, numbered), "person person", "person"))
		}
		return s, true
	}
	words := token.FindAllString(strings.ToLower(named(sentence, numbered)), -1)
	for i, word := range words {
		verb, rest := p.verb(words[i:])
		// After these, a word is a noun.
		if verb == "" || auxiliaries[word] || i > 0 && (determiners[words[i-1]] || prepositions[words[i-1]] != "" && words[i-1] != "to" || words[i-1] == "of") {
			continue
		}
		s = vidsitu.Event(p.senses[verb])
		before := slices.DeleteFunc(slices.Clone(words[:i]), func(w string) bool { return auxiliaries[w] || w == "," })
		vidsitu.Fill(&s, "Arg0", "", cmp.Or(strings.Join(before, " "), subject))
		p.complements(&s, rest)
		return s, true
	}
	return s, false
}

// complements reads what follows the verb: its object, and then a phrase for each preposition.
func (p *Parser) complements(s *events.SSR, words []string) {
	role, texts := "Arg1", map[string][]string{}
	for i, word := range words {
		if clauseEnds[word] {
			break
		}
		switch next := prepositions[word]; {
		case role == "APrp":
		case word == "to" && i+1 < len(words) && p.senses[words[i+1]] != "":
			role = "APrp"
		case strings.HasSuffix(word, "ly") && (i == 0 || !determiners[words[i-1]]):
			texts["AMnr"] = append(texts["AMnr"], word)
			continue
		case next == "Arg2" && texts[next] == nil:
			role = next
			continue
		case next != "" && texts[next] == nil:
			role = next
		}
		texts[role] = append(texts[role], word)
	}
	for _, role := range []string{"Arg1", "Arg2", "ADir", "ALoc", "AMnr", "APrp"} {
		vidsitu.Fill(s, role, "", strings.Join(texts[role], " "))
	}
}
