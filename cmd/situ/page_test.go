package main

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events"
	"situ/internal/testenv"
	"situ/internal/train/corrections"
)

const (
	// awkwardName must stay text, and must survive in links and requests.
	awkwardName = `<script>alert(1)</script> a/b#c?d=%41+& "門"`
	pageToken   = "a-token-for-the-page"
	// darkSeconds come before anything is to be seen in the archive's file.
	darkSeconds = 6
)

// operator uses the page of a daemon that has two files.
type operator struct {
	*browser
	s *service
}

func TestAnOperatorsDayInChromium(t *testing.T) {
	s := newService(t, fmt.Sprintf(`
sources:
  - {name: archive, uri: %q, zones: [{name: <i>street</i>, corners: [[0, 0], [0.01, 0], [0, 0.01]]}]}
  - {name: old, uri: %q}
  - {name: uploads, uri: %q, watch: true}
api: {token: %s}
alerts:
  - {name: <b>someone</b> came, when: class == "person" and zone == "<i>street</i>"}`,
		clip(t, "archive.mp4", fmt.Sprint("-vf scale=480:-2,tpad=start_duration=", darkSeconds)),
		clip(t, "old.avi", "-vf scale=320:-2 -c:v mpeg4"), t.TempDir(), pageToken))
	o := operator{newBrowser(t, "http://"+s.http), s}
	s.launch()
	camera := testenv.NewCameras(t).Publish(t, "hall", clip(t, "camera.mp4", "-vf scale=320:180 -bf 0 -g 25"))
	s.ready()

	o.step("signs in", o.signsIn)
	o.step("searches and plays a hit", o.searches)
	o.step("corrects a verb by keyboard", o.corrects)
	o.step("plays what a browser cannot", o.playsAClip)
	o.step("adds a camera and sees its events", func(*testing.T) { o.addsACamera(camera) })
	o.step("draws zones", o.drawsZones)
	o.step("sees an alert", o.seesAnAlert)
	o.step("pauses the camera", o.pauses)
	o.step("uses a phone", o.usesAPhone)
	o.step("outlasts a restart", o.outlastsARestart)
	o.step("removes the camera and signs out", o.leaves)
	o.step("timelines fold and stay small", func(t *testing.T) {
		assert.Empty(t, read[[]string](o.browser, "("+string(contents(t, filepath.Join("testdata", "timeline.js")))+")()"))
	})
}

func (o operator) visit(view string, query url.Values) {
	read[string](o.browser, "location.hash = %s", "#/"+view+"?"+query.Encode())
}

func (o operator) signsIn(*testing.T) {
	o.do(chromedp.Navigate(o.origin + "/"))
	o.await(`document.activeElement.name === "token"`)
	o.press(pageToken[1:], kb.Enter)
	o.sees("[role=alert]", "That is not the token")
	o.press(kb.Home, pageToken[:1], kb.Enter)
	o.await(`all(".card .health", "Read").filter((badge) => badge.textContent === "Read").length === 2`)
	o.excuse("401")
}

// plays checks that the video began at a second of its own, and that its pictures go on from there.
func (o operator) plays(t *testing.T, from float64) {
	o.await(`one("video").played.end(0) > one("video").played.start(0) + 1 && one("video").getVideoPlaybackQuality().totalVideoFrames > 10`)
	assert.InDelta(t, from, read[float64](o.browser, `one("video").played.start(0)`), 0.25)
}

func (o operator) searches(t *testing.T) {
	o.click("nav a", "Search")
	o.await(`document.activeElement.name === "text"`)
	o.press("a person rides a bicycle", kb.Enter)
	o.sees(".hit", "archive")
	o.click("summary", "Filters")
	o.click("[name=source]", "")
	o.press("archive", kb.Enter)
	o.await(`location.hash.includes("source=archive") && one(".hit img") && !one(".results[aria-busy]") && !one(".hit", "old")`)

	o.click(".hit .cover", "Play")
	o.sees("dialog h2", "archive")
	start := read[float64](o.browser, `Number(new URLSearchParams(location.hash).get("start"))`)
	require.Greater(t, start, darkSeconds/2.0)
	o.plays(t, start)
	read[bool](o.browser, "!history.back()")
	o.await(`!one("dialog") && one("[name=text]").value === "a person rides a bicycle"`)

	o.click(".hit a", "Similar")
	o.await(`one(".example img") && one(".hit", "old")`)
	o.visit("search", url.Values{"text": {"a giraffe eats spaghetti under water"}})
	o.sees("h2", "Nothing fits")
}

func (o operator) corrects(t *testing.T) {
	o.tabTo("nav a", "Cameras")
	o.press(kb.Enter)
	o.tabTo(".card a", "archive")
	o.press(kb.Enter)
	active := slices.DeleteFunc(o.s.printed()["archive"], func(r events.Record) bool { return r.State != events.Active })
	o.sees(".fold", fmt.Sprintf("No activity for %.0f s", active[0].Start))
	o.tabTo(".row[aria-current]", "")
	o.press(kb.ArrowDown)
	chosen := active[1]
	if chosen.Start > active[0].End { // A fold lies between.
		o.press(kb.ArrowDown)
	}
	o.await(`one(".detail h2").textContent.toLowerCase() === %s && one(".detail img") && one(".detail .box")`, chosen.Text)
	o.sees(".detail dd", chosen.SSRs[0].Roles[0].Text)
	assert.InDelta(t, chosen.SSRs[0].Score, read[float64](o.browser, `Number(one(".action .score").lastChild.data)`), 0.006)
	assert.Equal(t, links(active), read[int](o.browser, `all(".arcs .arc").length`))

	o.tabTo("button", "Correct it")
	o.press(kb.Enter, "juggle", kb.Enter)
	o.sees(".correction", "Corrected to juggle")
	examples, _, err := corrections.Load(t.Context(), o.s.store())
	require.NoError(t, err)
	require.Len(t, examples, 1)
	assert.Equal(t, []string{"juggle", chosen.Run}, []string{examples[0].Verb, examples[0].Video})

	o.do(chromedp.Reload())
	o.sees(".row[aria-current] ins", "juggle")
}

// links counts the pairs of events that are related.
func links(records []events.Record) (count int) {
	for _, r := range records {
		for _, relation := range r.Relations {
			if relation.From == r.ID && relation.Label != "NoRel" {
				count++
			}
		}
	}
	return count
}

func (o operator) playsAClip(t *testing.T) {
	o.visit("timeline", url.Values{"source": {"old"}, "idle": {"1"}})
	o.sees("h1", "old")
	o.click(".jump input", "")
	o.press("0:03", kb.Enter)
	o.sees(".detail header", "0:02–0:04")
	o.click(".detail a", "Play")
	o.plays(t, 0)
	o.sees(".caption time", "0:03")
	o.press(kb.Escape)
	o.await(`!one("dialog") && !location.hash.includes("play=")`)
}

func (o operator) addsACamera(address string) {
	o.click("nav a", "Cameras")
	o.click("button", "Add camera")
	o.await(`document.activeElement.name === "uri"`)
	o.press(address, kb.Tab, "archive", kb.Enter)
	o.sees("dialog [role=alert]", "already has that name")
	o.excuse("409")
	o.do(chromedp.KeyEvent("a", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	o.press(awkwardName, kb.Enter)
	o.await(`!one("dialog") && one(".card:has(img):has(.box):has(.health.good, .health.warn) h2").textContent === %s`, awkwardName)

	o.click(".card a", awkwardName)
	o.await(`one("h1").textContent === %s && document.title.startsWith(%s) && document.scripts.length === 1`, awkwardName, awkwardName)
	o.await(`one(".event.active img") && (globalThis.rows = all(".event"))`)
	o.await(`all(".event:has(img)").some((row) => !rows.includes(row))`)
}

func (o operator) drawsZones(t *testing.T) {
	o.click("nav a", "Cameras")
	o.click(".cards:not(.small) a", "Zones")
	o.sees(".stage img", "")
	o.click("button", "Draw a zone")
	for _, corner := range [][2]float64{{0.05, 0.05}, {0.95, 0.05}, {0.95, 0.95}, {0.05, 0.95}, {0.05, 0.05}} {
		o.do(chromedp.MouseClickXY(o.spot(".canvas", "", corner[0], corner[1])))
	}
	o.press("<i>street</i>")
	for _, corner := range []string{"Corner 3:", "Corner 4:"} {
		x, y := o.spot(".handle", corner, 0.5, 0.5)
		o.do(chromedp.DragAndDropXY(x, y, x, y+80))
	}

	o.tabTo("button", "Draw a zone")
	o.press(kb.Enter, " ")
	for _, arrow := range []string{kb.ArrowRight, kb.ArrowDown} {
		o.do(chromedp.KeyEvent(arrow, chromedp.KeyModifiers(chromedp.ModifierShift)))
		o.press(" ")
	}
	o.press(kb.Enter, "door")
	o.tabTo(".handle", "Corner 1:")
	o.press(kb.ArrowLeft)
	o.click("button", "Save zones")
	o.sees(".notice", "Saved the zones")

	zones := o.zones()
	require.Equal(t, []string{"<i>street</i>", "door"}, []string{zones[0].Name, zones[1].Name})
	assert.InDeltaSlice(t, []float64{0.05, 0.05, 0.95, 0.05, 0.95, 1, 0.05, 1}, slices.Concat(zones[0].Corners...), 0.005)
	assert.Equal(t, [][]float64{{0.49, 0.5}, {0.6, 0.5}, {0.6, 0.6}}, zones[1].Corners)
}

type drawnZone struct {
	Name    string      `json:"name"`
	Corners [][]float64 `json:"corners"`
}

// zones asks the API for the camera's.
func (o operator) zones() []drawnZone {
	return read[[]drawnZone](o.browser, "(await (await fetch(%s)).json()).zones", "api/v1/sources/"+url.PathEscape(awkwardName))
}

// seesAnAlert needs the zone that was drawn, since nobody can stand in the archive's.
func (o operator) seesAnAlert(*testing.T) {
	o.sees("#unseen", "new")
	o.click("nav a", "Alerts")
	o.await(`one(".alert:has(img)", %s) && !one("#unseen")`, awkwardName)
	o.click(".alert a", "<b>someone</b> came")
	o.sees(".row[aria-current] .mark", "")
	o.await(`one(".detail .banner", "<b>someone</b> came") && one(".detail").textContent.includes("<i>street</i>")`)
}

func (o operator) pauses(*testing.T) {
	o.click("nav a", "Cameras")
	o.click(".cards:not(.small) button", "Pause")
	o.sees(".card .health", "Paused")
	o.click(".cards:not(.small) button", "Turn pictures off")
	o.await(`one(".cards:not(.small) .picture", "Pictures are off") && !one(".cards:not(.small) img")`)
	o.excuse("/picture") // One may have been on its way.
}

func (o operator) usesAPhone(t *testing.T) {
	const width = 360
	o.do(chromedp.EmulateViewport(width, 740, chromedp.EmulateMobile, chromedp.EmulateTouch))
	for _, view := range [][2]string{{"alerts", ".alert"}, {"search", ".filters"}, {"timeline", ".event"}, {"cameras", ".card"}, {"zones", ".canvas"}} {
		o.visit(view[0], url.Values{"source": {awkwardName}})
		o.sees(view[1], "")
		assert.Equal(t, width, read[int](o.browser, "document.documentElement.scrollWidth"), view[0])
	}
	tap := func(selector, text string, across, down float64) {
		o.do(chromedp.TapXY(o.spot(selector, text, across, down)))
	}
	tap("button", "Delete the zone", 0.5, 0.5)
	tap("button", "Draw a zone", 0.5, 0.5)
	for i, corner := range [][2]float64{{0.1, 0.1}, {0.9, 0.1}, {0.5, 0.9}} {
		o.await(`one(".drawing") && all(".handle").length === %s`, i)
		tap(".canvas", "", corner[0], corner[1])
	}
	tap("button", "Finish", 0.5, 0.5)
	o.await(`all(".zone-list li").length === 2`)
	tap("button", "Save zones", 0.5, 0.5)
	o.await(`one("button", "Save zones").disabled`)
	zones := o.zones()
	require.Len(t, zones, 2)
	assert.Equal(t, "door", zones[0].Name)
	assert.InDeltaSlice(t, []float64{0.1, 0.1, 0.9, 0.1, 0.5, 0.9}, slices.Concat(zones[1].Corners...), 0.02)
	o.do(chromedp.EmulateViewport(1280, 900))
}

func (o operator) outlastsARestart(*testing.T) {
	o.s.kill()
	o.sees("#condition", "The connection to situ is lost")
	o.click("nav a", "Cameras")
	o.sees("h1", "This did not load")
	o.s.launch()
	o.await(`one(".card", %s) && !one("#condition p")`, awkwardName)
	o.excuse("net::ERR_", "503")
}

func (o operator) leaves(*testing.T) {
	o.click(".card button", "Remove")
	o.sees("dialog h2", awkwardName)
	o.click("dialog button", "Remove")
	o.await(`!one("dialog") && one(".card", %s).textContent.includes("Stored")`, awkwardName)
	o.click("button", "Sign out")
	o.sees("h1", "Sign in")
	o.do(chromedp.Reload())
	o.sees("h1", "Sign in")
	o.excuse("401")
}
