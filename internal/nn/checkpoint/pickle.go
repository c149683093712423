package checkpoint

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"strconv"
	"strings"
)

// maxOperations bounds a pickle's memory. The largest checkpoints have a few hundred thousand.
const maxOperations = 5_000_000

var (
	errCutOff  = errors.New("is cut off")
	errDamaged = errors.New("is damaged")
)

// fault carries an error from deep in a file's structure up to Open.
type fault struct{ error }

func must(ok bool, err error) {
	if !ok {
		panic(fault{err})
	}
}

// global is the full name of a Python class or function.
type global string

// object is a container, or a call that Python would have made. No call is ever made here.
type object struct {
	class global
	// items holds a sequence's members or a call's arguments, and entries a dictionary's keys and values in turn.
	items, entries []any
	state          any
}

// as returns a value that must have the given type.
func as[T any](value any) T {
	typed, ok := value.(T)
	must(ok, errDamaged)
	return typed
}

// item returns one of an object's items.
func item[T any](o *object, index int) T {
	must(index < len(o.items), errDamaged)
	return as[T](o.items[index])
}

// unpickler reads Python's pickles, of protocols 0 to 5, as plain data: int64, string, global and *object.
// Bytes become strings, and values that no tensor needs become nil.
type unpickler struct {
	in *bufio.Reader
	// left is how many bytes have not been read.
	left  int64
	stack []any
	marks []int
	memo  map[int64]any
	// references lists the persistent ids read so far, by which PyTorch refers to storages.
	references []*object
}

func newUnpickler(in *io.SectionReader) *unpickler {
	return &unpickler{in: bufio.NewReader(in), left: in.Size()}
}

// load reads the next pickle.
func (u *unpickler) load() any {
	u.stack, u.marks, u.memo = nil, nil, map[int64]any{}
	for range maxOperations {
		switch op := byte(u.number(1)); {
		case op == '.':
			return u.pop()
		case !u.pushValue(op) && !u.compose(op) && !u.arrange(op):
			panic(fault{errDamaged})
		}
	}
	panic(fault{errors.New("holds more than 5 million objects")})
}

// pushValue does the operations that carry a value. Python's pickletools describes each.
func (u *unpickler) pushValue(op byte) bool {
	var value any
	switch op {
	case 'N':
	case 'F':
		u.line()
	case 'G':
		u.text(8)
	case 0x88, 0x89:
		value = int64(0x89 - op)
	case 'K':
		value = u.number(1)
	case 'M':
		value = u.number(2)
	case 'J':
		value = int64(int32(u.number(4)))
	case 'I', 'L':
		value, _ = strconv.ParseInt(strings.TrimSuffix(u.line(), "L"), 10, 64)
	case 0x8a:
		value = signed(u.text(u.number(1)))
	case 'U', 'C', 0x8c:
		value = u.text(u.number(1))
	case 'T', 'B', 'X':
		value = u.text(u.number(4))
	case 0x8d, 0x8e, 0x96:
		value = u.text(u.number(8))
	case 'S':
		line := u.line()
		must(len(line) >= 2, errDamaged)
		value = unescape(line[1:len(line)-1], false)
	case 'V':
		value = unescape(u.line(), true)
	case 'c':
		value = global(u.line() + "." + u.line())
	default:
		return false
	}
	u.stack = append(u.stack, value)
	return true
}

// compose does the operations that make a value of others.
func (u *unpickler) compose(op byte) bool {
	var value any
	switch op {
	case ')', ']', '}', 0x8f:
		value = &object{}
	case 0x85, 0x86, 0x87:
		value = &object{items: u.take(int(op - 0x84))}
	case 't', 'l', 0x91:
		value = &object{items: u.marked()}
	case 'd':
		value = &object{entries: u.marked()}
	case 'Q':
		value = u.pop()
		u.references = append(u.references, as[*object](value))
	case 0x93:
		names := u.take(2)
		value = global(as[string](names[0]) + "." + as[string](names[1]))
	case 'R', 0x81:
		call := u.take(2)
		class, _ := call[0].(global)
		value = &object{class: class, items: as[*object](call[1]).items}
	default:
		return false
	}
	u.stack = append(u.stack, value)
	return true
}

// arrange does the operations that change an object, the stack or the memo.
func (u *unpickler) arrange(op byte) bool {
	switch op {
	case 0x80:
		u.text(1)
	case 0x95:
		u.text(8)
	case 0x98:
	case '(':
		u.marks = append(u.marks, len(u.stack))
	case '0':
		u.pop()
	case 'a':
		u.extend(u.take(1), nil)
	case 'e', 0x90:
		u.extend(u.marked(), nil)
	case 's':
		u.extend(nil, u.take(2))
	case 'u':
		u.extend(nil, u.marked())
	case 'b':
		state := u.pop()
		as[*object](u.top()).state = state
	case 'p', 'q', 'r', 0x94:
		u.memo[u.memoKey(op)] = u.top()
	case 'g', 'h', 'j':
		value, ok := u.memo[u.memoKey(op)]
		must(ok, errDamaged)
		u.stack = append(u.stack, value)
	default:
		return false
	}
	return true
}

func (u *unpickler) memoKey(op byte) int64 {
	switch op {
	case 'q', 'h':
		return u.number(1)
	case 'r', 'j':
		return u.number(4)
	case 'p', 'g':
		key, err := strconv.ParseInt(u.line(), 10, 64)
		must(err == nil, errDamaged)
		return key
	}
	return int64(len(u.memo))
}

func (u *unpickler) extend(items, entries []any) {
	o := as[*object](u.top())
	o.items, o.entries = append(o.items, items...), append(o.entries, entries...)
}

func (u *unpickler) top() any {
	must(len(u.stack) > 0, errDamaged)
	return u.stack[len(u.stack)-1]
}

func (u *unpickler) pop() any { return u.take(1)[0] }

func (u *unpickler) take(count int) []any {
	rest := len(u.stack) - count
	must(count >= 0 && rest >= 0, errDamaged)
	taken := append([]any(nil), u.stack[rest:]...)
	u.stack = u.stack[:rest]
	return taken
}

// marked takes all that lies above the last mark.
func (u *unpickler) marked() []any {
	must(len(u.marks) > 0, errDamaged)
	mark := u.marks[len(u.marks)-1]
	u.marks = u.marks[:len(u.marks)-1]
	return u.take(len(u.stack) - mark)
}

func (u *unpickler) text(size int64) string {
	must(size >= 0 && size <= u.left, errCutOff)
	var b strings.Builder
	b.Grow(int(size))
	for b.Len() < int(size) {
		part, err := u.in.Peek(min(int(size)-b.Len(), u.in.Size()))
		must(err == nil, err)
		b.Write(part)
		_, _ = u.in.Discard(len(part))
	}
	u.left -= size
	return b.String()
}

func (u *unpickler) number(size int64) int64 {
	var raw [8]byte
	copy(raw[:], u.text(size))
	return int64(binary.LittleEndian.Uint64(raw[:]))
}

func (u *unpickler) line() string {
	line, err := u.in.ReadString('\n')
	must(err == nil, errCutOff)
	u.left -= int64(len(line))
	return line[:len(line)-1]
}

// signed reads a little-endian number of any length, modulo 2^64.
func signed(raw string) (value int64) {
	if len(raw) > 0 {
		value = int64(int8(raw[len(raw)-1]))
	}
	for i := len(raw) - 2; i >= 0; i-- {
		value = value<<8 | int64(raw[i])
	}
	return value
}

// unescape undoes protocol 0's backslashes. Its unicode is Latin-1 apart from those, and becomes UTF-8.
func unescape(text string, unicode bool) string {
	var out []byte
	for len(text) > 0 {
		r, rest := rune(text[0]), text[1:]
		if r == '\\' {
			var err error
			r, _, rest, err = strconv.UnquoteChar(text, '\'')
			must(err == nil, errDamaged)
		}
		if text = rest; unicode {
			out = append(out, string(r)...)
		} else {
			out = append(out, byte(r))
		}
	}
	return string(out)
}
