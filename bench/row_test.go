package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"situ/internal/testenv"
)

// row is a row of the table that make bench prints, with its times in seconds.
type row struct {
	What   string  `json:"what"`
	Input  string  `json:"input"`
	Ours   float64 `json:"ours"`
	Beside string  `json:"beside"`
	Theirs float64 `json:"theirs"`
}

// report prints a row for rows/timing.py.
func report(b *testing.B, r row) {
	line, err := json.Marshal(r)
	require.NoError(b, err)
	fmt.Printf("\n%s\n", line)
}

func timed(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds()
}

func median(count int, work func(int)) float64 {
	var took []float64
	for i := range count {
		took = append(took, timed(func() { work(i) }))
	}
	return quantile(took, 0.5)
}

// command is bin/situ on the CPU.
func command(b *testing.B, args ...string) *exec.Cmd {
	situ := exec.Command(testenv.Root(b, "bin", "situ"), append(args, "--device", "cpu", "--log-level", "error")...)
	situ.Stderr = os.Stderr
	return situ
}

// bareServer does the least that an HTTP server can.
func bareServer(b *testing.B, answer func() []byte) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = w.Write(answer())
	}))
	b.Cleanup(server.Close)
	return server
}
