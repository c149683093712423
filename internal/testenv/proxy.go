package testenv

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Fault is what a proxy does to one request.
type Fault int

// The faults.
const (
	Pass Fault = iota
	LoseRequest
	LoseReply
	Stall
)

// Request is one that Kafka's clients send, without its size.
type Request []byte

func (r Request) isProduce() bool { return binary.BigEndian.Uint16(r) == 0 }

// IsCommit reports whether it commits a group's offsets.
func (r Request) IsCommit() bool { return binary.BigEndian.Uint16(r) == 8 }

// Acks reads a produce request of versions 3 to 8: a header, a client id, a null transaction id, then acks.
func (r Request) Acks() int16 {
	return int16(binary.BigEndian.Uint16(r[10+binary.BigEndian.Uint16(r[8:])+2:]))
}

// Proxy stands before a broker, and advertises itself in the broker's place.
type Proxy struct {
	Addr, broker string
	rule         atomic.Pointer[func(Request) Fault]
}

// NewProxy starts a proxy, which ends with the test.
func NewProxy(t testing.TB, broker string, rule func(Request) Fault) *Proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	p := &Proxy{Addr: listener.Addr().String(), broker: broker}
	p.Set(rule)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p
}

// Set changes the rule.
func (p *Proxy) Set(rule func(Request) Fault) { p.rule.Store(&rule) }

// Always is the rule of one fault.
func Always(f Fault) func(Request) Fault { return func(Request) Fault { return f } }

// OnProduce applies a rule to produce requests alone.
func OnProduce(rule func(Request) Fault) func(Request) Fault {
	return func(r Request) Fault {
		if r.isProduce() {
			return rule(r)
		}
		return Pass
	}
}

func (p *Proxy) serve(client net.Conn) {
	defer client.Close()
	broker, err := net.Dial("tcp", p.broker)
	if err != nil {
		return
	}
	defer broker.Close()
	for {
		frame := readFrame(client)
		if frame == nil {
			return
		}
		f := (*p.rule.Load())(frame[4:])
		if f == Stall {
			_, _ = io.Copy(io.Discard, client)
		}
		if f == Stall || f == LoseRequest {
			return
		}
		_, _ = broker.Write(frame)
		reply := readFrame(broker)
		if reply == nil || f == LoseReply {
			return
		}
		_, _ = client.Write(bytes.ReplaceAll(reply, advertised(p.broker), advertised(p.Addr)))
	}
}

// advertised is an address as metadata carries it: the host's text, then the port in four bytes.
func advertised(addr string) []byte {
	a := netip.MustParseAddrPort(addr)
	return binary.BigEndian.AppendUint32([]byte(a.Addr().String()), uint32(a.Port()))
}

// readFrame returns a size and that many bytes, or nil.
func readFrame(r io.Reader) []byte {
	frame := make([]byte, 4)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil
	}
	frame = append(frame, make([]byte, binary.BigEndian.Uint32(frame))...)
	if _, err := io.ReadFull(r, frame[4:]); err != nil {
		return nil
	}
	return frame
}
