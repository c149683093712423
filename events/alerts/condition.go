package alerts

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"situ/events/verbs"
)

// maxNodes bounds a condition, and so its cost: vet lets nothing through that loops.
const maxNodes = 300

// scope is all that a condition can name. What is compared with names is a list, as an actor may be in several zones.
type scope struct {
	Verb    []string                               `expr:"verb"`
	Class   []string                               `expr:"class"`
	Zone    []string                               `expr:"zone"`
	Object  []string                               `expr:"object"`
	Score   float64                                `expr:"score"`
	People  int                                    `expr:"people"`
	Count   func(class string, zone ...string) int `expr:"count"`
	Down    bool                                   `expr:"down"`
	Day     []string                               `expr:"day"`
	Between func(from, to int) bool                `expr:"between"`
}

// condition is an expression in Expr, with what it speaks of.
type condition struct {
	program *vm.Program
	// uses holds the parts of scope that it names, and named what it compares each with.
	uses  map[string]bool
	named map[string][]string
	// zones holds all that it names, and tallies each class, with any zone, that it counts.
	zones   []string
	tallies [][]string
	// needs holds the verbs without which it cannot hold.
	needs map[string]bool
}

func compile(text string, vocabulary map[string]*verbs.Verb) (*condition, error) {
	config := conf.CreateNew()
	for _, option := range []expr.Option{expr.Env(scope{}), expr.DisableAllBuiltins(), expr.MaxNodes(maxNodes)} {
		option(config)
	}
	tree, err := parser.ParseWithConfig(text, config)
	if err != nil {
		return nil, explain(text, err)
	}
	c := &condition{uses: map[string]bool{}, named: map[string][]string{}}
	if err := (vetter{c, vocabulary}).vet(&tree.Node); err != nil {
		return nil, err
	}
	if c.uses["down"] && c.aboutActor() {
		return nil, errors.New("no actor is seen while a camera is down; make that a step or a rule of its own")
	}
	c.needs = neededVerbs(tree.Node)
	switch result, err := checker.Check(tree, config); {
	case err != nil:
		return nil, explain(text, err)
	case result.Kind() != reflect.Bool:
		return nil, errors.New("expected something that is true or false, such as people > 0")
	case len(c.needs) > 1:
		return nil, errors.New(`an actor has one verb at a time, so this never holds; use "or", or put the second under then`)
	}
	c.program, err = compiler.Compile(tree, config)
	return c, err
}

// explain words the library's error, with the cure for the usual slips.
func explain(text string, err error) error {
	fault, ok := errors.AsType[*file.Error](err)
	if !ok {
		return err
	}
	var cure string
	switch rest := string([]rune(text)[min(max(fault.From, 0), len([]rune(text))):]); {
	case strings.ContainsAny(text, "“”‘’„"):
		cure = `; use straight quotes, as in "fall"`
	case strings.HasPrefix(rest, ":"):
		cure = `; put times in quotes, as in "22:00"`
	case strings.HasPrefix(rest, "="):
		cure = "; compare with =="
	case strings.HasPrefix(rest, "then"), strings.HasPrefix(rest, "for"):
		cure = "; then and for are keys of the rule, each on its own line"
	case strings.HasPrefix(rest, "AND"), strings.HasPrefix(rest, "OR"):
		cure = `; write "and" and "or" in lower case`
	}
	return fmt.Errorf("%s, at character %d of the condition%s", fault.Message, fault.From+1, cure)
}

// neededVerbs returns those that a vetted condition asks for outright.
func neededVerbs(node ast.Node) map[string]bool {
	wanted := map[string]bool{}
	for pending := []ast.Node{node}; len(pending) > 0; pending = pending[1:] {
		n, ok := pending[0].(*ast.BinaryNode)
		switch {
		case !ok:
		case n.Operator == "and" || n.Operator == "&&":
			pending = append(pending, n.Left, n.Right)
		case n.Operator == "in" && n.Right.String() == "verb":
			wanted[n.Left.(*ast.StringNode).Value] = true
		}
	}
	return wanted
}

func (c *condition) aboutActor() bool {
	return c.uses["verb"] || c.uses["class"] || c.uses["zone"] || c.uses["object"] || c.uses["score"]
}

func (c *condition) needsClock() bool { return c.uses["day"] || c.uses["between"] }

// holds judges a scene, and one of its subjects if the condition is about an actor.
func (c *condition) holds(v *view, s *subject) bool {
	if c.needsClock() && v.clock.IsZero() {
		return false
	}
	values := v.scope
	if s != nil {
		values.Verb, values.Class, values.Zone, values.Object, values.Score = []string{s.verb}, s.classes, s.zones, s.objects, s.score
	}
	result, _ := v.machine.Run(c.program, &values) // What has been vetted and checked cannot fail.
	return result == true
}
