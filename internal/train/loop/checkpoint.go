package loop

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"

	"situ/internal/replace"
)

// A checkpoint is a line of JSON; then the values, the optimiser's moments and the best values, as little-endian
// float32; then the CRC-32 of all that.
const checkpointFormat = "situ.checkpoint/1"

type header struct {
	Format, Key string
	History
}

func (r *Run) key() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, r.Key, r.Schedule)))
}

func (r *Run) save() error {
	if r.Checkpoint == "" {
		return nil
	}
	return replace.File(r.Checkpoint, func(file io.Writer) error {
		sum := crc32.NewIEEE()
		w := io.MultiWriter(file, sum)
		err := cmp.Or(json.NewEncoder(w).Encode(header{checkpointFormat, r.key(), r.history}), r.Parameters.WriteValues(w), r.Parameters.WriteMoments(w))
		_, last := w.Write(r.best.Bytes())
		return cmp.Or(err, last, binary.Write(file, binary.LittleEndian, sum.Sum32()))
	})
}

func (r *Run) resume() error {
	if r.Checkpoint == "" {
		return nil
	}
	replace.Sweep(r.Checkpoint)
	file, err := os.Open(r.Checkpoint)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	if err := r.read(bufio.NewReader(file)); err != nil {
		return fmt.Errorf("%s %w; remove it to start again", r.Checkpoint, err)
	}
	if r.Resumed != nil {
		r.Resumed(r.history)
	}
	return nil
}

func (r *Run) read(file *bufio.Reader) error {
	var h header
	line, _ := file.ReadBytes('\n')
	switch {
	case json.Unmarshal(line, &h) != nil || h.Format != checkpointFormat:
		return errors.New("is not in the format " + checkpointFormat)
	case h.Key != r.key():
		return errors.New("is from a run with other data or settings")
	}
	sum := crc32.NewIEEE()
	sum.Write(line)
	rest := io.TeeReader(file, sum)
	err := cmp.Or(r.Parameters.ReadValues(rest), r.Parameters.ReadMoments(rest))
	if r.best = (bytes.Buffer{}); len(h.Held) > 0 {
		err = cmp.Or(err, r.Parameters.WriteValues(&r.best)) // Only to make room.
		_, failure := io.ReadFull(rest, r.best.Bytes())
		err = cmp.Or(err, failure)
	}
	var stored uint32
	if err != nil || binary.Read(file, binary.LittleEndian, &stored) != nil || stored != sum.Sum32() {
		return errors.New("is damaged")
	}
	r.history = h.History
	return nil
}
