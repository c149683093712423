package kafka_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"hash"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"situ/config"
	"situ/internal/testenv"
	"situ/sinks/kafka"
)

// selfSigned writes a certificate for the loopback, with its key, to one PEM file.
func selfSigned(t *testing.T, name string) (both, certificate string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	return write(t, append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), public...)), write(t, public)
}

func write(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

// The broker has a listener for TLS, one for mutual TLS, and one for SASL over TLS.
func TestSecuredBrokers(t *testing.T) {
	t.Parallel()
	const password = "QZ7=s,ecret"
	server, authority := selfSigned(t, "broker")
	client, clientAuthority := selfSigned(t, "situ")
	ports := testenv.FreePorts(t, 3)
	broker := testenv.KafkaWith(t, func(listeners string) string {
		return fmt.Sprintf(`listeners=%[1]s,SSL://127.0.0.1:%[2]s,MUTUAL://127.0.0.1:%[3]s,SASL_SSL://127.0.0.1:%[4]s
advertised.listeners=%[1]s,SSL://127.0.0.1:%[2]s,MUTUAL://127.0.0.1:%[3]s,SASL_SSL://127.0.0.1:%[4]s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,MUTUAL:SSL,SASL_SSL:SASL_SSL
ssl.keystore.type=PEM
ssl.keystore.location=%[5]s
ssl.truststore.type=PEM
ssl.truststore.location=%[6]s
listener.name.mutual.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_situ="%[7]s";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
`, listeners, ports[0], ports[1], ports[2], server, clientAuthority, password)
	})
	for mechanism, digest := range map[kafkago.ScramMechanism]func() hash.Hash{kafkago.ScramMechanismSha256: sha256.New, kafkago.ScramMechanismSha512: sha512.New} {
		salted, err := pbkdf2.Key(digest, password, []byte("salt"), 4096, digest().Size())
		require.NoError(t, err)
		response, err := admin(t, broker).AlterUserScramCredentials(t.Context(), &kafkago.AlterUserScramCredentialsRequest{
			Upsertions: []kafkago.UserScramCredentialsUpsertion{{Name: "situ", Mechanism: mechanism, Iterations: 4096, Salt: []byte("salt"), SaltedPassword: salted}},
		})
		require.NoError(t, err)
		require.NoError(t, response.Results[0].Error)
	}
	load := func(listener int, rest string) config.Kafka {
		c, err := config.Load(write(t, fmt.Appendf(nil, "kafka: {brokers: '127.0.0.1:%s', partitions: 2, topics: {events: site.all}, %s}", ports[listener], rest)))
		require.NoError(t, err)
		return c.Kafka
	}
	tls := "tls: {ca: " + authority + "}"
	login := func(mechanism, password string) string {
		return fmt.Sprintf("%s, sasl: {mechanism: %s, username: situ, password: {file: %s}}", tls, mechanism, write(t, []byte(password+"\n")))
	}

	good := map[string]config.Kafka{
		"tls":       load(0, tls+", compression: none"),
		"mutual":    load(1, fmt.Sprintf("tls: {ca: %s, cert: %s, key: {file: %s}}, compression: gzip", authority, clientAuthority, client)),
		"plain":     load(2, login("PLAIN", password)+", compression: lz4"),
		"scram-256": load(2, login("SCRAM-SHA-256", password)+", compression: snappy"),
		"scram-512": load(2, login("scram-sha-512", password)),
	}
	for name, c := range good {
		s := open(t, t.TempDir())
		commit(t, s, name, 0, 8)
		relay, err := kafka.Start(s, c, zap.NewNop())
		require.NoError(t, err)
		require.NoError(t, relay.Flush(t.Context()), name)
		relay.Close()

		// A consumer group makes connections of its own.
		client, err := kafka.NewClient(c)
		require.NoError(t, err)
		partitions, err := client.Dialer(patient).LookupPartitions(t.Context(), "tcp", c.Brokers[0], "site.all")
		require.NoError(t, err)
		assert.Len(t, partitions, 2)
	}
	messages := broker.Consume(t, "site.all")
	for name := range good {
		assert.Equal(t, ids(name, 0), received(t, messages, name))
	}

	for i, c := range []struct {
		config.Kafka
		cause string
	}{
		{load(0, ""), "plain-text Kafka"}, {load(0, "tls: true"), "certificate is not trusted"}, {load(1, tls), "kafka.tls"},
		{load(2, tls), "kafka.sasl"}, {load(0, login("plain", password)), "kafka.sasl"},
		{load(2, login("plain", "QZ7")), "refused the login"}, {load(2, login("scram-sha-256", "QZ7")), "refused the login"},
	} {
		client, err := kafka.NewClient(c.Kafka)
		require.NoError(t, err)
		_, err = client.Layout(t.Context(), client.RecordTopics()...)
		require.ErrorContains(t, err, c.cause, i)
		assert.NotContains(t, err.Error(), "QZ7")
		client.Disconnect()
	}
}
