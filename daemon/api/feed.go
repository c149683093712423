package api

import (
	"errors"
	"sync"

	"situ/events"
)

const (
	maxListeners = 64
	// backlog is how many messages may wait for one listener: ten seconds' worth from a hundred cameras.
	backlog = 1024
)

var errListeners = errors.New("too many clients are listening")

// Feed passes what has been stored to those who listen. The zero value is ready, and none of its methods waits for a listener.
type Feed struct {
	mu sync.Mutex
	// listeners gives the source that each wants, or "" for all.
	listeners map[chan any]string
}

// A feed's messages are these, and events.Alert.
type (
	liveRecord  events.Record
	finalRecord events.Record
)

// Records announces a new event, unless live is nil, and those whose relations are now known. None may change afterwards.
func (f *Feed) Records(live *events.Record, final []events.Record) {
	if live != nil {
		f.send(live.Source, liveRecord(*live))
	}
	for _, record := range final {
		f.send(record.Source, finalRecord(record))
	}
}

// Alerts announces new alerts.
func (f *Feed) Alerts(alerts ...events.Alert) {
	for _, alert := range alerts {
		f.send(alert.Source, alert)
	}
}

func (f *Feed) send(source string, message any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for listener, wanted := range f.listeners {
		if wanted != "" && wanted != source {
			continue
		}
		select {
		case listener <- message:
		default:
			delete(f.listeners, listener)
			close(listener)
		}
	}
}

// listen returns a channel that is closed if its reader falls behind.
func (f *Feed) listen(source string) (messages <-chan any, leave func(), err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.listeners) >= maxListeners {
		return nil, nil, errListeners
	}
	if f.listeners == nil {
		f.listeners = map[chan any]string{}
	}
	listener := make(chan any, backlog)
	f.listeners[listener] = source
	return listener, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.listeners, listener)
	}, nil
}
