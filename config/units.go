package config

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

var errTimeout = errors.New("expected a duration above zero, with its unit, such as 30s, 2m, 12h or 30d")

func checkTimeout(d time.Duration) error {
	if d <= 0 {
		return errTimeout
	}
	return nil
}

func parseTimeout(text string) (time.Duration, error) {
	const day, century = 24 * time.Hour, 36500
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseFloat(number, 64); err == nil && days > 0 && days <= century {
			text = (time.Duration(days * float64(day))).String()
		}
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		return 0, errTimeout
	}
	return d, checkTimeout(d)
}

// sizePattern asks for a unit and refuses commas, since a size that is misread deletes events.
var sizePattern = regexp.MustCompile(`^\d+(\.\d+)? *(?i:[mgtp]i?b?)$`)

func parseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || !sizePattern.MatchString(text) || size < 1e6 || size > math.MaxInt64 {
		return 0, errors.New("expected a size of 1MB or more, with its unit, such as 500MB, 20GB or 1.5TiB")
	}
	return int64(size), nil
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > 10_000 {
		return 0, errors.New("expected a whole number from 1 to 10000")
	}
	return n, nil
}

// ParseTime reads an instant as UTC. It takes RFC 3339, also with a space for the T or no colon in the offset.
// A time with no zone is refused, since it would mean another instant on another machine.
func ParseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, errors.New("expected a time with its zone, such as 2027-01-02T09:00:00Z or 2027-01-02T10:00:00+01:00")
}

// ParseMoment reads an instant, or a duration that means so long before now.
func ParseMoment(text string, now time.Time) (time.Time, error) {
	if ago, err := parseTimeout(text); err == nil {
		return now.Add(-ago), nil
	}
	t, err := ParseTime(text)
	if err != nil {
		err = errors.New(err.Error() + "; or how long ago, such as 2h")
	}
	return t, err
}
