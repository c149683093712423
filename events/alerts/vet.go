package alerts

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/expr-lang/expr/ast"

	"situ/events/track"
	"situ/events/verbs"
)

var (
	// labels are the parts of scope that are compared with names, each with an example.
	labels = map[string]string{"verb": "fall", "class": "person", "zone": "yard", "object": "bicycle", "day": "sunday"}
	words  = []string{"verb", "class", "zone", "object", "score", "people", "count", "down", "day", "between"}
	days   = []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}

	errSyntax = errors.New("a condition has only comparisons, joined by and, or and not")
)

// vetter refuses what could never hold or could run for long, and notes what a condition speaks of.
// It turns `zone == "yard"` into `"yard" in zone`, and times of day into minutes.
type vetter struct {
	*condition
	verbs map[string]*verbs.Verb
}

func (v vetter) vet(node *ast.Node) error {
	switch n := (*node).(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		return nil
	case *ast.StringNode:
		return v.word(strings.ToLower(n.Value), true)
	case *ast.IdentifierNode:
		return v.word(n.Value, false)
	case *ast.CallNode:
		return v.call(n)
	case *ast.UnaryNode:
		if isLabel(n.Node) {
			return fmt.Errorf(`put what follows "not" in brackets, or write %s != %q`, n.Node, labels[n.Node.String()])
		}
		if n.Operator == "not" || n.Operator == "!" {
			return v.vet(&n.Node)
		}
	case *ast.BinaryNode:
		return v.binary(node, n)
	}
	return errSyntax
}

// word judges what stands alone.
func (v vetter) word(name string, quoted bool) error {
	switch folded := strings.ToLower(name); {
	case !quoted && (name == "score" || name == "people" || name == "down"):
		if v.uses[name] = true; name == "people" {
			v.tallies = append(v.tallies, []string{string(track.Person)})
		}
		return nil
	case !quoted && labels[name] != "":
		return fmt.Errorf("compare %s with a name in quotes, as in %[1]s == %q", name, labels[name])
	case v.meant(folded) != "":
		return fmt.Errorf("did you mean verb == %q?", v.meant(folded))
	case slices.Contains(track.Names(), folded):
		return fmt.Errorf("did you mean class == %q?", folded)
	case folded == "source" || folded == "camera":
		return errors.New("name sources with the rule's key source, not in its condition")
	case folded == "between" || folded == "hour" || folded == "time" || folded == "night":
		return errors.New(`give the time of day as between("22:00", "06:00")`)
	case folded == "count":
		return errors.New(`expected a count such as count("dog") > 0`)
	case quoted:
		return errors.New("a name in quotes is compared with verb, class, zone, object or day")
	}
	return Unknown("name", name, words)
}

// meant returns the verb that a word is, or is the form of in a sentence.
func (v vetter) meant(word string) string {
	if v.verbs[word] != nil {
		return word
	}
	for _, verb := range slices.Sorted(maps.Keys(v.verbs)) {
		if strings.HasPrefix(v.verbs[verb].Says+" ", word+" ") || word == strings.Replace(verb, "ie", "y", 1)+"ing" {
			return verb
		}
	}
	return ""
}

func isLabel(n ast.Node) bool {
	name, ok := n.(*ast.IdentifierNode)
	return ok && labels[name.Value] != ""
}

func (v vetter) binary(node *ast.Node, n *ast.BinaryNode) error {
	switch n.Operator {
	case "==", "!=", "in":
		switch {
		case isLabel(n.Left):
			return v.compare(node, n.Operator, n.Left.String(), n.Right)
		case isLabel(n.Right):
			return v.compare(node, n.Operator, n.Right.String(), n.Left)
		case n.Operator == "in":
			if _, misspelt := n.Right.(*ast.IdentifierNode); misspelt {
				n.Left = n.Right
			}
			return cmp.Or(v.vet(&n.Left), errors.New(`"in" is for a list of names, as in verb in ["sit", "lie"]`))
		}
	case "<", "<=", ">", ">=", "and", "or", "&&", "||", "+":
	default:
		return errSyntax
	}
	if isScore(n.Left) && exceedsOne(n.Right) || isScore(n.Right) && exceedsOne(n.Left) {
		return errors.New("a score lies between 0 and 1")
	}
	if err := v.vet(&n.Left); err != nil {
		return err
	}
	return v.vet(&n.Right)
}

func isScore(n ast.Node) bool {
	name, ok := n.(*ast.IdentifierNode)
	return ok && name.Value == "score"
}

func exceedsOne(n ast.Node) bool {
	whole, isWhole := n.(*ast.IntegerNode)
	fraction, isFraction := n.(*ast.FloatNode)
	return isWhole && whole.Value > 1 || isFraction && fraction.Value > 1
}

// compare rewrites the comparison of a label with a name, or with a list of them.
func (v vetter) compare(node *ast.Node, operator, label string, other ast.Node) error {
	items := []ast.Node{other}
	if list, ok := other.(*ast.ArrayNode); ok && len(list.Nodes) > 0 {
		items = list.Nodes
	}
	var either ast.Node
	for _, item := range items {
		name, err := v.name(label, item)
		if err != nil {
			return err
		}
		var test ast.Node = &ast.BinaryNode{Operator: "in", Left: &ast.StringNode{Value: name}, Right: &ast.IdentifierNode{Value: label}}
		if either != nil {
			test = &ast.BinaryNode{Operator: "or", Left: either, Right: test}
		}
		either, v.uses[label], v.named[label] = test, true, append(v.named[label], name)
	}
	if operator == "!=" {
		either = &ast.UnaryNode{Operator: "not", Node: either}
	}
	ast.Patch(node, either)
	return nil
}

// name returns, in lower case, a name that a label can have.
func (v vetter) name(label string, node ast.Node) (string, error) {
	text, ok := node.(*ast.StringNode)
	if !ok || strings.TrimSpace(text.Value) == "" {
		return "", v.word(label, false)
	}
	name, known := strings.ToLower(strings.TrimSpace(text.Value)), track.Names()
	switch label {
	case "zone":
		v.zones = append(v.zones, name)
		return name, nil
	case "verb":
		if known = slices.Sorted(maps.Keys(v.verbs)); v.verbs[name] == nil && v.meant(name) != "" {
			return "", fmt.Errorf("unknown verb %q; did you mean %q?", name, v.meant(name))
		}
	case "day":
		known = days
		if i := slices.IndexFunc(days, func(day string) bool { return day[:3] == name }); i >= 0 {
			name = days[i]
		}
	}
	if !slices.Contains(known, name) {
		return "", Unknown(label, name, known)
	}
	return name, nil
}

func (v vetter) call(n *ast.CallNode) (err error) {
	callee, ok := n.Callee.(*ast.IdentifierNode)
	switch {
	case !ok:
		return errSyntax
	case callee.Value == "between":
		err = between(n.Arguments)
	case callee.Value == "count":
		err = v.count(n.Arguments)
	default:
		err = Unknown("function", callee.Value, []string{"between", "count"})
	}
	v.uses[callee.Value] = true
	return err
}

func between(arguments []ast.Node) error {
	failure := errors.New(`expected two different times of day, as in between("22:00", "06:00")`)
	for i, argument := range arguments {
		text, ok := argument.(*ast.StringNode)
		if !ok {
			return failure
		}
		at, err := time.Parse("15:04", strings.Replace(strings.TrimSpace(text.Value), "24:00", "00:00", 1))
		if err != nil {
			return failure
		}
		arguments[i] = &ast.IntegerNode{Value: minuteOf(at)}
	}
	if len(arguments) != 2 || arguments[0].String() == arguments[1].String() {
		return failure
	}
	return nil
}

func (v vetter) count(arguments []ast.Node) error {
	var tally []string
	for i, argument := range arguments {
		if _, ok := argument.(*ast.StringNode); !ok || i > 1 {
			break
		}
		name, err := v.name([]string{"class", "zone"}[i], argument)
		if err != nil {
			return err
		}
		arguments[i], tally = &ast.StringNode{Value: name}, append(tally, name)
	}
	if len(tally) == 0 || len(tally) < len(arguments) {
		return errors.New(`expected a class, and perhaps a zone, as in count("person", "yard")`)
	}
	v.tallies = append(v.tallies, tally)
	return nil
}

// Unknown says that a name is not known, and suggests the nearest that is.
func Unknown(what, name string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("unknown %s %q; there is none", what, name)
	}
	distance := func(other string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(other))
	}
	// Among equals, this favours the same letters in another order.
	strangers := func(other string) int { return len(strings.Trim(other, name)) }
	nearest := slices.MinFunc(known, func(a, b string) int { return cmp.Or(distance(a)-distance(b), strangers(a)-strangers(b)) })
	if distance(nearest) <= max(len(name), len(nearest))/2 {
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, name, nearest)
	}
	if known = slices.Compact(slices.Sorted(slices.Values(known))); len(known) > 100 {
		known = append(known[:100], "...")
	}
	return fmt.Errorf("unknown %s %q; expected one of %s", what, name, strings.Join(known, ", "))
}
