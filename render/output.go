package render

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// mark is the comment near the start of every render, by which one may be replaced.
const mark = "Drawn by situ run --render"

// output is the file that is written.
type output struct {
	path    string
	encoder *encoder // nil until the first picture gives the size
}

func createOutput(input, path string) (*output, error) {
	o := &output{path: path}
	if !strings.EqualFold(filepath.Ext(path), ".mp4") {
		return nil, o.failure(errors.New("its name must end in .mp4"))
	}
	if existing, err := os.Stat(path); err == nil {
		if source, err := os.Stat(input); err == nil && os.SameFile(source, existing) {
			return nil, o.failure(errors.New("it is the video to be read"))
		}
		if !existing.Mode().IsRegular() || existing.Size() > 0 && !isRender(path) {
			return nil, o.failure(errors.New("it exists, and is not an earlier render"))
		}
	}
	// An earlier render stays until there is a frame to replace it with.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return nil, o.failure(err)
	}
	return o, o.failure(file.Close())
}

func isRender(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 4096))
	return bytes.Contains(head, []byte(mark))
}

// failure names the file in an error, which may be nil.
func (o *output) failure(err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot render to %s: %w", o.path, err)
}

func (o *output) write(picture *image.RGBA, at time.Duration) (err error) {
	if o.encoder == nil {
		if o.encoder, err = newEncoder(toFile(o.path), picture.Rect.Dx(), picture.Rect.Dy()); err != nil {
			return err
		}
	}
	return o.encoder.write(picture, at)
}

func (o *output) close() error {
	if o.encoder != nil {
		return o.encoder.close()
	}
	if info, err := os.Stat(o.path); err == nil && info.Size() == 0 {
		return os.Remove(o.path)
	}
	return nil
}
