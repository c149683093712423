package verbs

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/unicode/norm"

	"situ/internal/yamlfile"
)

// Limits of a user's file.
const (
	MaxVerbs   = 5000
	maxFileMiB = 64
)

//go:embed default.yaml
var builtIn []byte

// Vocabulary is all that situ can say.
type Vocabulary struct {
	Verbs  []*Verb
	Scenes []Scene
	// Ordinary describes pictures that no verb should claim.
	Ordinary []string
	// Only marks a user's file that sets the built-in verbs aside.
	Only   bool
	Taught Taught
}

// Scene is a kind of place.
type Scene struct {
	// Name is the AScn role, and Says its place in a sentence, such as "on a street".
	Name, Says string
	Indoors    bool
	// Has lists classes of vehicle that are believed only in the scenes that have them.
	Has []string
}

// Misplaced reports whether a class belongs to other scenes than this one, which is nil while it is unclear.
func (v *Vocabulary) Misplaced(class string, scene *Scene) bool {
	has := func(s Scene) bool { return slices.Contains(s.Has, class) }
	return (scene == nil || !has(*scene)) && slices.ContainsFunc(v.Scenes, has)
}

// Load returns the built-in vocabulary, with a user's file laid over it unless path is empty.
// A user's verb replaces a built-in one of the same name.
func Load(path string) (*Vocabulary, error) {
	v := &Vocabulary{}
	if err := yamlfile.Parse("the built-in vocabulary", builtIn, v.reader(nil)); err != nil || path == "" {
		return v, err
	}
	own := &Vocabulary{}
	if err := yamlfile.Load(path, maxFileMiB, own.reader(v.Verbs)); err != nil {
		if !errors.Is(err, fs.ErrNotExist) && len(own.Verbs) == 0 {
			err = fmt.Errorf("%w. A whole file can be: verbs: [{verb: drink, describe: a person drinking}]", err)
		}
		return nil, err
	}
	if err := checkNames(own.Verbs, slices.Concat(own.Verbs, v.Verbs)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(own.Verbs) == 0 && (own.Only || len(own.Scenes)+len(own.Ordinary) == 0) {
		return nil, fmt.Errorf(`%s: has no verbs; list them under "verbs:"`, path)
	}
	if err := own.Taught.check(own.Verbs); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, verb := range own.Verbs {
		verb.Own = true
	}
	kept := slices.DeleteFunc(v.Verbs, func(verb *Verb) bool { return own.Only || find(own.Verbs, verb.Name) != nil })
	v.Verbs, v.Only, v.Taught = slices.Concat(own.Verbs, kept), own.Only, own.Taught
	v.Scenes, v.Ordinary = append(v.Scenes, own.Scenes...), append(v.Ordinary, own.Ordinary...)
	return v, addSigns(own.Verbs)
}

// checkNames refuses a condition on a verb that does not exist, which could never be met.
func checkNames(verbs, known []*Verb) error {
	for _, verb := range verbs {
		for _, c := range slices.Concat(verb.When...) {
			for _, prefix := range []string{Since, LooksLike} {
				names, ok := strings.CutPrefix(c.Cue, prefix)
				for name := range strings.SplitSeq(names, " or ") {
					if ok && !slices.ContainsFunc(known, func(v *Verb) bool { return v.Name == name }) {
						return fmt.Errorf("%q has the condition %q, but there is no verb %q", verb.Name, c.Cue, name)
					}
				}
			}
		}
	}
	return nil
}

func find(verbs []*Verb, name string) *Verb {
	if i := slices.IndexFunc(verbs, func(v *Verb) bool { return strings.EqualFold(v.Name, name) }); i >= 0 {
		return verbs[i]
	}
	return nil
}

// ID differs between vocabularies that may give different results.
func (v *Vocabulary) ID() string {
	hash := sha256.New()
	for _, verb := range v.Verbs {
		fmt.Fprintf(hash, "%#v", *verb)
	}
	fmt.Fprintf(hash, "%#v %q %t %#v", v.Scenes, v.Ordinary, v.Only, v.Taught)
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}

// reader reads a file. Its verbs take what they leave out from those of the same name in earlier.
func (v *Vocabulary) reader(earlier []*Verb) yamlfile.Reader {
	var format string
	read := yamlfile.Mapping(yamlfile.Keys{
		"format": yamlfile.Scalar(&format, func(text string) (string, error) {
			if text != "1" {
				return "", errors.New("this version of situ reads format 1")
			}
			return text, nil
		}),
		"only":     yamlfile.Scalar(&v.Only, parseBool),
		"taught":   v.Taught.reader(),
		"ordinary": yamlfile.OneOrMore(yamlfile.Append(&v.Ordinary, parseWords)),
		"scenes": yamlfile.List(func(key string, n *yaml.Node) error {
			var s Scene
			err := yamlfile.Mapping(yamlfile.Keys{
				"name": yamlfile.Scalar(&s.Name, parseWords), "says": yamlfile.Scalar(&s.Says, parseWords), "indoors": yamlfile.Scalar(&s.Indoors, parseBool),
				"has": yamlfile.OneOrMore(yamlfile.Append(&s.Has, parseWords)),
			})(key, n)
			if err == nil && (s.Name == "" || s.Says == "") {
				err = yamlfile.At(key, n, errors.New(`expected a name, such as "street", and says, such as "on a street"`))
			}
			v.Scenes = append(v.Scenes, s)
			return err
		}),
		"verbs": yamlfile.List(func(key string, n *yaml.Node) error {
			verb, err := readVerb(key, n, earlier)
			switch {
			case err != nil:
				return err
			case slices.ContainsFunc(v.Verbs, func(o *Verb) bool { return o.Name == verb.Name && o.Sense == verb.Sense }):
				return yamlfile.At(key, n, fmt.Errorf("%q is already in this file", verb.Name))
			case len(v.Verbs) == MaxVerbs:
				return yamlfile.At(key, n, fmt.Errorf("a file may have at most %d verbs", MaxVerbs))
			}
			if verb.Key = verb.Name; find(v.Verbs, verb.Name) != nil {
				verb.Key += " " + verb.Sense
			}
			v.Verbs = append(v.Verbs, verb)
			return nil
		}),
	})
	return func(key string, n *yaml.Node) error {
		err := read(key, n)
		for _, verb := range v.Verbs {
			if math.IsNaN(verb.Trust) {
				verb.Trust = map[bool]float64{false: describedTrust, true: onlyTrust}[v.Only]
			}
		}
		return err
	}
}

func parseBool(text string) (bool, error) {
	var value bool
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		return false, errors.New("expected true or false")
	}
	return value, nil
}

func parseWords(text string) (string, error) {
	if text == "" || len(text) > 300 {
		return "", errors.New("expected some words, of at most 300 bytes")
	}
	return strings.Join(strings.Fields(norm.NFC.String(text)), " "), nil
}

func parseNumber(low, high float64) func(string) (float64, error) {
	return func(text string) (float64, error) {
		if value, err := strconv.ParseFloat(text, 64); err == nil && low <= value && value <= high {
			return value, nil
		}
		return 0, fmt.Errorf("expected a number from %g to %g", low, high)
	}
}
