package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

// client drops the token on leaving the endpoint. Go alone would pass it to subdomains and other ports.
var client = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("too many redirects")
	}
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		next.Header.Del("Authorization")
	}
	return nil
}}

// remote is a file on a server.
type remote struct {
	url, name string
	size      int64
	// onHub marks the one server that may have the user's token.
	onHub bool
}

// downloadBlob writes one of a model's files to blob.
func (c Cache) downloadBlob(ctx context.Context, m Model, f File, blob string) error {
	base, err := endpoint()
	if err != nil {
		return err
	}
	r := remote{base.JoinPath(m.Repo, "resolve", m.Revision, f.Name).String(), m.Repo + "/" + f.Name, f.Size, true}
	err = c.download(ctx, r, blob, func(part string) error {
		sum, err := checksum(part)
		if err == nil && sum != f.SHA256 {
			return fmt.Errorf("the download's SHA-256 is %s, not %s; try again", sum, f.SHA256)
		}
		return err
	})
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" && !c.Fill {
		err = fmt.Errorf("%w; with no network, run situ models fetch --models DIR elsewhere, bring that folder, and give --models DIR", err)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", base.Host, err)
	}
	return nil
}

// download writes r to name, which appears only when it is whole and has passed the check.
// It continues an earlier partial download, and reconnects for as long as each try adds to it.
func (c Cache) download(ctx context.Context, r remote, name string, check func(part string) error) error {
	part, err := os.OpenFile(name+".incomplete", os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer part.Close()

	progress := io.Discard
	if c.Progress != nil {
		bar := c.Progress(r.name, r.size)
		defer bar.Close()
		progress = bar
	}
	have, err := io.Copy(progress, io.LimitReader(part, r.size))
	if err != nil {
		return err
	}
	for have < r.size {
		n, err := r.copyFrom(ctx, io.MultiWriter(part, progress), have)
		if n == 0 {
			return err
		}
		have += n
	}

	if err := check(part.Name()); err != nil {
		return errors.Join(err, os.Remove(part.Name()))
	}
	if err := part.Sync(); err != nil {
		return err
	}
	return os.Rename(part.Name(), name)
}

// measure asks for the file's size.
func (r remote) measure(ctx context.Context) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, patience())
	defer cancel()
	resp, err := r.get(ctx, 0)
	if err != nil {
		return 0, err
	}
	resp.Body.Close()
	if resp.ContentLength < 0 {
		return 0, errors.New("the server does not tell the file's size; download it yourself, and give its path")
	}
	return resp.ContentLength, nil
}

// copyFrom copies the file's bytes from offset on, with one request. A short copy has an error.
func (r remote) copyFrom(ctx context.Context, w io.Writer, offset int64) (int64, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := patience()
	stall := time.AfterFunc(limit, func() { cancel(fmt.Errorf("no data for %s", limit)) })
	defer stall.Stop()

	n, err := func() (int64, error) {
		resp, err := r.get(ctx, offset)
		if err != nil {
			return 0, err
		}
		defer resp.Body.Close()
		watched := watchedReader{resp.Body, stall, limit}
		if resp.StatusCode == http.StatusOK { // The server ignores ranges.
			if _, err := io.CopyN(io.Discard, watched, offset); err != nil {
				return 0, err
			}
		}
		return io.CopyN(w, watched, r.size-offset)
	}()
	switch {
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("the reply ended at byte %d of %d", offset+n, r.size)
	}
	return n, err
}

// get asks for the file from offset on.
func (r remote) get(ctx context.Context, offset int64) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url, nil)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	req.Header.Set("User-Agent", "situ")
	req.Header.Set("Accept-Encoding", "identity") // Sizes and ranges must be those of the file.
	if offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	if token := strings.TrimSpace(os.Getenv("HF_TOKEN")); token != "" && r.onHub {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, errors.Unwrap(err) // The wrapper quotes the URL, which may be signed.
	}
	hint := ""
	switch resp.StatusCode {
	case http.StatusOK, http.StatusPartialContent:
		return resp, nil
	case http.StatusUnauthorized, http.StatusForbidden:
		if r.onHub {
			hint = "; check HF_TOKEN"
		}
	}
	resp.Body.Close()
	return nil, fmt.Errorf("HTTP %d %s%s", resp.StatusCode, http.StatusText(resp.StatusCode), hint)
}

// watchedReader gives each read limit to finish, before stall fires.
type watchedReader struct {
	io.Reader
	stall *time.Timer
	limit time.Duration
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.stall.Reset(r.limit)
	return r.Reader.Read(p)
}
