package decode

import (
	"fmt"
	"strings"
	"testing"

	"github.com/asticode/go-astiav"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestRedact(t *testing.T) {
	for uri, want := range map[string]string{
		"rtsp://admin:pw@cam:554/hall?channel=1":     "rtsp://cam:554/hall?channel=1",
		"rtsp://admin:a@#/%:b@cam/hall":              "rtsp://cam/hall",
		"rtsp://admin:12/34@cam/hall":                "rtsp://cam/hall",
		"https://token@host/a.mp4":                   "https://host/a.mp4",
		"rtps://admin:pw@cam":                        "rtps://cam",
		"rtsp:/admin:pw@cam":                         "rtsp:/cam",
		"rtsp//admin:pw@cam":                         "rtsp//cam",
		"rtsp:admin:pw@cam":                          "cam",
		"admin:/pw@cam/hall":                         "cam/hall",
		"http://cam/v?user=me&Password=a#b&x=1":      "http://cam/v?user=xxx&Password=xxx&x=1",
		"https://host/a?X-Amz-Signature=abc&page=2":  "https://host/a?X-Amz-Signature=xxx&page=2",
		"rtsp://cam/user=me_password=pw_channel=1":   "rtsp://cam/user=xxx",
		"http://cam:80/v?password=a@b&x=1":           "http://xxx&x=1",
		"https://host/@name/a.mp4":                   "https://host/@name/a.mp4",
		"udp://239.0.0.1:5000?overrun_nonfatal=true": "udp://239.0.0.1:5000?overrun_nonfatal=true",
		"rtmp://host/live/abcd-efgh-ijkl-mnop?a=1":   "rtmp://host/live/xxx?a=1",
		"rtmp://host/live/hall":                      "rtmp://host/live/hall",
		"clips/a@2x.mp4":                             "clips/a@2x.mp4",
		"-":                                          "-",
	} {
		assert.Equal(t, want, Redact(uri))
	}
}

func TestALoginNeverChangesTheHost(t *testing.T) {
	for uri, want := range map[string]string{
		"http://cam:80/live?viewer=me@other:81": "http://:a%40%2F@cam:80/live?viewer=me@other:81",
		"rtsp://cam:554/a@b":                    "rtsp://:a%40%2F@cam:554/a@b",
		"rtsp://m%65@cam/a":                     "rtsp://me:a%40%2F@cam/a",
		"rtsp://me:o#ld@cam/a":                  "rtsp://me:a%40%2F@cam/a",
	} {
		assert.Equal(t, want, withLogin(uri, Options{Password: "a@/"}))
		assert.Equal(t, "cam", Host(uri))
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("@#/%:", "?key=", uint8(0))
	f.Add("//", "&a=@", uint8(4))
	f.Add("\n", "\xff", uint8(3))
	f.Fuzz(func(t *testing.T, before, after string, scheme uint8) {
		const marker = "QZ7"
		Redact(before)
		escapeUserinfo(before)
		prefix := []string{"rtsp://", "rtsp:/", "rtsp//", "rtsp:", "", " HTTP;//"}[scheme%6]
		password := marker + before + marker + after + marker
		require.NotContains(t, Redact(prefix+"admin:"+password+"@cam/hall"), marker)
		require.NotContains(t, Redact(prefix+"cam:80/v?token="+strings.ReplaceAll(password, "&", "")+"&x=1"), marker)
	})
}

func TestNoSecretReachesLogsOrErrors(t *testing.T) {
	core, logs := observer.New(zap.DebugLevel)
	SetLogger(zap.New(core))
	defer SetLogger(zap.NewNop())
	for _, scheme := range []string{"rtsp://", "http://", "rtmp://", "rtps://", "rtsp:/"} {
		err := read(t, scheme+"QZuser:QZa@#QZb/%:QZc@"+closedAddress(t)+"/app/a?token=QZd", sampled).err
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "QZ")
	}
	defer hideInLogs("rtsp://me:QZ%65@cam", false)()
	astiav.Log(nil, astiav.LogLevelError, "%s", "bad password QZe")
	astiav.Log(nil, astiav.LogLevelError, "%s", strings.Repeat("long ", 5000))

	assert.NotContains(t, fmt.Sprint(logs.All()), "QZ")
	assert.Contains(t, fmt.Sprint(logs.All()), "Connection refused")
	assert.Equal(t, logs.Len(), logs.FilterLevelExact(zap.DebugLevel).Len())
}
