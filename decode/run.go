package decode

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
)

// Event ids are made from runs: changing these changes every stored id.
const (
	runBytes     = 6
	runBlocks    = 16
	runBlockSize = 16 << 10
)

// NewRun returns a run that has never been used.
func NewRun() string {
	var b [runBytes]byte
	rand.Read(b[:])
	return hex.EncodeToString(b[:])
}

// hashRun hashes a file's size, and blocks spread evenly from its first byte to its last.
func hashRun(file io.ReaderAt, size int64) (string, error) {
	h := sha256.New()
	h.Write(binary.BigEndian.AppendUint64(nil, uint64(size)))
	blocks, length := int64(runBlocks), int64(runBlockSize)
	if size <= blocks*length {
		blocks, length = 1, size
	}
	block := make([]byte, length)
	for i := range blocks {
		if _, err := file.ReadAt(block, (size-length)*i/(runBlocks-1)); err != nil {
			return "", brokenRead(err)
		}
		h.Write(block)
	}
	return hex.EncodeToString(h.Sum(nil)[:runBytes]), nil
}

func playlistRun(url string, duration int64) string {
	sum := sha256.Sum256(fmt.Append(nil, url, " ", duration))
	return hex.EncodeToString(sum[:runBytes])
}
