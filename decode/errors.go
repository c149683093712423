package decode

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/asticode/go-astiav"
)

// Failures of a camera that its user can tell apart.
var (
	ErrDenied = errors.New("the server refused access")
	ErrSilent = errors.New("timed out: no picture came")
)

// fault is an error in the video itself, or in its name.
type fault string

func (f fault) Error() string { return string(f) }

// Lasting reports whether err would come again from the same bytes.
func Lasting(err error) bool {
	_, ok := errors.AsType[fault](err)
	return ok
}

var (
	errClosed          = errors.New("the source is closed")
	errReleased        = errors.New("the frame's window has been released")
	errFolder          = errors.New("is a folder, not a video")
	errEmpty     error = fault("is empty")
	errTerminal        = errors.New("is a terminal, not a video")
	errNotVideo  error = fault("is not a video, or not in a known format")
	errPlaylist  error = fault("is a playlist or script that names other sources, which are not opened")
	errAudioOnly error = fault("has audio but no video")
	errNoVideo   error = fault("has no video stream")
	errHeader    error = fault("is cut off or damaged: its header or index cannot be read")
	errCutOff    error = fault("is cut off: the end of the video is missing")
	errDamaged   error = fault("is damaged: the rest of the video cannot be read")
	errNoPicture error = fault("has no picture that can be decoded")
	errScheme    error = fault("the URL's scheme is not supported; try rtsp, rtmp, http, https or udp")
)

// plain restates an error of the system or of FFmpeg in plain words, without a path.
// Data that FFmpeg cannot make sense of becomes invalid.
func plain(err, invalid error) error {
	var path *fs.PathError
	var av astiav.Error
	switch {
	case errors.As(err, &path):
		return path.Err
	case !errors.As(err, &av):
		return err
	}
	switch av {
	case astiav.ErrProtocolNotFound:
		return errScheme
	case astiav.ErrHttpUnauthorized, astiav.ErrHttpForbidden:
		return fmt.Errorf("%w; check the user name and password (%w)", ErrDenied, av)
	case astiav.ErrInvaliddata, astiav.ErrEof, astiav.ErrEperm, astiav.Error(-int(syscall.EINVAL)):
		return invalid
	}
	if av < 0 && av > -256 {
		return syscall.Errno(-av)
	}
	return av
}

// brokenRead explains a failure in the middle of an input.
func brokenRead(err error) error {
	if err = plain(err, errDamaged); errors.Is(err, errDamaged) {
		return err
	}
	return fmt.Errorf("reading broke off: %w", err)
}
