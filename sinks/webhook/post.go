package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"situ/config"
	"situ/events"
	"situ/sinks"
	"situ/sinks/lines"
)

// requestTimeout ends a request to a server that has stopped answering.
const requestTimeout = 10 * time.Second

// client follows no redirect, which would take the secrets elsewhere, or turn the POST into a GET.
var client = http.Client{Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// answer is a status other than success.
type answer struct {
	status     int
	retryAfter time.Duration
}

func (a answer) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("it answered %d %s", a.status, http.StatusText(a.status)))
	if a.status/100 == 3 {
		text += "; redirects are not followed, so give the final url"
	}
	return text
}

// objects reports whether the body may be at fault, and not the webhook.
func (a answer) objects() bool {
	return a.status == http.StatusBadRequest || a.status == http.StatusRequestEntityTooLarge || a.status == http.StatusUnprocessableEntity
}

// Post sends an alert once. Its error holds nothing of the URL, the headers or the server's own words.
func Post(ctx context.Context, hook config.Webhook, a events.Alert) error {
	body, kind, err := encode(hook.Format, a)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(hook.URL), bytes.NewReader(body))
	if err != nil {
		return discreet(err)
	}
	request.Header = http.Header{"Content-Type": {kind}, "User-Agent": {"situ"}, "Idempotency-Key": {a.ID}}
	if hook.Login != (config.Login{}) {
		request.SetBasicAuth(string(hook.Username), string(hook.Password))
	}
	for name, value := range hook.Headers {
		request.Header.Set(name, string(value))
	}
	response, err := client.Do(request)
	if err != nil {
		return discreet(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // So that the connection serves again.
	if response.StatusCode/100 == 2 {
		return nil
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return answer{response.StatusCode, time.Duration(seconds) * time.Second}
}

// Reach asks whether a webhook's server answers. It leaves out the path and the secrets, and so sets nothing off.
func Reach(ctx context.Context, hook config.Webhook) error {
	u, err := url.Parse(string(hook.URL))
	if err != nil {
		return discreet(err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, (&url.URL{Scheme: u.Scheme, Host: u.Host}).String(), nil)
	if err != nil {
		return discreet(err)
	}
	response, err := client.Do(request)
	if err != nil {
		return discreet(err)
	}
	return response.Body.Close()
}

// chatText keeps text from being read as Slack's links and mentions or, with a zero-width space, as those of its imitators.
var chatText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "](", "]\u200b(")

func encode(format string, a events.Alert) (body []byte, kind string, err error) {
	switch format {
	case "text":
		return []byte(lines.Headline(a)), "text/plain; charset=utf-8", nil
	case "slack":
		body, err = json.Marshal(map[string]any{"text": chatText.Replace(lines.Headline(a)), "mrkdwn": false})
	default:
		body, err = sinks.EncodeAlert(a)
	}
	return body, "application/json", err
}

// discreet gives a failure's kind alone, since the library's errors quote the URL or its host.
func discreet(err error) error {
	errno, isErrno := errors.AsType[syscall.Errno](err)
	_, unknownHost := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case unknownHost:
		return errors.New("its host cannot be found")
	case untrusted:
		return errors.New("its certificate is not trusted; check its names, or set SSL_CERT_FILE to its authority's")
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("its server speaks http, not https")
	case isErrno:
		return errno
	case isNetwork && network.Timeout():
		return fmt.Errorf("no answer for %s", requestTimeout)
	}
	return errors.New("the connection ended with no answer in HTTP")
}
