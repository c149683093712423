package webhook_test

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"situ/config"
	"situ/events"
	"situ/internal/testenv"
	"situ/sinks"
	"situ/sinks/internal/fixture"
	"situ/sinks/store"
	"situ/sinks/webhook"
)

const secret = "hunter2secret"

// receiver keeps what it has answered with success.
type receiver struct {
	hook config.Webhook
	mu   sync.Mutex
	took []*http.Request
	text []string
}

// receive starts a server, whose answer may be nil.
func receive(t *testing.T, name string, answer func(http.ResponseWriter, *http.Request) int) *receiver {
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if answer != nil {
			if status := answer(w, request); status != http.StatusOK {
				http.Error(w, secret, status)
				return
			}
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.took, r.text = append(r.took, request), append(r.text, string(body))
	}))
	t.Cleanup(server.Close)
	r.hook = config.Webhook{Name: name, URL: config.Secret(server.URL + "/" + secret), Format: "json"}
	return r
}

func (r *receiver) ids() (ids []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, request := range r.took {
		ids = append(ids, request.Header.Get("Idempotency-Key"))
	}
	return ids
}

// stored returns a store in which so many alerts wait for some webhooks, and their ids.
func stored(t *testing.T, count int, webhooks ...string) (db *store.Store, ids []string) {
	db, err := store.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	var c store.Change
	for i := range count {
		c.Alerts = append(c.Alerts, store.Alert{Alert: fixture.Alert("hall", i), Webhooks: webhooks})
		ids = append(ids, c.Alerts[i].ID)
	}
	require.NoError(t, db.Commit(t.Context(), c))
	return db, ids
}

func start(t *testing.T, outbox webhook.Outbox, hooks ...config.Webhook) *webhook.Sender {
	s := webhook.NewSender(outbox, zap.NewNop())
	t.Cleanup(s.Close)
	s.Apply(hooks)
	return s
}

func TestAStuckWebhookDelaysNoOtherAndLosesNothing(t *testing.T) {
	stuck := receive(t, "stuck", func(_ http.ResponseWriter, r *http.Request) int {
		<-r.Context().Done()
		return http.StatusGatewayTimeout
	})
	var tries atomic.Int32
	flaky := receive(t, "flaky", func(http.ResponseWriter, *http.Request) int {
		return map[bool]int{false: http.StatusOK, true: http.StatusServiceUnavailable}[slices.Contains([]int32{1, 4}, tries.Add(1))]
	})
	db, ids := stored(t, 5, "stuck", "flaky")
	s := start(t, db, stuck.hook, flaky.hook)
	require.Eventually(t, func() bool { return len(flaky.ids()) == 5 }, time.Minute, 10*time.Millisecond)
	assert.Equal(t, ids, flaky.ids())
	assert.ErrorContains(t, s.Flush(t.Context(), 50*time.Millisecond), "webhook stuck: no answer yet; alerts kept in the store for the next run: 5")

	mended := receive(t, "stuck", nil)
	s.Apply([]config.Webhook{mended.hook, flaky.hook})
	require.NoError(t, s.Flush(t.Context(), time.Minute))
	assert.Equal(t, ids, mended.ids())
	assert.Equal(t, ids, flaky.ids())
}

func TestAnAlertThatIsRefusedLetsOthersPass(t *testing.T) {
	db, ids := stored(t, 3, "picky")
	picky := receive(t, "picky", func(_ http.ResponseWriter, r *http.Request) int {
		return map[bool]int{false: http.StatusOK, true: http.StatusBadRequest}[r.Header.Get("Idempotency-Key") == ids[0]]
	})
	s := start(t, db, picky.hook)
	require.Eventually(t, func() bool { return slices.Equal(picky.ids(), ids[1:]) }, time.Minute, 10*time.Millisecond)
	assert.ErrorContains(t, s.Flush(t.Context(), time.Second), "400 Bad Request; alerts kept in the store for the next run: 1")
}

func TestTwoSendersPostEachAlertOnce(t *testing.T) {
	db, ids := stored(t, 30, "a")
	r := receive(t, "a", nil)
	start(t, db, r.hook)
	require.NoError(t, start(t, db, r.hook).Flush(t.Context(), time.Minute))
	assert.Equal(t, ids, r.ids())
}

// fullDisk cannot record its first outcomes.
type fullDisk struct {
	*store.Store
	calls atomic.Int32
}

func (d *fullDisk) Deliver(ctx context.Context, name string, post func(events.Alert) sinks.Attempt) (bool, error) {
	if d.calls.Add(1) > 2 {
		return d.Store.Deliver(ctx, name, post)
	}
	post(fixture.Alert("hall", 0))
	return true, store.ErrFull
}

func TestAFullDiskRepeatsNoAlert(t *testing.T) {
	db, ids := stored(t, 2, "a")
	r := receive(t, "a", nil)
	require.NoError(t, start(t, &fullDisk{Store: db}, r.hook).Flush(t.Context(), time.Minute))
	assert.Equal(t, ids, r.ids())
}

func TestNamesStayText(t *testing.T) {
	alert := fixture.Alert("<!channel> & @all [a](b)\x1b\n\"", 0)
	alert.ID = "1f04fb9d"
	r := receive(t, "a", nil)
	r.hook.Login, r.hook.Headers = config.Login{Username: "me", Password: secret}, map[string]config.Secret{"priority": "urgent"}
	for _, r.hook.Format = range []string{"json", "slack", "text"} {
		require.NoError(t, webhook.Post(t.Context(), r.hook, alert))
	}
	testenv.Validate(t, sinks.AlertsTopic, []byte(r.text[0]))
	var whole events.Alert
	require.NoError(t, json.Unmarshal([]byte(r.text[0]), &whole))
	assert.Equal(t, alert, whole)

	when := alert.Time.Local().Format(", 2006-01-02 15:04:05 MST)")
	var chat struct{ Text string }
	require.NoError(t, json.Unmarshal([]byte(r.text[1]), &chat))
	assert.Equal(t, "fall: person falls down (&lt;!channel&gt; &amp; @\u200ball [a]\u200b(b)\ufffd\ufffd\""+when, chat.Text)
	assert.Equal(t, "fall: person falls down (<!channel> & @all [a](b)\ufffd\ufffd\""+when, r.text[2])

	_, password, _ := r.took[2].BasicAuth()
	assert.Equal(t, []string{secret, "urgent", "text/plain; charset=utf-8"}, []string{password, r.took[2].Header.Get("Priority"), r.took[2].Header.Get("Content-Type")})
}

func TestFailuresSayWhyAndHideWhere(t *testing.T) {
	elsewhere := receive(t, "elsewhere", nil)
	moved := receive(t, "", func(w http.ResponseWriter, _ *http.Request) int {
		w.Header().Set("Location", string(elsewhere.hook.URL))
		return http.StatusTemporaryRedirect
	})
	rude := receive(t, "", func(http.ResponseWriter, *http.Request) int { panic(http.ErrAbortHandler) })
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	for url, want := range map[string]string{
		string(moved.hook.URL):                                 "it answered 307 Temporary Redirect; redirects are not followed, so give the final url",
		string(rude.hook.URL):                                  "the connection ended with no answer in HTTP",
		"https" + string(elsewhere.hook.URL[4:]):               "its server speaks http, not https",
		untrusted.URL:                                          "its certificate is not trusted; check its names, or set SSL_CERT_FILE to its authority's",
		"http://127.0.0.1:" + testenv.FreePorts(t, 1)[0] + "/": "connection refused",
	} {
		url = strings.Replace(url, "//", "//me:"+secret+"@", 1)
		assert.EqualError(t, webhook.Post(t.Context(), config.Webhook{URL: config.Secret(url)}, fixture.Alert("hall", 0)), want)
	}
	assert.Empty(t, elsewhere.ids())

	require.NoError(t, webhook.Reach(t.Context(), elsewhere.hook))
	assert.Equal(t, "HEAD /", elsewhere.took[0].Method+" "+elsewhere.took[0].RequestURI)
}
