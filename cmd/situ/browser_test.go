package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"
)

// finder gives the tests' scripts `all` and `one`: the visible elements that match a selector and hold a text.
const finder = `
const all = (selector, text = "") => [...document.querySelectorAll(selector)]
	.filter((e) => e.checkVisibility() && (e.textContent + (e.ariaLabel ?? "")).includes(text));
const one = (selector, text) => all(selector, text)[0];
`

// browser is a tab of Chromium, which is given real presses and keys.
type browser struct {
	t      *testing.T
	ctx    context.Context
	origin string

	mu sync.Mutex
	// faults holds errors in the console, and requests to other origins.
	faults []string
}

// newBrowser skips the test where there is no Chromium, unless SITU_TEST_BROWSER says that there must be.
func newBrowser(t *testing.T, origin string) *browser {
	program, err := exec.LookPath("chromium")
	if err != nil && setting("SITU_TEST_BROWSER", 0) == 0 {
		t.Skip("needs chromium on PATH")
	}
	require.NoError(t, err)
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.StartTimeout(patience), chromedp.WindowSize(1280, 1000), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))...)
	t.Cleanup(stop)
	b := &browser{t: t, origin: origin}
	b.ctx, stop = chromedp.NewContext(ctx, chromedp.WithListener(b.note))
	t.Cleanup(stop)
	require.NoError(t, chromedp.Do(b.ctx))
	return b
}

func (b *browser) note(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		// The icons of Chromium's own controls are data.
		if url := e.Request.URL; !strings.HasPrefix(url, b.origin+"/") && !strings.HasPrefix(url, "data:") {
			b.faults = append(b.faults, "a request to "+url)
		}
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, fmt.Sprint(e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
	case *runtime.EventConsoleAPICalled:
		b.faults = append(b.faults, fmt.Sprint("console.", e.Type))
	case *log.EventEntryAdded:
		if e.Entry.Level == log.EntryLevelError {
			b.faults = append(b.faults, e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

// excuse forgets the faults so far that hold one of some texts.
func (b *browser) excuse(texts ...string) (others []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.faults = slices.DeleteFunc(b.faults, func(fault string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(fault, text) })
	})
	return slices.Clone(b.faults)
}

// step runs a subtest, which must leave no fault. Each builds on those before, so a failure ends the test.
func (b *browser) step(name string, run func(t *testing.T)) {
	parent := b.t
	defer func() { b.t = parent }()
	if !parent.Run(name, func(t *testing.T) {
		b.t = t
		run(t)
		require.Empty(t, b.excuse())
	}) {
		parent.FailNow()
	}
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, actions...))
}

// try gives the value of an expression, in which each %s is one of the values as JSON.
func try[T any](b *browser, expression string, values ...any) (T, error) {
	parts := strings.Split(expression, "%s")
	require.Len(b.t, parts, len(values)+1)
	for i, value := range values {
		literal, err := json.Marshal(value)
		require.NoError(b.t, err)
		parts[i] += string(literal)
	}
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	script := "(async () => {" + finder + "return " + strings.Join(parts, "") + "})()"
	return chromedp.Run(ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

func read[T any](b *browser, expression string, values ...any) T {
	b.t.Helper()
	value, err := try[T](b, expression, values...)
	require.NoError(b.t, err)
	return value
}

// await waits for an expression to be true. Until then it may throw.
func (b *browser) await(expression string, values ...any) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		met, err := try[bool](b, "Boolean("+expression+")", values...)
		if met {
			return
		} else if time.Now().After(deadline) {
			require.FailNow(b.t, "waited in vain", "for %s with %v (%v)\nfaults: %q\n%s", expression, values, err, b.excuse(),
				read[string](b, `[location.hash, document.activeElement.outerHTML.slice(0, 200), document.body.innerText].join("\n")`))
		}
	}
}

func (b *browser) sees(selector, text string) {
	b.t.Helper()
	b.await("one(%s, %s)", selector, text)
}

// spot gives the point at some fractions of an element, once that is in view and nothing covers it.
func (b *browser) spot(selector, text string, across, down float64) (x, y float64) {
	b.t.Helper()
	b.await(`((e) => {
		const {x, y, width, height} = e.getBoundingClientRect();
		globalThis.spot = [x + width * %s, y + height * %s];
		return (!e.disabled && e.contains(document.elementFromPoint(...spot))) || void e.scrollIntoView({block: "center"});
	})(one(%s, %s))`, across, down, selector, text)
	point := read[[]float64](b, "spot")
	return point[0], point[1]
}

func (b *browser) click(selector, text string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.spot(selector, text, 0.5, 0.5)))
}

// press sends raw keys, as a keyboard does, so that one which the page takes types nothing.
func (b *browser) press(keys ...string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(strings.Join(keys, ""), func(key *input.DispatchKeyEventParams) {
		if key.Type == kb.KeyDown {
			key.Type = kb.KeyRawDown
		}
	}))
}

// tabTo presses Tab until the focus is on a control, which must show it.
func (b *browser) tabTo(selector, text string) {
	b.t.Helper()
	b.sees(selector, text)
	for presses := 0; !read[bool](b, "all(%s, %s).includes(document.activeElement)", selector, text); presses++ {
		require.Less(b.t, presses, 60, "Tab does not reach %s %s", selector, text)
		b.press("\t")
	}
	require.True(b.t, read[bool](b, `[null, "::after"].some((part) => getComputedStyle(document.activeElement, part).outlineStyle !== "none")`))
}
