// Package yamlfile reads the YAML files that people write, and names the line of each fault.
// No error of its own quotes a value, which might be a password.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"unicode/utf8"
)

// Load reads a file of at most maxMiB mebibytes. Errors start with the file and line.
func Load(path string, maxMiB int, read Reader) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, int64(maxMiB)<<20+1))
	if err != nil {
		return err
	}
	if len(text) > maxMiB<<20 {
		return fmt.Errorf("%s: the file may be at most %d MiB", path, maxMiB)
	}
	return Parse(path, text, read)
}

// Parse is Load for text that is at hand.
func Parse(name string, text []byte, read Reader) error {
	err := readDocument(text, read)
	if err == nil {
		return nil
	}
	if located, ok := errors.AsType[*lineError](err); ok {
		name = fmt.Sprintf("%s:%d", name, located.line)
	}
	return fmt.Errorf("%s: %w%s", name, err, hint(text))
}

// slips are what editors and web pages put in a file, and what the parser's errors do not name.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("^\ufeff?```"), "is a Markdown fence; remove it"},
	{regexp.MustCompile(`^ *\t\s*[^\s#]`), "is indented with a tab; use spaces"},
	{regexp.MustCompile(`^([ -]*|[^#:]*:)[\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}]`), "has a no-break or other special space; type a plain one"},
}

// hint names a file's first slip, if it has one.
func hint(text []byte) string {
	if bytes.IndexByte(text, 0) >= 0 { // UTF-16, which the parser reads.
		return ""
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) {
			return fmt.Sprintf(" (line %d is not UTF-8; save the file in that encoding)", number)
		}
		for _, slip := range slips {
			if slip.pattern.Match(line) {
				return fmt.Sprintf(" (line %d %s)", number, slip.advice)
			}
		}
	}
	return ""
}
