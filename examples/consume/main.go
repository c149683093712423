// Command consume prints each of situ's events once, however often Kafka delivers it.
//
//	go run ./examples/consume HOST:PORT FILE.db
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	_ "github.com/mattn/go-sqlite3"
	"github.com/segmentio/kafka-go"
)

// event has the fields that this program needs. Others are ignored.
type event struct {
	ID, Rev, Source, State, Text string
	Start                        float64
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: consume HOST:PORT FILE.db")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := consume(ctx, os.Args[1], os.Args[2])
	if stop(); !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func consume(ctx context.Context, broker, file string) error {
	db, err := sql.Open("sqlite3", file)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Exec(`CREATE TABLE IF NOT EXISTS seen (id TEXT PRIMARY KEY, rev TEXT)`); err != nil {
		return err
	}
	reader := kafka.NewReader(kafka.ReaderConfig{
		Brokers: []string{broker}, Topic: "situ.events", GroupID: "example-go",
		MaxWait: time.Second, WatchPartitionChanges: true, ErrorLogger: kafka.LoggerFunc(log.Printf),
	})
	defer reader.Close()
	for {
		message, err := reader.FetchMessage(ctx)
		if err != nil {
			return err
		}
		if err := handle(db, message.Value); err != nil {
			return err
		}
		// Only now: a crash before this line has the message delivered again.
		if err := reader.CommitMessages(ctx, message); err != nil {
			return err
		}
	}
}

// handle acts on an event that is new, or has a new rev. What it writes in the transaction happens exactly once.
func handle(db *sql.DB, value []byte) error {
	var e event
	if err := json.Unmarshal(value, &e); err != nil {
		return err
	}
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	result, err := tx.Exec(`INSERT INTO seen VALUES (?, ?)
		ON CONFLICT (id) DO UPDATE SET rev = excluded.rev WHERE rev != excluded.rev`, e.ID, e.Rev)
	if err != nil {
		return err
	}
	if changed, err := result.RowsAffected(); err != nil || changed == 0 {
		return err
	}
	fmt.Printf("%s %.1f %s: %s\n", e.Source, e.Start, e.State, e.Text)
	return tx.Commit()
}
