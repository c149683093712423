// Command fill makes a store as large as months of cameras would, from the vectors and records of real ones.
//
// Usage: fill [-events N] [-cameras N] NEW-STORE REAL-STORE...
//
// To fit a disk, each event has one vector and at most one actor. No two have the same vector.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"situ/events"
	"situ/features/hub"
	"situ/internal/nn"
	"situ/sinks/store"
)

func main() {
	count, cameras := flag.Int("events", 10_000_000, "events in all"), flag.Int("cameras", 100, "cameras that share them")
	if flag.Parse(); flag.NArg() < 2 || store.Exists(flag.Arg(0)) {
		log.Fatal("name a new store, and then real ones")
	}
	var m material
	for _, dir := range flag.Args()[1:] {
		if err := m.read(dir); err != nil {
			log.Fatal(err)
		}
	}
	if err := fill(flag.Arg(0), &m, *cameras, *count / *cameras); err != nil {
		log.Fatal(err)
	}
}

// material is what real stores hold.
type material struct {
	// frames are vectors, and flickers each one's difference from its event's mean.
	frames, flickers [][]float32
	// deeds are records of one actor.
	deeds []events.Record
}

func (m *material) read(dir string) error {
	db, err := store.Open(dir)
	if err != nil {
		return err
	}
	defer db.Close()
	ctx := context.Background()
	for r, err := range db.Records(ctx) {
		if err != nil {
			return err
		}
		if len(r.SSRs) > 0 {
			m.deeds = append(m.deeds, events.Record{State: r.State, Text: r.Text, SSRs: r.SSRs[:1], Entities: r.Entities[:1]})
		}
		for f, err := range db.Features(ctx, r.ID) {
			if err != nil {
				return err
			}
			frames := slices.Collect(slices.Chunk(nn.FromHalves(f.Vectors), f.Dim))
			mean := nn.Direction(frames...)
			for _, frame := range frames {
				flicker := slices.Clone(frame)
				nn.AddScaled(flicker, -1, mean)
				m.frames, m.flickers = append(m.frames, frame), append(m.flickers, flicker)
			}
		}
	}
	return nil
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// camera shows one scene, in episodes of up to 40 s. Half are idle, and the others mix two other frames in.
type camera struct {
	*material
	*rand.Rand
	scene, episode []float32
	deed           events.Record
	left           int
}

func (c *camera) next() (events.Record, []float32) {
	if c.left--; c.left < 0 {
		c.left, c.episode = c.IntN(20), slices.Clone(c.scene)
		c.deed = events.Record{State: events.Idle, Text: "nothing happens", SSRs: []events.SSR{}, Entities: []events.Entity{}}
		if c.IntN(2) == 0 {
			c.deed = pick(c.Rand, c.deeds)
			nn.AddScaled(c.episode, c.Float32(), pick(c.Rand, c.frames))
			nn.AddScaled(c.episode, c.Float32()/2, pick(c.Rand, c.frames))
			nn.Unit(c.episode)
		}
	}
	vector := slices.Clone(c.episode)
	for range 3 {
		nn.AddScaled(vector, c.Float32()-0.5, pick(c.Rand, c.flickers))
	}
	nn.Unit(vector)
	return c.deed, vector
}

func fill(dir string, m *material, cameras, each int) error {
	made, err := store.Open(dir)
	if err == nil {
		err = made.Close()
	}
	if err != nil {
		return err
	}
	// Store.Commit would wait for the disk at each event.
	db, err := sql.Open("sqlite3", filepath.Join(dir, "situ.db")+"?_sync=OFF&_journal=OFF&_cache_size=-200000&_stmt_cache_size=8")
	if err != nil {
		return err
	}
	defer db.Close()
	began := time.Now().Add(-2 * time.Second * time.Duration(each)).Truncate(time.Second)
	for number := range cameras {
		random := rand.New(rand.NewPCG(uint64(number), 0))
		c := &camera{material: m, Rand: random, scene: pick(random, m.frames)}
		tx, err := db.Begin()
		if err != nil {
			return err
		}
		for index := 0; index < each && err == nil; index++ {
			r, vector := c.next()
			r.Schema, r.Rev, r.Source, r.Run, r.Index = events.RecordSchema, "0", fmt.Sprintf("camera%03d", number), fmt.Sprintf("%012x", number), index
			r.ID, r.Start, r.End, r.Relations = events.ID(r.Source, r.Run, index), float64(2*index), float64(2*index+2), []events.Relation{}
			r.Time.Time = began.Add(2 * time.Second * time.Duration(index))
			err = insert(tx, r, vector)
		}
		if err = errors.Join(err, tx.Commit()); err != nil {
			return err
		}
	}
	return nil
}

func insert(tx *sql.Tx, r events.Record, vector []float32) error {
	record, err := json.Marshal(r)
	if err == nil {
		_, err = tx.Exec(`INSERT INTO events (id, source, run, idx, start_s, time_ms, final, record, stored_ms, state, at_ms)
			VALUES (?1, ?2, ?3, ?4, ?5, ?6, 1, ?7, ?6, ?8, ?6)`, r.ID, r.Source, r.Run, r.Index, r.Start, r.Time.UnixMilli(), string(record), string(r.State))
	}
	if err == nil {
		_, err = tx.Exec(`INSERT INTO features (id, model, rev, dim, spans, vectors) VALUES (?, ?, '0', ?, ?, ?)`,
			r.ID, hub.XCLIP.String(), len(vector), fmt.Sprintf("[[%g,%g]]", r.Start, r.End), nn.Halves(vector))
	}
	return err
}
