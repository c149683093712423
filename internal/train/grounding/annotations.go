// Package grounding trains and measures the models that find a sentence's moment in a video.
package grounding

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"situ/events/moments"
	"situ/internal/train/jsonfile"
)

// maxSeconds is a month. A later time is in some other unit.
const maxSeconds = 31 * 24 * 3600

// Query is a sentence, and the moment that it describes.
type Query struct {
	moments.Moment
	Video, Sentence string
	// Where is its place in the file.
	Where string
}

// Annotations is a file of queries, with their spans as they were written.
type Annotations struct {
	Path    string
	Queries []Query
	// Durations holds those that the file states.
	Durations Durations
}

// Read reads the lines of Charades-STA and Animal Kingdom, or the JSON of ActivityNet Captions and TACoS.
func Read(path string) (Annotations, error) {
	text, err := jsonfile.Text(path)
	if err != nil {
		return Annotations{}, err
	}
	a, err := parse(text)
	if a.Path = path; err != nil {
		return a, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

var (
	// plainLines also drops the byte-order marks that are left where files have been joined.
	plainLines = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "")
	jsonStart  = regexp.MustCompile(`^\s*(\{|\[\s*[{\]])`)
)

func parse(data []byte) (a Annotations, err error) {
	a.Durations = Durations{}
	if text := plainLines.Replace(string(data)); jsonStart.MatchString(text) {
		err = eachField([]byte(text), a.addVideo)
	} else {
		err = a.addLines(text)
	}
	if err == nil && len(a.Queries) == 0 {
		err = errors.New("it has no queries")
	}
	return a, err
}

func (a *Annotations) addLines(text string) error {
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		where := fmt.Sprint("line ", i+1)
		head, sentence, marked := strings.Cut(line, "##")
		fields := strings.Fields(head)
		last := len(fields) - 1
		if !marked || last < 2 {
			return fmt.Errorf("%s: expected VIDEO START END##SENTENCE, not %.60q", where, line)
		}
		if err := a.add(where, strings.Join(fields[:last-1], " "), fields[last-1], fields[last], 1, sentence); err != nil {
			return err
		}
	}
	return nil
}

// add takes times of which perSecond make a second.
func (a *Annotations) add(where, video, start, end string, perSecond float64, sentence string) error {
	q := Query{Video: video, Sentence: strings.ToLower(jsonfile.Tidy(sentence)), Where: where}
	var ok [2]bool
	q.Start, ok[0] = seconds(start, perSecond)
	q.End, ok[1] = seconds(end, perSecond)
	switch {
	case !ok[0] || !ok[1]:
		return fmt.Errorf("%s: expected a start and an end such as 1.5 and 4, within a month, not %.20q and %.20q", where, start, end)
	case q.Sentence == "":
		return fmt.Errorf("%s: it has no sentence", where)
	}
	a.Queries = append(a.Queries, q)
	return nil
}

func seconds(text string, perSecond float64) (float64, bool) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return value / perSecond, err == nil && math.Abs(value/perSecond) <= maxSeconds
}

// addVideo reads an entry of ActivityNet Captions, or one of TACoS, which counts in frames.
func (a *Annotations) addVideo(name string, raw json.RawMessage) error {
	var (
		spans       [][]json.Number
		sentences   []string
		length, fps json.Number
	)
	o, perSecond := jsonfile.Open(raw), 1.0
	o.Get("timestamps", "a list of starts and ends", &spans)
	o.Get("sentences", "a list of text", &sentences)
	if o.Has("fps") && o.Has("num_frames") && !o.Has("duration") {
		o.Get("fps", "a number", &fps)
		o.Get("num_frames", "a number", &length)
		if perSecond, _ = fps.Float64(); !(perSecond > 0) {
			o.Fail("has an fps that is not above 0")
		}
	} else if o.Get("duration", "a number", &length); o.Has("fps") {
		o.Fail("has an fps, so its times may be frames or seconds: for frames give num_frames and no duration, and for seconds no fps")
	}
	switch {
	case !o.Has("timestamps") || !o.Has("sentences"):
		o.Fail("needs timestamps and sentences")
	case len(spans) != len(sentences):
		o.Fail("has %d timestamps and %d sentences", len(spans), len(sentences))
	}
	if o.Err != nil {
		return fmt.Errorf("the video %.60q %w", name, o.Err)
	}
	if length != "" {
		if err := a.Durations.set(name, length.String(), perSecond); err != nil {
			return err
		}
	}
	for i, span := range spans {
		where := fmt.Sprintf("sentence %d of %.60s", i+1, name)
		if len(span) != 2 {
			return fmt.Errorf("%s: expected a start and an end, not %d numbers", where, len(span))
		}
		if err := a.add(where, name, span[0].String(), span[1].String(), perSecond, sentences[i]); err != nil {
			return err
		}
	}
	return nil
}

// eachField visits the fields of a file's objects in order, also where a name comes twice.
func eachField(data []byte, visit func(name string, value json.RawMessage) error) error {
	objects, err := jsonfile.Values(data)
	for _, object := range objects {
		decoder := json.NewDecoder(bytes.NewReader(object))
		if open, _ := decoder.Token(); open != json.Delim('{') {
			return errors.New("expected an object with a field for each video")
		}
		for decoder.More() {
			// Values has checked the syntax.
			var value json.RawMessage
			name, _ := decoder.Token()
			_ = decoder.Decode(&value)
			if err := visit(jsonfile.Tidy(name.(string)), value); err != nil {
				return err
			}
		}
	}
	return err
}

var videoExtension = regexp.MustCompile(`\.(avi|flv|m4v|mkv|mov|mp4|mpe?g|ts|webm|wmv)$`)

// key is what the spellings of a video's name have in common. ActivityNet's names come with and without "v_".
func key(name string) string {
	name = strings.ToLower(jsonfile.Tidy(strings.ReplaceAll(name, `\`, "/")))
	return strings.TrimPrefix(videoExtension.ReplaceAllString(name, ""), "v_")
}
