package decode

// #include "log.h"
import "C"

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/asticode/go-astiav"
	"go.uber.org/zap"
)

var (
	logger atomic.Pointer[zap.Logger]
	// hidden has a key, a *[]string, for the secrets of each open source.
	hidden sync.Map

	urlInText = regexp.MustCompile(`[A-Za-z]+://\S+`)
)

func init() {
	SetLogger(zap.NewNop())
	C.situ_forward_logs()
}

// SetLogger sends FFmpeg's warnings and errors to l, at debug level and without credentials. By default they are dropped.
func SetLogger(l *zap.Logger) {
	logger.Store(l)
	astiav.SetLogLevel(astiav.LogLevelWarning)
}

//export situLog
func situLog(from, message *C.char) {
	if l := logger.Load(); l.Core().Enabled(zap.DebugLevel) {
		l.Debug("ffmpeg", zap.String("from", C.GoString(from)), zap.String("message", scrub(C.GoString(message))))
	}
}

// hideInLogs keeps uri's secrets out of the log until the returned function is called.
// Their pieces are hidden too, as FFmpeg may take one for a host or a path.
func hideInLogs(uri string, private bool) (forget func()) {
	var pieces []string
	if private || Redact(uri) != uri {
		shown, secrets := splitSecrets(uri)
		if _, rest, _ := strings.Cut(shown, "://"); private {
			secrets = append(secrets, rest[len(authority(rest)):])
		}
		for _, s := range secrets {
			plain, _ := url.PathUnescape(s)
			pieces = append(pieces, strings.FieldsFunc(s+":"+plain, func(r rune) bool { return strings.ContainsRune(":@/?#", r) })...)
		}
		slices.SortFunc(pieces, func(a, b string) int { return len(b) - len(a) })
	}
	hidden.Store(&pieces, nil)
	return func() { hidden.Delete(&pieces) }
}

func scrub(message string) string {
	message = urlInText.ReplaceAllStringFunc(strings.TrimSpace(message), Redact)
	for pieces := range hidden.Range {
		for _, p := range *pieces.(*[]string) {
			message = strings.ReplaceAll(message, p, mask)
		}
	}
	return message
}
