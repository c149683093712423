package verbs

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/unicode/norm"

	"situ/events/cues"
	"situ/events/track"
	"situ/internal/yamlfile"
)

// What a verb that is only described gets: it outranks all but falling, once its pictures match well.
// It is trusted more where nothing else can happen.
const describedRank, describedTrust, onlyTrust = 8, 0.6, 0.85

// describedLooks has a wide doubt, so that the score rises with the match.
var describedLooks = Condition{Cue: Looks, Low: 0.5, High: math.Inf(1), Doubt: 0.15}

func readVerb(key string, n *yaml.Node, earlier []*Verb) (*Verb, error) {
	v := &Verb{Rank: describedRank, Trust: math.NaN()}
	var needs []Conditions
	err := yamlfile.Mapping(yamlfile.Keys{
		"needs":     ways(&needs, verbCues),
		"verb":      yamlfile.Scalar(&v.Name, ParseName),
		"sense":     yamlfile.Scalar(&v.Sense, parseSense),
		"actor":     yamlfile.OneOrMore(yamlfile.Append(&v.Actors, parseClass)),
		"says":      yamlfile.Scalar(&v.Says, parseWords),
		"subject":   role(&v.Subject),
		"direction": yamlfile.Scalar(&v.Direction, parseWords),
		"describe":  yamlfile.OneOrMore(yamlfile.Append(&v.Descriptions, parseWords)),
		"learnt":    v.Learnt.reader(),
		"when":      ways(&v.When, verbCues),
		"rank":      yamlfile.Scalar(&v.Rank, func(text string) (int, error) { r, err := parseNumber(0, Urgent)(text); return int(r), err }),
		"trust":     yamlfile.Scalar(&v.Trust, parseNumber(0, 1)),
		"with": yamlfile.Mapping(yamlfile.Keys{
			"role":        role(&v.Partner.Role),
			"class":       yamlfile.OneOrMore(yamlfile.Append(&v.Partner.Classes, parseClass)),
			"when":        ways(&v.Partner.When, cues.Joint),
			"preposition": yamlfile.Scalar(&v.Partner.Preposition, parseWords),
			"unseen":      yamlfile.Scalar(&v.Partner.Unseen, parseWords),
			"passive":     yamlfile.Scalar(&v.Partner.Passive, parseBool),
		}),
	})(key, n)
	if err != nil {
		return nil, err
	}
	err = v.complete(find(earlier, v.Name))
	for i, way := range v.When {
		v.When[i] = append(way, slices.Concat(needs...)...)
	}
	return v, yamlfile.At(key, n, err)
}

// complete fills in what an entry leaves out. like is the built-in verb that it replaces, or nil.
func (v *Verb) complete(like *Verb) error {
	switch {
	case v.Name == "":
		return errors.New(`expected "verb:" and its name`)
	case !v.HasLooks() && (len(v.When) == 0 || slices.ContainsFunc(slices.Concat(v.When...), func(c Condition) bool { return c.Cue == Looks })):
		return fmt.Errorf(`%q needs "describe:" and a few sentences that say what it looks like`, v.Name)
	}
	if v.Partner.Classes == nil && v.Partner.Role.Role != "" {
		return fmt.Errorf(`%q needs "class:" under "with:", such as person`, v.Name)
	}
	if like != nil && (v.Sense == "" || v.Sense == like.Sense) {
		v.Sense, v.Says, v.Subject = like.Sense, cmp.Or(v.Says, like.Says), cmp.Or(v.Subject, like.Subject)
		v.Direction = cmp.Or(v.Direction, like.Direction)
		if v.Actors == nil {
			v.Actors = like.Actors
		}
		switch p := &v.Partner; {
		case like.Partner.Role.Role == v.Subject.Role:
		case p.Classes == nil:
			*p = like.Partner
		case p.Role.Role == "" && slices.Contains(like.Partner.Classes, p.Classes[0]):
			p.Role, p.Preposition = like.Partner.Role, cmp.Or(p.Preposition, like.Partner.Preposition)
		}
	}
	words := strings.FieldsFunc(v.Name, func(r rune) bool { return unicode.IsSpace(r) || r == '_' || r == '.' })
	v.Sense = cmp.Or(v.Sense, strings.Join(words, "_")+".01")
	v.Says = cmp.Or(v.Says, strings.Join(append([]string{thirdPerson(words[0])}, words[1:]...), " "))
	v.Subject.Role = cmp.Or(v.Subject.Role, "Arg0")
	if v.Actors == nil {
		v.Actors = []string{string(track.Person)}
	}
	if v.When == nil {
		v.When = []Conditions{{describedLooks}}
		// Pictures alone miss most falls, so describing one only adds to the ways of finding it.
		if like != nil && like.Rank == Urgent && v.Sense == like.Sense {
			v.When, v.Rank = append(v.When, like.When...), Urgent
		}
	}
	if v.Partner.Classes != nil {
		if v.Partner.Role.Role == "" {
			v.Partner.Role.Role = map[bool]string{false: "Arg1", true: "Arg2"}[v.Subject.Role == "Arg1"]
		}
		if v.Partner.When == nil {
			v.Partner.When = []Conditions{{{Cue: "gap", Low: math.Inf(-1), High: 0.8, Doubt: 0.1}}}
		}
	}
	if v.Partner.Role.Role == v.Subject.Role {
		return fmt.Errorf("%q gives %s to both its subject and its partner", v.Name, v.Subject.Role)
	}
	return nil
}

var sibilant, consonantY = regexp.MustCompile(`(s|x|z|ch|sh|[^o]o)$`), regexp.MustCompile(`[^aeiou]y$`)

// participle matches "waving", but not "sing" or "swing".
var participle = regexp.MustCompile(`[aeiouy].*ing$`)

func thirdPerson(verb string) string {
	switch {
	case verb == "have":
		return "has"
	case participle.MatchString(verb):
		return "is " + verb
	case sibilant.MatchString(verb):
		return verb + "es"
	case consonantY.MatchString(verb):
		return strings.TrimSuffix(verb, "y") + "ies"
	}
	return verb + "s"
}

var sensePattern = regexp.MustCompile(`^[^\s.]+\.\d\d$`)

// IsSense reports whether text has the form of a PropBank sense.
func IsSense(text string) bool { return sensePattern.MatchString(text) }

// ParseName checks the name of a verb, and gives it the one spelling by which conditions and alert rules know it.
func ParseName(text string) (string, error) {
	if !strings.ContainsFunc(text, unicode.IsLetter) || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return "", errors.New("expected a verb with letters in it, on one line")
	}
	return parseWords(strings.TrimRight(fold(text), ".,;:! "))
}

func fold(text string) string { return strings.ToLower(norm.NFKC.String(text)) }

func parseSense(text string) (string, error) {
	if text = fold(text); !IsSense(text) {
		return "", errors.New("expected a PropBank sense, such as fall.01")
	}
	return text, nil
}

func parseClass(text string) (string, error) {
	text = strings.ToLower(text)
	if !slices.Contains(track.Names(), text) {
		return "", fmt.Errorf("expected one of %s", strings.Join(track.Names(), ", "))
	}
	return text, nil
}

// role reads a numbered role, and its name if one follows.
func role(into *Role) yamlfile.Reader {
	return yamlfile.Scalar(into, func(text string) (Role, error) {
		number, name, _ := strings.Cut(text, " ")
		if len(number) != 4 || number < "Arg0" || number > "Arg5" {
			return Role{}, errors.New(`expected Arg0 to Arg5 and the role's name, such as "Arg1 thing falling"`)
		}
		return Role{number, strings.TrimSpace(name)}, nil
	})
}

// ways reads one set of conditions, or a list of sets of which any may hold.
func ways(into *[]Conditions, known []cues.Cue) yamlfile.Reader {
	return yamlfile.OneOrMore(func(key string, n *yaml.Node) error {
		var way Conditions
		keys := yamlfile.Keys{}
		for _, cue := range known {
			keys[cue.Name] = yamlfile.Append(&way, parseCondition(cue.Name, cue.Doubt))
		}
		if n.Kind == yaml.MappingNode && len(n.Content) == 0 {
			return yamlfile.At(key, n, errors.New(`expected conditions, such as "speed: over 0.5"`))
		}
		for _, name := range n.Content {
			for prefix, doubt := range map[string]float64{Since: 0.2, LooksLike: 0.06} {
				if strings.HasPrefix(name.Value, prefix) && keys[Looks] != nil {
					keys[name.Value] = yamlfile.Append(&way, parseCondition(name.Value, doubt))
				}
			}
		}
		err := yamlfile.Mapping(keys)(key, n)
		*into = append(*into, way)
		return err
	})
}

func parseCondition(cue string, doubt float64) func(string) (Condition, error) {
	return func(text string) (Condition, error) {
		low, high, words := "-Inf", "+Inf", strings.Fields(strings.ToLower(text))
		switch {
		case len(words) == 2 && words[0] == "over":
			low = words[1]
		case len(words) == 2 && words[0] == "under":
			high = words[1]
		case len(words) == 3 && words[1] == "to":
			low, high = words[0], words[2]
		default:
			low = ""
		}
		from, errLow := strconv.ParseFloat(low, 64)
		to, errHigh := strconv.ParseFloat(high, 64)
		if errLow != nil || errHigh != nil || !(from < to) {
			return Condition{}, errors.New(`expected a range, such as "over 0.5", "under 30" or "0.2 to 0.8"`)
		}
		return Condition{cue, from, to, doubt}, nil
	}
}
