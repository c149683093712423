package testenv

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Server is a program that runs until it is killed. It ends with the test, or with the test's process.
type Server struct {
	t     testing.TB
	args  []string
	ready func() bool
	kill  context.CancelFunc
	// running ends when the process has.
	running context.Context
}

// Serve starts a program, and waits until it is ready.
func Serve(t testing.TB, ready func() bool, args ...string) *Server {
	t.Helper()
	s := &Server{t: t, args: args, ready: ready}
	t.Cleanup(s.Kill)
	s.Start()
	return s
}

// Start starts the program again, after Kill.
func (s *Server) Start() {
	s.t.Helper()
	alive, kill := context.WithCancel(context.Background())
	running, exited := context.WithCancelCause(context.Background())
	s.kill, s.running = kill, running
	cmd := tied(alive, s.args[0], s.args[1:]...)
	cmd.Dir = s.t.TempDir()
	log, err := os.Create(filepath.Join(cmd.Dir, "log"))
	require.NoError(s.t, err)
	cmd.Stdout, cmd.Stderr = log, log
	go func() { defer log.Close(); exited(runTied(cmd)) }()
	for deadline := time.Now().Add(3 * time.Minute); !s.ready(); time.Sleep(100 * time.Millisecond) {
		if running.Err() != nil || time.Now().After(deadline) {
			output, _ := os.ReadFile(log.Name())
			require.FailNow(s.t, "a server did not start", "%q: %v\n%s", s.args, context.Cause(running), output)
		}
	}
}

// Kill returns when the program has gone.
func (s *Server) Kill() {
	s.kill()
	<-s.running.Done()
}

// Listens returns a test of whether a TCP address takes connections.
func Listens(address string) func() bool {
	return func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}
}

func tied(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	// A script's children share its process group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// runTied holds its thread, since Pdeathsig fires when the thread that started the command ends.
func runTied(cmd *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return cmd.Run()
}

var givenPorts sync.Map

// FreePorts returns even ports of the loopback that are free, as is the next after each. They lie below those
// that the kernel gives to clients, so that a server can stop and have its port back.
func FreePorts(t testing.TB, count int) (ports []string) {
	t.Helper()
	for len(ports) < count {
		port := 10000 + 2*rand.IntN(11000)
		if _, given := givenPorts.LoadOrStore(port, true); !given && !Listens(fmt.Sprint("127.0.0.1:", port))() {
			ports = append(ports, strconv.Itoa(port))
		}
	}
	return ports
}
