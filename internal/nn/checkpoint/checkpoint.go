// Package checkpoint reads weights as their authors publish them: PyTorch's zip and legacy files, pickles of
// NumPy arrays as Caffe2 wrote them, and safetensors. It runs no code from any of them.
package checkpoint

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"situ/internal/nn"
)

// File is a checkpoint that can list its tensors. Those in nested dictionaries have the keys joined by dots.
type File interface {
	nn.Checkpoint
	// Names is sorted.
	Names() []string
}

// Open finds a file's format from its content. The id must identify that content, and the file closes when it becomes garbage.
func Open(path, id string) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var start [512]byte
	if _, err := file.ReadAt(start[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if start[8] == '{' && string(start[4:8]) == "\x00\x00\x00\x00" {
		return nn.OpenSafetensors(path, id)
	}
	tensors, err := read(io.NewSectionReader(file, 0, info.Size()), string(start[:]))
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return pickled{id, tensors}, nil
}

// read's errors follow the file's name.
func read(file *io.SectionReader, start string) (tensors map[string]*tensor, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case fault:
			tensors, err = nil, failure.error
		default:
			panic(failure)
		}
	}()
	var c collector
	switch {
	case strings.HasPrefix(start, "PK\x03\x04"):
		c = readZip(file)
	case strings.HasPrefix(start, "version https://git-lfs"):
		return nil, errors.New("is a Git LFS pointer, not the weights: run git lfs pull")
	case strings.HasPrefix(start, "\x1f\x8b"), strings.Contains(start, "ustar"):
		return nil, errors.New("is an archive, or from PyTorch before 0.1.10: unpack it, or load it and save it again")
	case strings.IndexByte("\x80(}c", start[0]) >= 0:
		c = readPickles(file)
	default:
		return nil, errors.New("is not a checkpoint of PyTorch or Caffe2, nor safetensors")
	}
	if len(c.tensors) == 0 {
		return nil, errors.New("holds no dictionary of tensors: save the model's state_dict(), not the model")
	}
	return c.tensors, nil
}

// pickled is a File in any format but safetensors.
type pickled struct {
	id      string
	tensors map[string]*tensor
}

func (p pickled) ID() string { return p.id }

func (p pickled) Names() []string { return slices.Sorted(maps.Keys(p.tensors)) }

func (p pickled) Shape(name string) (nn.Shape, bool) {
	t, ok := p.tensors[name]
	if !ok {
		return nil, false
	}
	return t.shape, true
}

func (p pickled) Read(name string) ([]float32, error) {
	t, ok := p.tensors[name]
	if !ok {
		return nil, fmt.Errorf("the checkpoint has no tensor %s", name)
	}
	values, err := t.read()
	if err != nil {
		return nil, fmt.Errorf("tensor %s %w", name, err)
	}
	return values, nil
}
