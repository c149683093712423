package checkpoint

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
)

const (
	// legacyMagic is the low 64 bits of the number that opens PyTorch's legacy format.
	legacyMagic = 0x1950a86a20f9469cfc6c%(1<<64) - 1<<64
	// maxNesting bounds the dictionaries that are searched for tensors, and maxName their keys.
	maxNesting, maxName = 8, 256
)

// elementBytes has PyTorch's types of storage.
var elementBytes = map[string]int{
	"Double": 8, "Long": 8, "Float": 4, "Int": 4, "Half": 2, "BFloat16": 2, "Short": 2, "Char": 1, "Byte": 1, "Bool": 1,
	"ComplexDouble": 16, "ComplexFloat": 8,
}

// collector gathers the tensors of an unpickled value.
type collector struct {
	tensors  map[string]*tensor
	storages map[string]*storage
	seen     map[*object]bool
}

// collect also notes each storage that the pickle refers to, since a legacy file gives their types nowhere else.
func collect(u *unpickler, root any) collector {
	c := collector{map[string]*tensor{}, map[string]*storage{}, map[*object]bool{}}
	for _, reference := range u.references {
		if item[string](reference, 0) == "storage" {
			element := strings.TrimSuffix(strings.TrimPrefix(string(item[global](reference, 1)), "torch."), "Storage")
			c.storages[item[string](reference, 2)] = &storage{element: element}
		}
	}
	c.add(nil, root)
	return c
}

func (c collector) add(keys []string, value any) {
	o, ok := value.(*object)
	if !ok {
		return
	}
	if t := c.tensor(o); t != nil && len(keys) > 0 {
		must(len(t.shape) == len(t.strides), errDamaged)
		c.tensors[strings.Join(keys, ".")] = t
		return
	}
	if c.seen[o] || len(keys) == maxNesting {
		return
	}
	c.seen[o] = true
	entries := o.entries
	if o.class == "collections.OrderedDict" && len(o.items) > 0 { // Python 2 passes it a list of pairs.
		for _, pair := range item[*object](o, 0).items {
			must(len(as[*object](pair).items) == 2, errDamaged)
			entries = append(entries, as[*object](pair).items...)
		}
	}
	for entry := range slices.Chunk(entries, 2) {
		if key, ok := entry[0].(string); ok && len(key) <= maxName {
			c.add(append(keys, key), entry[len(entry)-1])
		}
	}
}

// tensor returns nil for any other object.
func (c collector) tensor(o *object) *tensor {
	if o.class == "torch._utils._rebuild_parameter" {
		o = item[*object](o, 0)
	}
	switch strings.Replace(string(o.class), "numpy._core", "numpy.core", 1) {
	case "torch._utils._rebuild_tensor", "torch._utils._rebuild_tensor_v2":
		reference := item[*object](o, 0)
		t := &tensor{c.storages[item[string](reference, 2)], count(o, 1), extents(item[*object](o, 2)), extents(item[*object](o, 3))}
		must(t.storage != nil, errDamaged)
		if view, ok := reference.items[len(reference.items)-1].(*object); ok { // Before PyTorch 0.4, a storage could be part of another.
			t.offset += count(view, 1)
		}
		return t
	case "numpy.core.multiarray._reconstruct":
		state := as[*object](o.state)
		return array(item[*object](state, 1), item[*object](state, 2), item[int64](state, 3) != 0, item[any](state, 4))
	case "numpy.core.numeric._frombuffer":
		return array(item[*object](o, 2), item[*object](o, 1), item[string](o, 3) == "F", o.items[0])
	}
	return nil
}

// readZip reads the format of PyTorch 1.6 on: a pickle, and a member for each storage.
func readZip(file *io.SectionReader) collector {
	archive, err := zip.NewReader(file, file.Size())
	must(err == nil, errors.New("is cut off or damaged"))
	members := map[string]*zip.File{}
	for _, member := range archive.File {
		_, name, _ := strings.Cut(member.Name, "/")
		members[name] = member
	}
	open := func(name string) *io.SectionReader {
		member := members[name]
		must(member != nil, errors.New("is a zip file, but not a whole checkpoint of PyTorch"))
		must(member.Method == zip.Store, errors.New("has been compressed again since PyTorch saved it"))
		offset, err := member.DataOffset()
		must(err == nil && offset <= file.Size() && member.CompressedSize64 <= uint64(file.Size()-offset), errDamaged)
		return io.NewSectionReader(file, offset, int64(member.CompressedSize64))
	}
	must(members["constants.pkl"] == nil, errors.New("is TorchScript: save the model's state_dict() instead"))
	u := newUnpickler(open("data.pkl"))
	c := collect(u, u.load())
	for key, s := range c.storages {
		s.data = open(path.Join("data", key))
	}
	return c
}

// readPickles reads a plain pickle, or PyTorch's legacy format: three pickles of header, the value,
// the keys of its storages, and then each storage's length and elements.
func readPickles(file *io.SectionReader) collector {
	u := newUnpickler(file)
	if first := u.load(); first != int64(legacyMagic) {
		return collect(u, first)
	}
	u.load()
	u.load()
	c := collect(u, u.load())
	keys := as[*object](u.load())
	at := file.Size() - u.left
	for _, key := range keys.items {
		s := c.storages[as[string](key)]
		must(s != nil && elementBytes[s.element] > 0, errDamaged)
		var length uint64
		must(binary.Read(io.NewSectionReader(file, at, 8), binary.LittleEndian, &length) == nil && length <= maxElements, errCutOff)
		s.data = io.NewSectionReader(file, at+8, int64(length)*int64(elementBytes[s.element]))
		at += 8 + s.data.Size()
		must(at <= file.Size(), errCutOff)
	}
	return c
}
