// Package manual reads the manual, so that tests can check it.
package manual

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"situ/internal/testenv"
)

// Page is what can be checked in a page of the manual.
type Page struct {
	// Name is its path in the repository.
	Name           string
	Code           []Code
	Links, Anchors []string
}

// Code is a block of code, or a span of it in a sentence.
type Code struct {
	Text, Language string
	Inline         bool
}

// Pages reads the README, and then the pages under docs.
func Pages(t testing.TB) (pages []Page) {
	names, err := fs.Glob(os.DirFS(testenv.Root(t)), "docs/*.md")
	require.NoError(t, err)
	for _, name := range append([]string{"README.md"}, names...) {
		source, err := os.ReadFile(testenv.Root(t, name))
		require.NoError(t, err)
		page := Page{Name: name}
		page.read(goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source)), source)
		pages = append(pages, page)
	}
	return pages
}

// notInAnchors is what GitHub drops from a heading.
var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

func (p *Page) read(node ast.Node, source []byte) {
	switch n := node.(type) {
	case *ast.FencedCodeBlock:
		p.Code = append(p.Code, Code{Text: string(n.Lines().Value(source)), Language: string(n.Language(source))})
	case *ast.CodeBlock:
		p.Code = append(p.Code, Code{Text: string(n.Lines().Value(source))})
	case *ast.CodeSpan:
		p.Code = append(p.Code, Code{Text: strings.ReplaceAll(words(n, source), "\n", " "), Inline: true})
	case *ast.Link:
		p.Links = append(p.Links, string(n.Destination))
	case *ast.Image:
		p.Links = append(p.Links, string(n.Destination))
	case *ast.Heading:
		p.Anchors = append(p.Anchors, strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(words(n, source)), ""), " ", "-"))
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		p.read(child, source)
	}
}

func words(node ast.Node, source []byte) (all string) {
	if n, ok := node.(*ast.Text); ok {
		return string(n.Value(source))
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all += words(child, source)
	}
	return all
}

var (
	// beforeACommand is a prompt, a variable, or a program that runs another.
	beforeACommand = regexp.MustCompile(`^(\$|sudo|env|-i|time|\w+=.*)$`)
	afterACommand  = regexp.MustCompile(`^(\|\|?|&&?|;|2?[<>].*)$`)
)

// Calls returns the arguments of each call of a program in some lines for a shell.
func Calls(lines, program string) (calls [][]string) {
	for line := range strings.Lines(strings.ReplaceAll(lines, "\\\n", " ")) {
		tokens, _ := shlex.Split(line) // Output is not always well quoted. What comes before the fault is kept.
		for len(tokens) > 0 {
			end := slices.IndexFunc(append(tokens, ";"), afterACommand.MatchString)
			switch first := tokens[0]; {
			case beforeACommand.MatchString(first):
				tokens = tokens[1:]
				continue
			case first == "-u" && len(tokens) > 1:
				tokens = tokens[2:]
				continue
			case first == program || strings.HasSuffix(first, "bin/"+program):
				calls = append(calls, tokens[1:end:end])
			}
			tokens = tokens[min(end+1, len(tokens)):]
		}
	}
	return calls
}
