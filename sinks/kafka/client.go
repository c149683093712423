package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	saslplain "github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"situ/config"
	"situ/sinks"
)

// requestTimeout ends a request to a broker that has stopped answering.
const requestTimeout = 20 * time.Second

// Client is a connection to a cluster, as it is configured. It is safe for concurrent use.
type Client struct {
	kafkago.Client
	config    config.Kafka
	transport kafkago.Transport
}

// NewClient returns a client, which connects when it is first used.
func NewClient(settings config.Kafka) (c *Client, err error) {
	t := settings.Topics
	c = &Client{config: settings, transport: kafkago.Transport{
		ClientID: "situ", MetadataTopics: []string{t.Events, t.Live, t.Features, t.Alerts, t.Cameras, t.Jobs, t.Failed},
	}}
	c.Client = kafkago.Client{Addr: kafkago.TCP(settings.Brokers...), Transport: &c.transport, Timeout: requestTimeout}
	if c.transport.TLS, err = settings.TLS.Config(); err != nil {
		return nil, fmt.Errorf("kafka.tls: %w", err)
	}
	if c.transport.SASL, err = mechanism(settings.SASL); err != nil {
		// The library's own error quotes the password.
		return nil, errors.New("kafka.sasl: the username or password has a character that SCRAM forbids")
	}
	return c, nil
}

func mechanism(s config.SASL) (sasl.Mechanism, error) {
	user, password := string(s.Username), string(s.Password)
	switch s.Mechanism {
	case "plain":
		return saslplain.Mechanism{Username: user, Password: password}, nil
	case "scram-sha-256":
		return scram.Mechanism(scram.SHA256, user, password)
	case "scram-sha-512":
		return scram.Mechanism(scram.SHA512, user, password)
	}
	return nil, nil
}

// Dialer connects as the client does, for a consumer group.
func (c *Client) Dialer(timeout time.Duration) *kafkago.Dialer {
	return &kafkago.Dialer{ClientID: c.transport.ClientID, Timeout: timeout, TLS: c.transport.TLS, SASLMechanism: c.transport.SASL}
}

// Disconnect also forgets the cluster's layout. The next request connects again.
func (c *Client) Disconnect() { c.transport.CloseIdleConnections() }

// Topic is one of the configured topics, and how to create it.
type Topic struct {
	Name string
	// Partitions is 0 for the broker's default.
	Partitions int
	Settings   map[string]string
}

// Layout lists each topic's partitions.
type Layout map[string][]int

// Layout describes those of the topics that exist. While the broker is well it answers from the transport's cache.
func (c *Client) Layout(ctx context.Context, topics ...Topic) (Layout, error) {
	var request kafkago.MetadataRequest
	for _, topic := range topics {
		request.Topics = append(request.Topics, topic.Name)
	}
	metadata, err := c.Metadata(ctx, &request)
	if err != nil {
		return nil, c.explain(plain(err))
	}
	partitions := Layout{}
	for _, topic := range metadata.Topics {
		if topic.Error != nil && !errors.Is(topic.Error, kafkago.UnknownTopicOrPartition) {
			return nil, fmt.Errorf("topic %s: %w", topic.Name, topic.Error)
		}
		for i := range topic.Partitions {
			partitions[topic.Name] = append(partitions[topic.Name], i)
		}
	}
	return partitions, nil
}

// explain words a failure to get any answer.
func (c *Client) explain(err error) error {
	op, isNetwork := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case isNetwork && op.Op == "dial":
		return op
	case errors.Is(err, context.Canceled):
		return err
	case untrusted:
		return fmt.Errorf("the broker's certificate is not trusted; check its names, and kafka.tls.ca (%w)", err)
	case isNetwork && op.Op == "remote error":
		return fmt.Errorf("the broker refused the connection; check kafka.tls.cert and key (%w)", err)
	case errors.Is(err, kafkago.SASLAuthenticationFailed):
		return errors.New("the broker refused the login; check kafka.sasl's username and password")
	case errors.Is(err, kafkago.UnsupportedSASLMechanism), errors.Is(err, kafkago.IllegalSASLState):
		return errors.New("the broker does not take this SASL mechanism on this port; check kafka.sasl")
	}
	speech := "plain-text Kafka"
	if c.transport.TLS != nil {
		speech = "Kafka over TLS"
	}
	return fmt.Errorf("connected, but got no answer in %s; check the port, kafka.tls and kafka.sasl (%w)", speech, err)
}

// Ensure is Layout, after creating the topics that are missing.
func (c *Client) Ensure(ctx context.Context, topics ...Topic) (Layout, error) {
	partitions, err := c.Layout(ctx, topics...)
	missing := slices.DeleteFunc(slices.Clone(topics), func(t Topic) bool { return partitions[t.Name] != nil })
	if err != nil || len(missing) == 0 {
		return partitions, err
	}
	if err := c.Create(ctx, false, missing...); err != nil {
		return nil, err
	}
	c.Disconnect()
	return c.Layout(ctx, topics...)
}

// Create creates topics or, on trial, only asks whether it could. One that another client has just created is no failure.
func (c *Client) Create(ctx context.Context, trial bool, topics ...Topic) error {
	request := kafkago.CreateTopicsRequest{ValidateOnly: trial}
	for _, t := range topics {
		// -1 asks for the broker's default.
		topic := kafkago.TopicConfig{Topic: t.Name, NumPartitions: cmp.Or(t.Partitions, -1), ReplicationFactor: cmp.Or(c.config.Replication, -1)}
		for name, value := range t.Settings {
			topic.ConfigEntries = append(topic.ConfigEntries, kafkago.ConfigEntry{ConfigName: name, ConfigValue: value})
		}
		request.Topics = append(request.Topics, topic)
	}
	created, err := c.CreateTopics(ctx, &request)
	if err != nil {
		return fmt.Errorf("creating topics: %w", plain(err))
	}
	for _, topic := range topics {
		if err := created.Errors[topic.Name]; err != nil && !errors.Is(err, kafkago.TopicAlreadyExists) {
			return fmt.Errorf("creating topic %s: %w", topic.Name, err)
		}
	}
	return nil
}

// Reach asks the leader of a topic's first partition, at the address that it advertises, where that ends.
func (c *Client) Reach(ctx context.Context, topic string) error {
	if _, err := c.ListOffsets(ctx, &kafkago.ListOffsetsRequest{Topics: map[string][]kafkago.OffsetRequest{topic: {kafkago.LastOffsetOf(0)}}}); err != nil {
		return fmt.Errorf("topic %s: %w", topic, plain(err))
	}
	return nil
}

// Append writes messages to one partition as one batch, and returns when the in-sync replicas have it.
// A nil Value is a tombstone.
func (c *Client) Append(ctx context.Context, topic string, partition int, messages []sinks.Message, headers ...kafkago.Header) error {
	now := time.Now()
	records := make([]kafkago.Record, len(messages))
	for i, m := range messages {
		records[i] = kafkago.Record{Time: now, Key: kafkago.NewBytes([]byte(m.Key)), Value: kafkago.NewBytes(m.Value), Headers: headers}
	}
	response, err := c.Produce(ctx, &kafkago.ProduceRequest{
		Topic:        topic,
		Partition:    partition,
		RequiredAcks: kafkago.RequireAll,
		Compression:  codecs[c.config.Compression],
		Records:      kafkago.NewRecordReader(records...),
	})
	if err != nil {
		return plain(err)
	}
	return response.Error
}

// Insist repeats a request until it succeeds, or the flush timeout passes.
func (c *Client) Insist(ctx context.Context, request func(context.Context) error) (err error) {
	patience, cancel := context.WithTimeout(ctx, c.config.FlushTimeout)
	defer cancel()
	var last error
	if _, err = backoff.Retry(patience, func() (struct{}, error) {
		err := request(patience)
		if err != nil && patience.Err() == nil {
			last = err
			c.Disconnect()
		}
		return struct{}{}, err
	}, retryDelays(), backoff.WithMaxElapsedTime(0)); err == nil || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("kafka %s: %w", strings.Join(c.config.Brokers, ","), cmp.Or(last, fmt.Errorf("no answer for %s", c.config.FlushTimeout)))
}

// plain drops the name of the method, which kafka-go's client puts before each error.
func plain(err error) error { return cmp.Or(errors.Unwrap(err), err) }
