package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"situ/internal/yamlfile"
)

// The values of HTTP that are no address of the user's.
const (
	// DefaultHTTP is where a job with no end listens, unless it is told otherwise.
	DefaultHTTP = "127.0.0.1:9464"
	NoHTTP      = "off"
)

const minTokenBytes = 16

// API says who may call the HTTP API, and what it may open.
type API struct {
	// Token, if set, is asked of every caller.
	Token Secret
	// Protocols and Folders are those from which sources may be added.
	Protocols, Folders []string
}

var protocols = choice{"rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "rtp", "udp", "tcp", "tls", "ftp", "mmsh", "mmst"}

// cameraProtocols all make a connection to a server, and none waits for one.
func cameraProtocols() []string { return []string{"rtsp", "rtsps", "http", "https"} }

func (f folder) api(a *API) yamlfile.Reader {
	listed := []string{}
	return yamlfile.Mapping(yamlfile.Keys{
		"token": checked(f.secret(&a.Token), func() error {
			if len(a.Token) < minTokenBytes || strings.ContainsFunc(string(a.Token), func(r rune) bool { return r <= ' ' || r > '~' }) {
				return fmt.Errorf("expected %d or more ASCII characters with no spaces, such as openssl rand -hex 16 prints", minTokenBytes)
			}
			return nil
		}),
		"protocols": checked(yamlfile.OneOrMore(yamlfile.Append(&listed, protocols.parse)), func() error { a.Protocols = listed; return nil }),
		"folders":   yamlfile.OneOrMore(yamlfile.Append(&a.Folders, f.path)),
	})
}

// Listener returns the HOST:PORT that HTTP names, or "" for none. A bare port is on loopback.
func (c Config) Listener() string {
	switch {
	case c.HTTP == "" || strings.EqualFold(c.HTTP, NoHTTP):
		return ""
	case !strings.Contains(c.HTTP, ":"):
		return net.JoinHostPort("127.0.0.1", c.HTTP)
	}
	return c.HTTP
}

// IsLoopback reports whether a host's name or address can mean only this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func checkListener(text string) error {
	address := Config{HTTP: text}.Listener()
	host, port, err := net.SplitHostPort(address)
	if address != "" && (err != nil || checkBroker(net.JoinHostPort(cmp.Or(host, "any"), port)) != nil) {
		return errors.New("expected a port, HOST:PORT or off, such as 9464 or localhost:9464")
	}
	return nil
}

func (c Config) checkExposure() error {
	if host, _, err := net.SplitHostPort(c.Listener()); err == nil && !IsLoopback(host) && c.API.Token == "" {
		return errors.New("other machines could reach that address, so it needs api.token in the configuration; a bare port serves this machine alone")
	}
	return nil
}
