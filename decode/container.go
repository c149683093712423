package decode

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/asticode/go-astiav"
)

var (
	// playlistFormats are streams in segments, which only a URL may be.
	playlistFormats = []string{"hls", "dash"}
	// scriptFormats name other files or hosts.
	scriptFormats = []string{"concat", "sdp", "imf", "vobsub"}
	// textFormats are text, which FFmpeg would draw as video.
	textFormats = []string{"tty", "bin", "xbin", "adf", "idf"}
)

// openBytes opens url as bytes. Where they have a size they are a file, and not live.
func (in *input) openBytes(url string) (err error) {
	flags := astiav.NewIOContextFlags(astiav.IOContextFlagRead)
	if in.bytes, err = astiav.OpenIOContext(url, flags, in.watchdog.interrupter, in.options); err != nil {
		return err
	}
	in.closer.AddWithError(in.bytes.Close)
	size, seekable := extent(in.bytes)
	if size <= 0 {
		return nil
	}
	in.size, in.info.Live = size, false
	if !seekable {
		return nil
	}
	file := byteReader{in.bytes}
	if in.info.Run, err = hashRun(file, size); err != nil {
		return err
	}
	in.cutOff, in.mayEndEarly = declaredSize(file) > size, endsInZeros(file, size)
	_, err = in.bytes.Seek(0, 0)
	return err
}

// openProbed finds the container's format from its bytes, and opens it if that is safe. A local input has no url.
func (in *input) openProbed(url string) error {
	name, sure, err := probe(in.bytes, url)
	playlist := slices.Contains(playlistFormats, name)
	switch start := leadingBytes(in.bytes); {
	case err != nil && readFailure(in.bytes) != nil:
		return brokenRead(err)
	case err != nil && start == "":
		return errEmpty
	case !playlist && start == "#EXTM3U", playlist && url == "", slices.Contains(scriptFormats, name):
		return errPlaylist
	case err != nil, slices.Contains(textFormats, name):
		return errNotVideo
	}
	if name == "mpjpeg" && url != "" && in.info.Live {
		in.set("use_wallclock_as_timestamps", "1") // These cameras send neither times nor a rate.
	}
	if err := in.openContainer(url, astiav.FindInputFormat(name)); err != nil {
		switch {
		case !sure:
			return errNotVideo
		case errors.Is(err, astiav.ErrEio) && readFailure(in.bytes) == nil: // Some demuxers call a short header that.
			return errHeader
		}
		return plain(err, errHeader)
	}
	if playlist {
		// The playlist's bytes tell little of the video, and only one that is complete has a duration.
		in.size, in.info.Live, in.info.Run = 0, in.format.Duration() <= 0, NewRun()
		if in.info.Segmented = in.info.Live; !in.info.Live {
			in.info.Run, in.mayEndEarly = playlistRun(Redact(url), in.format.Duration()), true
		}
	}
	if !in.info.Live {
		in.info.Duration = in.duration()
	}
	in.cutOff = in.cutOff || in.size > 0 && indexedSize(in.stream) > in.size
	return nil
}

// openContainer reads the header and picks the video stream.
func (in *input) openContainer(url string, format *astiav.InputFormat) error {
	in.format = astiav.AllocFormatContext()
	in.format.SetIOInterrupter(in.watchdog.interrupter)
	if !in.settings.Insecure {
		verifyNested(in.format)
	}
	if in.bytes != nil {
		in.format.SetPb(in.bytes)
	}
	in.closer.Add(in.format.CloseInput)
	in.set("fpsprobesize", "3")
	if in.info.Live {
		in.set("analyzeduration", "2000000")
	}
	if err := in.format.OpenInput(url, format, in.options); err != nil {
		return err
	}
	if err := findStreamInfo(in.format); err != nil && !errors.Is(err, astiav.ErrEof) {
		return err
	}
	in.info.Created = creationTime(in.format.Metadata())
	return in.chooseStream()
}

// chooseStream picks the first video stream that is not a cover, thumbnail or still, and has the others skipped.
func (in *input) chooseStream() error {
	var still *astiav.Stream
	missing := errNoVideo
	if !slices.ContainsFunc(in.format.Streams(), func(s *astiav.Stream) bool { return s.CodecParameters().CodecID() != astiav.CodecIDNone }) {
		missing = errHeader
	}
	for _, s := range in.format.Streams() {
		d := s.DispositionFlags()
		switch kind := s.CodecParameters().MediaType(); {
		case kind == astiav.MediaTypeAudio:
			missing = errAudioOnly
		case kind != astiav.MediaTypeVideo, d.Has(astiav.DispositionFlagAttachedPic), d.Has(astiav.DispositionFlagTimedThumbnails):
		case s.NbFrames() == 1, d.Has(astiav.DispositionFlagStillImage):
			still = cmp.Or(still, s)
		default:
			in.stream = cmp.Or(in.stream, s)
		}
		s.SetDiscard(astiav.DiscardAll)
	}
	if in.stream = cmp.Or(in.stream, still); in.stream == nil {
		return missing
	}
	in.stream.SetDiscard(astiav.DiscardDefault)
	return nil
}

// duration is the video's declared length, or 0 if that is a guess or too long for the file's size.
func (in *input) duration() time.Duration {
	const minBytesPerSecond = 10
	seconds := float64(in.stream.Duration()) * in.stream.TimeBase().Float64()
	if seconds <= 0 {
		seconds = float64(in.format.Duration()) / float64(astiav.TimeBase)
	}
	if seconds <= 0 || seconds > maxRun.Seconds() || durationIsGuessed(in.format) ||
		in.size > 0 && float64(in.size) < seconds*minBytesPerSecond {
		return 0
	}
	return time.Duration(seconds * float64(time.Second))
}

// creationTime rejects the future, and the dates that unset clocks start from.
func creationTime(metadata *astiav.Dictionary) time.Time {
	if metadata == nil {
		return time.Time{}
	}
	entry := metadata.Get("creation_time", nil, 0)
	if entry == nil {
		return time.Time{}
	}
	t, err := time.Parse(time.RFC3339Nano, entry.Value())
	if err != nil || t.Before(time.Date(2001, 2, 1, 0, 0, 0, 0, time.UTC)) || time.Until(t) > 24*time.Hour {
		return time.Time{}
	}
	return t.UTC()
}
