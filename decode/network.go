package decode

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/asticode/go-astiav"
)

// udpBuffer holds a large key frame while the reader is busy. The system may grant less.
const udpBuffer = "4194304"

var (
	urlPattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)
	// sessionSchemes are read by a demuxer that makes its own connections.
	sessionSchemes = []string{"rtsp", "rtsps", "rtp"}
	// byteSchemes carry a container.
	byteSchemes = []string{
		"http", "https", "ftp", "tcp", "tls", "udp", "mmsh", "mmst", "rtmp", "rtmpe", "rtmps", "rtmpt", "rtmpte", "rtmpts",
	}
	// networkProtocols are all that a URL may use, itself or through what it names. None reaches a local file.
	networkProtocols = strings.Join(byteSchemes, ",") + ",rtp,srtp,crypto,data,httpproxy,ffrtmphttp,ffrtmpcrypt"

	errUnreachable = errors.New("cannot connect: the host is unknown, or it broke off")
)

func isURL(uri string) bool { return urlPattern.MatchString(uri) }

func (in *input) openURL(uri string, timeout time.Duration) error {
	scheme, rest, _ := strings.Cut(uri, "://")
	scheme = strings.ToLower(scheme)
	if scheme == "file" {
		path, err := url.PathUnescape(strings.TrimPrefix(rest, "localhost"))
		if err != nil {
			path = rest
		}
		return in.openLocal(path, timeout)
	}
	uri = scheme + "://" + escapeUserinfo(rest)
	in.watchdog.arm(timeout)
	in.set("protocol_whitelist", networkProtocols)
	if !in.settings.Insecure {
		in.set("tls_verify", "1") // Whatever the scheme, since a server may redirect.
	}
	switch {
	case slices.Contains(sessionSchemes, scheme):
		in.set("rtsp_transport", cmp.Or(in.settings.Transport, "tcp"))
		in.set("buffer_size", udpBuffer)
		in.set("allowed_media_types", "video")
		return in.connectionError(scheme, in.openContainer(uri, nil))
	case !slices.Contains(byteSchemes, scheme):
		return errScheme
	case scheme == "udp":
		in.set("buffer_size", udpBuffer)
		in.set("overrun_nonfatal", "1")
	}
	if err := in.openBytes(uri); err != nil {
		return in.connectionError(scheme, err)
	}
	in.set("protocol_whitelist", networkProtocols) // Opening has used it up.
	return in.openProbed(uri)
}

func (in *input) connectionError(scheme string, err error) error {
	switch {
	case !errors.Is(err, astiav.ErrEio) && !errors.Is(err, astiav.ErrEof):
		return err
	case !in.settings.Insecure && slices.Contains(tlsSchemes, scheme):
		return errUntrusted
	}
	return errUnreachable
}

// escapeUserinfo mends a URL, given without its scheme, that a password typed raw has made invalid.
// A valid URL keeps its meaning, so that credentials never go to a host that was guessed.
func escapeUserinfo(rest string) string {
	at := strings.LastIndexByte(rest, '@')
	if u, err := url.Parse("//" + authority(rest)); at < 0 || err == nil && u.Hostname() != "" {
		return rest
	}
	user, password, found := strings.Cut(rest[:at], ":")
	if !found {
		return rest
	}
	return userinfo(user, password) + rest[at:]
}

// userinfo escapes "+" too, which FFmpeg reads as a space in some protocols.
func userinfo(user, password string) string {
	return strings.ReplaceAll(url.UserPassword(user, password).String(), "+", "%2B")
}

// withLogin puts the options' credentials into a URL. A user name that only the URL has is kept.
func withLogin(uri string, o Options) string {
	if o.Username+o.Password == "" || !isURL(uri) {
		return uri
	}
	scheme, rest, _ := strings.Cut(uri, "://")
	rest = escapeUserinfo(rest)
	n := strings.LastIndexByte(authority(rest), '@') + 1
	user, _, _ := strings.Cut(rest[:max(0, n-1)], ":")
	if plain, err := url.PathUnescape(user); err == nil {
		user = plain
	}
	return scheme + "://" + userinfo(cmp.Or(o.Username, user), o.Password) + "@" + rest[n:]
}

// Host returns a URL's host, without its port.
func Host(uri string) string {
	_, rest, _ := strings.Cut(uri, "://")
	u, err := url.Parse("//" + authority(escapeUserinfo(rest)))
	if err != nil {
		return ""
	}
	return u.Hostname()
}

// authority is the part of a URL, given without its scheme, before the path.
func authority(rest string) string { return rest[:strings.IndexAny(rest+"/", "/?#")] }
