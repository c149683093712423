package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v4"
)

// A Reader stores the YAML value n, found under a dotted key.
type Reader func(key string, n *yaml.Node) error

// lineError is a fault at one line of the file.
type lineError struct {
	error
	line int
}

// At places err, if there is one, at a value's line.
func At(key string, n *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	if key != "" {
		err = fmt.Errorf("%s: %w", key, err)
	}
	return &lineError{err, n.Line}
}

// readDocument reads the one document in text that is not empty, if there is one.
func readDocument(text []byte, read Reader) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return syntaxError(err)
		}
		root := document.Content[0]
		if isNull(root) {
			continue
		}
		if err := read("", root); err != nil {
			return err
		}
		read = func(_ string, n *yaml.Node) error {
			return At("", n, errors.New("expected one YAML document; remove the --- above"))
		}
	}
}

// excerpt matches the parser's quotations of the file.
var excerpt = regexp.MustCompile(`(?s)(anchor|found character) '.*'`)

// syntaxError keeps the parser's line and message, less any excerpt.
func syntaxError(err error) error {
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return err
	}
	message := "not valid YAML: " + excerpt.ReplaceAllString(fault.Message, "$1")
	if start := fault.ContextMark.Line; start > 0 && start != fault.Mark.Line {
		message += fmt.Sprintf(", %s from line %d", fault.ContextMsg, start)
	}
	if fault.Mark.Line == 0 {
		return errors.New(message)
	}
	return &lineError{errors.New(message), fault.Mark.Line}
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

var curlyQuoted = regexp.MustCompile(`^[“„‘][^“”‘’]*[”“’]$`)

// Scalar reads a value from its text as written, so that a source named 007 keeps its zeros.
func Scalar[T any](into *T, parse func(string) (T, error)) Reader {
	return func(key string, n *yaml.Node) (err error) {
		if n.Kind != yaml.ScalarNode {
			return At(key, n, errors.New("expected a single value"))
		}
		if n.Style == 0 && curlyQuoted.MatchString(n.Value) {
			return At(key, n, errors.New("the value is in curly quotes, which would become part of it; type straight ones"))
		}
		*into, err = parse(strings.TrimSpace(n.Value))
		return At(key, n, err)
	}
}

// List reads each item of a list.
func List(read Reader) Reader {
	return func(key string, n *yaml.Node) error {
		if n.Kind != yaml.SequenceNode {
			return At(key, n, errors.New(`expected a list, with "- " before each item`))
		}
		for _, item := range n.Content {
			if item = resolve(item); isNull(item) {
				return At(key, item, errors.New("an item is empty"))
			}
			if err := read(key, item); err != nil {
				return err
			}
		}
		return nil
	}
}

// OneOrMore reads a list, or a single value as a list of one.
func OneOrMore(read Reader) Reader {
	return func(key string, n *yaml.Node) error {
		if n.Kind == yaml.SequenceNode {
			return List(read)(key, n)
		}
		return read(key, n)
	}
}

// Append reads a single value onto the end of a slice.
func Append[S ~[]T, T any](into *S, parse func(string) (T, error)) Reader {
	return Scalar(into, func(text string) (S, error) {
		value, err := parse(text)
		return append(*into, value), err
	})
}

// Text parses a value that may be any text.
func Text(text string) (string, error) { return text, nil }

// Keys gives the reader of each key that a mapping may have.
type Keys map[string]Reader

// Mapping reads known keys, each at most once. A key with no value keeps its default.
func Mapping(known Keys) Reader {
	names := slices.Sorted(maps.Keys(known))
	return func(parent string, n *yaml.Node) error {
		if n.Kind != yaml.MappingNode {
			return At(parent, n, fmt.Errorf(`expected "key: value" lines, with keys from %s`, strings.Join(names, ", ")))
		}
		lines := map[string]int{}
		for pair := range slices.Chunk(n.Content, 2) {
			name, value := pair[0], resolve(pair[1])
			read, ok := known[name.Value]
			if !ok {
				return At(parent, name, unknownKey(name.Value, names, n.Style&yaml.FlowStyle != 0))
			}
			key := strings.TrimPrefix(parent+"."+name.Value, ".")
			if line, ok := lines[key]; ok {
				return At(key, name, fmt.Errorf("already set on line %d", line))
			}
			lines[key] = name.Line
			if isNull(value) {
				continue
			}
			if err := read(key, value); err != nil {
				return err
			}
		}
		return nil
	}
}

var plainWord = regexp.MustCompile(`^[\w.-]{1,40}$`)

// unknownKey suggests the nearest name. It quotes the key only if that cannot be part of a URL:
// between braces, a comma in a password starts a new key.
func unknownKey(key string, names []string, inBraces bool) error {
	all := strings.Join(names, ", ")
	if !plainWord.MatchString(key) {
		return fmt.Errorf("unknown key; expected one of %s", all)
	}
	distance := func(name string) int { return levenshtein.ComputeDistance(strings.ToLower(key), name) }
	nearest := slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
	what := "unknown key"
	if !inBraces {
		what += " " + strconv.Quote(key)
	}
	if distance(nearest) > max(len(key), len(nearest))/2 {
		return fmt.Errorf("%s; the nearest is %q, of %s", what, nearest, all)
	}
	return fmt.Errorf("%s; did you mean %q?", what, nearest)
}
