package knowledge

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"situ/events"
	"situ/internal/train/jsonfile"
	"situ/internal/train/vidsitu"
)

// node is a concept of an AMR graph, or a constant or a variable that stands for another node.
type node struct {
	concept string
	edges   []edge
	// bare is true for the last two.
	bare bool
}

type edge struct {
	role string
	to   *node
}

// deepest is how far a graph may nest. A long sentence's nests about ten deep.
const deepest = 200

var (
	penmanToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"(?:~[^\s()]*)?|[()/]|[^\s()/]+`)
	alignment   = regexp.MustCompile(`~[\w.,]*$`)
	predicate   = regexp.MustCompile(`^(.+)-(\d\d)$`)
	amrRoles    = map[string]string{
		":arg0": "Arg0", ":arg1": "Arg1", ":arg2": "Arg2", ":arg3": "Arg3", ":arg4": "Arg4", ":arg5": "Arg5",
		":direction": "ADir", ":destination": "AGol", ":location": "ALoc", ":manner": "AMnr", ":purpose": "APrp",
	}
)

// ReadAMR learns the graphs of a file in PENMAN notation, each after a comment "# ::snt" with its sentence, as amrlib writes them.
func (p *Parser) ReadAMR(name string) error {
	text, err := jsonfile.Text(name)
	if err != nil {
		return err
	}
	if err := p.parseAMR(string(text)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (p *Parser) parseAMR(text string) error {
	var sentence string
	var tokens []string
	number, start, depth, graphs := 0, 0, 0, 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
			if _, rest, ok := strings.Cut(line, "::snt "); ok && tokens == nil {
				sentence, _, _ = strings.Cut(rest, " ::")
			}
			continue
		}
		for _, t := range penmanToken.FindAllString(line, -1) {
			if tokens == nil {
				start = number
			}
			depth += map[string]int{"(": 1, ")": -1}[t]
			if tokens = append(tokens, alignment.ReplaceAllString(t, "")); depth > deepest {
				return fmt.Errorf("the graph on line %d nests over %d deep, or is not closed", start, deepest)
			} else if depth > 0 {
				continue
			}
			if err := p.learn(sentence, tokens); err != nil {
				return fmt.Errorf("the graph on line %d %w", start, err)
			}
			sentence, tokens, graphs = "", nil, graphs+1
		}
	}
	switch {
	case tokens != nil:
		return fmt.Errorf("the graph on line %d is not closed", start)
	case graphs == 0:
		return errors.New("it has no graphs")
	}
	return nil
}

// graph reads tokens whose brackets match.
type graph struct {
	tokens    []string
	variables map[string]*node
}

func (p *Parser) learn(sentence string, tokens []string) error {
	g := graph{tokens, map[string]*node{}}
	root, err := g.node()
	if err != nil {
		return err
	}
	if sentence == "" {
		return errors.New(`has no comment "# ::snt" before it`)
	}
	if s, ok := g.event(root); ok {
		p.graphs[key(sentence)] = s
	}
	return nil
}

func (g *graph) node() (*node, error) {
	bracket := func(t string) bool { return t == "(" || t == ")" }
	t := g.tokens
	if len(t) < 5 || t[0] != "(" || t[2] != "/" || bracket(t[1]) || bracket(t[3]) {
		return nil, errors.New("has a node that does not start as (variable / concept")
	}
	n := &node{concept: t[3]}
	for g.variables[t[1]], g.tokens = n, t[4:]; g.tokens[0] != ")"; {
		role, next := strings.ToLower(g.tokens[0]), g.tokens[1]
		if !strings.HasPrefix(role, ":") || next == ")" {
			return nil, fmt.Errorf("has %q where a role and its value should be", g.tokens[0])
		}
		to, err := &node{concept: next, bare: true}, error(nil)
		if g.tokens = g.tokens[1:]; next != "(" {
			g.tokens = g.tokens[1:]
		} else if to, err = g.node(); err != nil {
			return nil, err
		}
		n.edges = append(n.edges, edge{role, to})
	}
	g.tokens = g.tokens[1:]
	return n, nil
}

// event takes the first predicate from the root down. AMR's own frames, numbered 91, are not verbs.
func (g *graph) event(n *node) (s events.SSR, ok bool) {
	match := predicate.FindStringSubmatch(n.concept)
	if match == nil || match[2] == "91" {
		for _, e := range n.edges {
			if s, ok = g.event(e.to); ok {
				// As in (man :ARG0-of (run-02)).
				if role, inverse := strings.CutSuffix(e.role, "-of"); inverse && predicate.MatchString(e.to.concept) {
					vidsitu.Fill(&s, amrRoles[role], "", g.words(n, map[*node]bool{e.to: true}))
				}
				break
			}
		}
		return s, ok
	}
	s = vidsitu.Event(strings.ReplaceAll(match[1], "-", "_") + "." + match[2])
	for _, e := range n.edges {
		vidsitu.Fill(&s, amrRoles[e.role], "", g.words(e.to, map[*node]bool{n: true}))
	}
	return s, true
}

// words says a node: its name, or else its modifiers, its concept and its other parts. Nothing is said twice.
func (g *graph) words(n *node, said map[*node]bool) string {
	if target, ok := g.variables[n.concept]; ok && n.bare {
		n = target
	}
	if said[n] {
		return ""
	}
	said[n] = true
	concept := strings.Trim(predicate.ReplaceAllString(n.concept, "$1"), `"`)
	if n.edges != nil && (concept == "name" || concept == "ordinal-entity" || strings.HasSuffix(n.concept, "-91")) {
		concept = ""
	}
	var before, after []string
	for _, e := range n.edges {
		switch text := g.words(e.to, said); e.role {
		case ":wiki":
		case ":name":
			concept = text
		case ":mod", ":quant", ":poss", ":ord":
			before = append(before, text)
		default:
			after = append(after, text)
		}
	}
	return jsonfile.Tidy(strings.Join(slices.Concat(before, []string{concept}, after), " "))
}
