package decode

import (
	"context"
	"errors"
	"iter"
	"time"
)

// FramesFrom is Frames for a file, from a time on. It begins with the frame before that time or a little earlier,
// and gives each frame the time that a reading from the start would.
func FramesFrom(ctx context.Context, path string, from time.Duration) iter.Seq2[*Frame, error] {
	return func(yield func(*Frame, error) bool) {
		read := func(b Bookmark) error {
			s, err := Open(ctx, path, Options{})
			if err != nil {
				return err
			}
			defer s.Close()
			s.Resume(b)
			for frame, err := range s.Frames() {
				if err != nil || !yield(frame, nil) {
					return err
				}
			}
			return nil
		}
		entry, err := scout(ctx, path, from)
		if err == nil {
			if err = read(Bookmark{Entry: entry}); errors.Is(err, ErrBookmark) {
				err = read(Bookmark{})
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// scout finds the last key frame up to a time, by packets alone. It stops short where timestamps go
// astray, since only decoding tells what the clock makes of those.
func scout(ctx context.Context, path string, until time.Duration) (entry Entry, err error) {
	s, err := Open(ctx, path, Options{Threads: 1})
	if err != nil {
		return entry, err
	}
	defer s.Close()
	d := s.decoder
	if err := d.advance(func(*Frame) {}); err != nil || d.untimed || !d.clock.anchored {
		return entry, nil //nolint:nilerr // The reading meets it again.
	}
	for number := d.entries.packets; ; {
		s.in.watchdog.restart()
		p, err := s.in.read()
		if err != nil {
			return entry, ctx.Err()
		}
		if p.Size() == 0 {
			continue
		}
		h := headerOf(p)
		if !d.skipper.follows(h) || d.clock.predict(h.pts) > until {
			return entry, nil
		}
		if d.skipper.see(h); h.key && d.inOrder() {
			entry = Entry{Packet: number, Timestamp: h.pts, At: h.pts - d.clock.origin, Reordered: d.skipper.reordered}
		}
		number++
	}
}
