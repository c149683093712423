package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"situ/internal/yamlfile"
)

// Kafka says where records are published. With no brokers, they are not.
type Kafka struct {
	Brokers []string
	// FlushTimeout is how long a run that has ended waits for a broker that takes nothing.
	FlushTimeout time.Duration
	// TLS is nil for plain text.
	TLS  *TLS
	SASL SASL
	// Compression is zstd, lz4, snappy, gzip or none.
	Compression string
	Topics      Topics
	// Partitions and Replication are for the topics that situ creates. 0 is the broker's default.
	Partitions, Replication int
}

// TLS holds PEM text. Without CA the system's authorities are trusted; Cert and Key are for mutual TLS.
type TLS struct{ CA, Cert, Key Secret }

// SASL is a login to the brokers. Its Mechanism is plain, scram-sha-256 or scram-sha-512, or empty for none.
type SASL struct {
	Mechanism string
	Login
}

// Topics names each topic. The last three are a cluster's.
type Topics struct{ Events, Live, Features, Alerts, Cameras, Jobs, Failed string }

var (
	compressions = choice{"zstd", "lz4", "snappy", "gzip", "none"}
	mechanisms   = choice{"plain", "scram-sha-256", "scram-sha-512"}
)

func (f folder) kafka(k *Kafka) yamlfile.Reader {
	t := &k.Topics
	return yamlfile.Mapping(yamlfile.Keys{
		"brokers":       brokers(&k.Brokers),
		"flush_timeout": yamlfile.Scalar(&k.FlushTimeout, parseTimeout),
		"tls":           f.tls(&k.TLS),
		"sasl": checked(yamlfile.Mapping(f.login(&k.SASL.Login, yamlfile.Keys{
			"mechanism": yamlfile.Scalar(&k.SASL.Mechanism, mechanisms.parse),
		})), k.SASL.check),
		"compression": yamlfile.Scalar(&k.Compression, compressions.parse),
		"partitions":  yamlfile.Scalar(&k.Partitions, parseCount),
		"replication": yamlfile.Scalar(&k.Replication, parseCount),
		"topics": checked(yamlfile.Mapping(yamlfile.Keys{
			"events": yamlfile.Scalar(&t.Events, parseName), "live": yamlfile.Scalar(&t.Live, parseName),
			"features": yamlfile.Scalar(&t.Features, parseName), "alerts": yamlfile.Scalar(&t.Alerts, parseName),
			"cameras": yamlfile.Scalar(&t.Cameras, parseName), "jobs": yamlfile.Scalar(&t.Jobs, parseName), "failed": yamlfile.Scalar(&t.Failed, parseName),
		}), t.check),
	})
}

// tls reads a switch, or the certificates, which switch it on.
func (f folder) tls(into **TLS) yamlfile.Reader {
	return func(key string, n *yaml.Node) error {
		t, on := &TLS{}, true
		read := yamlfile.Scalar(&on, parseSwitch)
		if n.Kind == yaml.MappingNode {
			read = checked(yamlfile.Mapping(yamlfile.Keys{"ca": f.pem(&t.CA), "cert": f.pem(&t.Cert), "key": f.pem(&t.Key)}),
				func() error { _, err := t.Config(); return err })
		}
		err := read(key, n)
		if on {
			*into = t
		}
		return err
	}
}

// Config returns the settings of a client, or nil for plain text.
func (t *TLS) Config() (*tls.Config, error) {
	if t == nil {
		return nil, nil
	}
	c := &tls.Config{}
	if t.CA != "" {
		if c.RootCAs = x509.NewCertPool(); !c.RootCAs.AppendCertsFromPEM([]byte(t.CA)) {
			return nil, errors.New("ca: expected certificates in PEM; convert a JKS or PKCS #12 store first")
		}
	}
	if t.Cert+t.Key != "" {
		pair, err := tls.X509KeyPair([]byte(t.Cert), []byte(t.Key))
		if err != nil {
			return nil, fmt.Errorf("expected cert and its key, in PEM and not encrypted (%w)", err)
		}
		c.Certificates = []tls.Certificate{pair}
	}
	return c, nil
}

func (s *SASL) check() error {
	if s.Mechanism == "" || s.Username == "" || s.Password == "" {
		return errors.New("expected a mechanism, a username and a password")
	}
	return nil
}

func (t *Topics) check() error {
	names := []string{t.Events, t.Live, t.Features, t.Alerts, t.Cameras, t.Jobs, t.Failed}
	if slices.Sort(names); len(slices.Compact(names)) < len(names) {
		return errors.New("expected a different name for each topic")
	}
	return nil
}

var namePattern = regexp.MustCompile(`^[\w.-]{1,249}$`)

func parseName(text string) (string, error) {
	if !namePattern.MatchString(text) || text == "." || text == ".." {
		return "", errors.New(`expected at most 249 letters, digits, ".", "_" and "-"`)
	}
	return text, nil
}

// brokers reads a list of addresses, or one string of them with commas, as Kafka's own clients take.
func brokers(into *[]string) yamlfile.Reader {
	return yamlfile.OneOrMore(yamlfile.Scalar(into, func(text string) ([]string, error) {
		all := *into
		for address := range strings.SplitSeq(text, ",") {
			address = strings.TrimSpace(address)
			if err := checkBroker(address); err != nil {
				return nil, err
			}
			all = append(all, address)
		}
		return all, nil
	}))
}

var hostPattern = regexp.MustCompile(`^[\w.:%-]+$`)

func checkBroker(address string) error {
	host, port, err := net.SplitHostPort(address)
	if err == nil && hostPattern.MatchString(host) {
		if n, err := strconv.ParseUint(port, 10, 16); err == nil && n > 0 {
			return nil
		}
	}
	return errors.New("expected HOST:PORT, such as localhost:9092")
}

// checkListener takes an address with no host too, which means every interface.
