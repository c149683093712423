// Package jsonfile reads data sets as people save them: one JSON list, or a value a line, in UTF-8 or UTF-16, perhaps gzipped.
package jsonfile

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxMiB is the most text that a file may hold. VidSitu's and VisualCOMET's largest files are well below it.
const MaxMiB = 512

// Text returns a file's text as UTF-8. The name "-" is standard input, and one that ends in .gz is unpacked.
func Text(name string) (data []byte, err error) {
	var r io.Reader = os.Stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		r = file
	}
	if strings.HasSuffix(name, ".gz") {
		if r, err = gzip.NewReader(r); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	switch data, err = io.ReadAll(io.LimitReader(transform.NewReader(r, encoding.BOMOverride(transform.Nop)), MaxMiB<<20+1)); {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case len(data) > MaxMiB<<20:
		return nil, fmt.Errorf("%s: it is over %d MiB; split it", name, MaxMiB)
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		return nil, fmt.Errorf("%s: it is not UTF-8 text; save it as that", name)
	}
	return data, nil
}

// Read gives a file's values to parse, and names the file in any error.
func Read[T any](name string, parse func([]json.RawMessage) (T, error)) (result T, err error) {
	data, err := Text(name)
	if err != nil {
		return result, err
	}
	values, err := Values(data)
	if err == nil {
		result, err = parse(values)
	}
	if err != nil {
		return result, fmt.Errorf("%s: %w", name, err)
	}
	return result, nil
}

// Values returns the elements of the lists in data, and whatever stands outside a list. There is at least one.
func Values(data []byte) (values []json.RawMessage, err error) {
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var value json.RawMessage
		var list []json.RawMessage
		start := decoder.InputOffset()
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF) && len(values) == 0:
			return nil, errors.New("it is empty")
		case errors.Is(err, io.EOF):
			return values, nil
		case err != nil:
			return nil, located(data, start)
		case value[0] == '[' && json.Unmarshal(value, &list) == nil:
			values = append(values, list...)
		default:
			values = append(values, value)
		}
	}
}

// located describes the fault in the value at start. A decoder's own offsets leave out the spaces between values.
func located(data []byte, start int64) error {
	err := json.Unmarshal(data[start:], new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		start += syntax.Offset - 1
	}
	return fmt.Errorf("not JSON, on line %d: %w", 1+bytes.Count(data[:start], []byte("\n")), err)
}

// Fold reduces a name to its letters and digits, in lower case.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.N) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Tidy leaves single spaces between words, and none around them.
func Tidy(text string) string { return strings.Join(strings.Fields(text), " ") }

// Object is a JSON object whose keys are found whatever their case, spacing and punctuation.
// It remembers the first fault, so that several fields can be read before one check.
type Object struct {
	Err    error
	fields map[string]json.RawMessage
}

// Open reads an object.
func Open(raw json.RawMessage) *Object {
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) != nil || fields == nil {
		return &Object{Err: errors.New("is not an object")}
	}
	o := &Object{fields: make(map[string]json.RawMessage, len(fields))}
	for key, value := range fields {
		if o.Has(key) {
			return &Object{Err: fmt.Errorf("has the field %q twice, in different spellings", Fold(key))}
		}
		o.fields[Fold(key)] = value
	}
	return o
}

// Has reports whether there is such a field.
func (o *Object) Has(key string) bool { return o.fields[Fold(key)] != nil }

// Get reads a field, if it is there. What says what it should be.
func (o *Object) Get(key, what string, value any) {
	if o.Has(key) && json.Unmarshal(o.fields[Fold(key)], value) != nil {
		o.Fail("has a field %s that is not %s", key, what)
	}
}

// Optional returns a field's text, tidied.
func (o *Object) Optional(key string) (text string) {
	o.Get(key, "text", &text)
	return Tidy(text)
}

// Required is Optional for a field that must have some text.
func (o *Object) Required(key string) string {
	text := o.Optional(key)
	if text == "" {
		o.Fail("has no %s", key)
	}
	return text
}

// Fail notes a fault, unless there is one already.
func (o *Object) Fail(format string, args ...any) {
	if o.Err == nil {
		o.Err = fmt.Errorf(format, args...)
	}
}
