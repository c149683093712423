package decode

import (
	"os"
	"regexp"
	"strings"
)

const mask = "xxx"

var (
	// schemePattern also takes the usual slips: "rtsp:/", "rtsp//", "rtsp;//" and "rtsp:\\".
	schemePattern = regexp.MustCompile(`^\s*[A-Za-z][A-Za-z0-9+.-]*(://+|;?//+|:\\\\)|^\s*(?i:rtsps?|rtmps?|https?):/`)
	// secretPattern finds secret-like parameters, which some cameras take in the path.
	secretPattern = regexp.MustCompile(
		`(?i)(?:pass|pwd|pw|psw|secret|token|key|auth|sig|cred|user|usr|login|account|session|jwt|hmac|policy|[?&]p\b|[?&]u\b)[\w.-]*=([^&]+)`)
	// streamKeyPattern finds an RTMP stream's name, where that is long enough to be its key.
	streamKeyPattern = regexp.MustCompile(`^((?i:rtmp\w*)://[^/?]+/[^?]+/)([^/?]{16,})`)
)

// Redact returns uri without credentials: it drops the user and password, and masks secret-like parameters.
// It needs no valid URL, and hides too much rather than too little. The name of an existing file is kept.
func Redact(uri string) string {
	if _, err := os.Lstat(uri); err == nil {
		return uri
	}
	redacted, _ := splitSecrets(uri)
	return redacted
}

// splitSecrets parts uri into what may be shown and what may not.
func splitSecrets(uri string) (shown string, secrets []string) {
	var b strings.Builder
	at := len(schemePattern.FindString(uri))
	b.WriteString(uri[:at])
	start := at
	if n := userinfoLength(uri[at:], at > 0); n > 0 {
		secrets = append(secrets, uri[at:at+n-1])
		at += n
	}
	// Parameters are sought in the userinfo too: the "@" that seemed to end it may lie inside one.
	for _, m := range secretPattern.FindAllStringSubmatchIndex(uri[start:], -1) {
		from, to := start+m[2], start+m[3]
		secrets = append(secrets, uri[from:to])
		if to > at {
			b.WriteString(uri[at:max(at, from)] + mask)
			at = to
		}
	}
	shown = b.String() + uri[at:]
	if m := streamKeyPattern.FindStringSubmatch(shown); m != nil {
		shown, secrets = m[1]+mask+shown[len(m[0]):], append(secrets, m[2])
	}
	return shown, secrets
}

// Origin returns a URL with all after its host masked.
func Origin(uri string) string {
	scheme, rest, ok := strings.Cut(Redact(uri), "://")
	if !ok {
		return mask
	}
	return scheme + "://" + authority(rest) + "/" + mask
}

// userinfoLength measures up to and including the last "@", if what is before it could be credentials.
func userinfoLength(rest string, hasScheme bool) int {
	last := strings.LastIndexByte(rest, '@')
	if last < 0 {
		return 0
	}
	if strings.Contains(rest[:last], ":") {
		return last + 1
	}
	if hasScheme { // A lone user name or token.
		return strings.LastIndexByte(authority(rest), '@') + 1
	}
	return 0
}
