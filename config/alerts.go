package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A rule's time zone must load on a machine that has none.
	"unicode"

	"go.yaml.in/yaml/v4"
	"golang.org/x/net/http/httpguts"

	"situ/internal/yamlfile"
)

const (
	maxRules, maxSteps, maxWebhooks = 500, 8, 32
	maxConditionBytes               = 2000
)

// Alerts says what to tell of, and whom.
type Alerts struct {
	// File is where the rules were read.
	File     string
	Rules    []Rule
	Webhooks []Webhook
}

// WebhookNames lists them in order.
func (a Alerts) WebhookNames() (names []string) {
	for _, hook := range a.Webhooks {
		names = append(names, hook.Name)
	}
	return names
}

// Rule is one kind of incident. events/alerts checks its conditions.
type Rule struct {
	Line int
	Name string
	// Sources and Notify name sources and webhooks. With none, all are meant.
	Sources, Notify []string
	Steps           []Step
	// Clear, if set, is how long the last step must fail for an incident to be over.
	Clear time.Duration
	// TimeZone is nil for the machine's.
	TimeZone *time.Location
}

// Step is a condition that must hold For so long, beginning Within so long of the step before.
type Step struct {
	Line        int
	When        string
	For, Within time.Duration
}

// Webhook is where alerts are posted.
type Webhook struct {
	// Name is all that logs and the store know of it.
	Name string
	URL  Secret
	Login
	Headers map[string]Secret
	// Format is json, slack or text.
	Format string
}

var webhookFormats = choice{"json", "slack", "text"}

// hostFormats gives the format of the services that would show JSON as it is, or read markup into it.
var hostFormats = map[string]string{"hooks.slack.com": "slack", "ntfy.sh": "text"}

func rules(into *[]Rule) yamlfile.Reader {
	return yamlfile.OneOrMore(func(key string, n *yaml.Node) error {
		r, first := Rule{Line: n.Line}, Step{}
		err := checked(yamlfile.Mapping(yamlfile.Keys{
			"name":   yamlfile.Scalar(&r.Name, parseLabel),
			"source": yamlfile.OneOrMore(yamlfile.Append(&r.Sources, parseLabel)),
			"when":   condition(&first),
			"for": checked(yamlfile.Scalar(&first.For, parseTimeout), func() error {
				if len(r.Steps) > 0 {
					return errors.New(`this times the first step, so put it above then; to time a later one, write then: {when: verb == "lie", for: 10s}`)
				}
				return nil
			}),
			"then":      steps(&r.Steps),
			"clear":     yamlfile.Scalar(&r.Clear, parseTimeout),
			"time_zone": yamlfile.Scalar(&r.TimeZone, parseTimeZone),
			"notify":    yamlfile.OneOrMore(yamlfile.Append(&r.Notify, parseLabel)),
		}), func() error {
			switch {
			case r.Name == "" || first.When == "":
				return errors.New(`expected a name, and a condition such as when: verb == "fall"`)
			case slices.ContainsFunc(*into, func(other Rule) bool { return other.Name == r.Name }):
				return errors.New("another rule has that name")
			case len(*into) == maxRules:
				return fmt.Errorf("expected at most %d rules", maxRules)
			}
			return nil
		})(key, n)
		r.Steps = append([]Step{first}, r.Steps...)
		*into = append(*into, r)
		return err
	})
}

// steps reads those after the first. One that needs no more may be its condition alone.
func steps(into *[]Step) yamlfile.Reader {
	return yamlfile.OneOrMore(func(key string, n *yaml.Node) error {
		var s Step
		read := condition(&s)
		if n.Kind == yaml.MappingNode {
			read = yamlfile.Mapping(yamlfile.Keys{
				"when": read, "for": yamlfile.Scalar(&s.For, parseTimeout), "within": yamlfile.Scalar(&s.Within, parseTimeout),
			})
		}
		return checked(read, func() error {
			if *into = append(*into, s); len(*into) == maxSteps {
				return fmt.Errorf("expected at most %d steps in a rule", maxSteps)
			} else if s.When == "" {
				return errors.New(`expected a condition, such as when: verb == "lie"`)
			}
			return nil
		})(key, n)
	})
}

func condition(into *Step) yamlfile.Reader {
	return func(key string, n *yaml.Node) error {
		into.Line = n.Line
		return yamlfile.Scalar(&into.When, func(text string) (string, error) {
			switch {
			case !strings.HasPrefix(n.Tag, "!!"):
				return "", errors.New(`YAML drops a leading "!"; write "not" in its place`)
			case strings.Contains(text, "://"):
				return "", errors.New("expected a condition, not a URL")
			case len(text) > maxConditionBytes:
				return "", fmt.Errorf("expected a condition of at most %d bytes", maxConditionBytes)
			}
			return text, nil
		})(key, n)
	}
}

// parseLabel reads a name that will be shown.
func parseLabel(text string) (string, error) {
	if text == "" || len(text) > maxNameBytes || strings.ContainsFunc(text, unicode.IsControl) || strings.Contains(text, "://") {
		return "", fmt.Errorf("expected a name of at most %d bytes, on one line, that is not a URL", maxNameBytes)
	}
	return text, nil
}

func parseTimeZone(text string) (*time.Location, error) {
	zone, err := time.LoadLocation(text)
	if err != nil || text == "" {
		return nil, errors.New("expected a time zone such as Europe/Berlin or UTC, in just that letter case")
	}
	return zone, nil
}

func (f folder) webhooks(into *[]Webhook) yamlfile.Reader {
	return yamlfile.OneOrMore(func(key string, n *yaml.Node) error {
		w := Webhook{Name: "default"}
		read := f.secret(&w.URL)
		if n.Kind == yaml.MappingNode {
			read = yamlfile.Mapping(f.login(&w.Login, yamlfile.Keys{
				"name":    yamlfile.Scalar(&w.Name, parseLabel),
				"url":     read,
				"headers": f.headers(&w.Headers),
				"format":  yamlfile.Scalar(&w.Format, webhookFormats.parse),
			}))
		}
		return checked(read, func() error {
			u, err := url.Parse(string(w.URL))
			switch {
			case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
				return errors.New("expected a url that starts with https:// or http://; give a login as username and password")
			case slices.ContainsFunc(*into, func(other Webhook) bool { return other.Name == w.Name }):
				return errors.New("expected a different name for each webhook")
			case len(*into) == maxWebhooks:
				return fmt.Errorf("expected at most %d webhooks", maxWebhooks)
			}
			w.Format = cmp.Or(w.Format, hostFormats[strings.ToLower(u.Hostname())], "json")
			*into = append(*into, w)
			return nil
		})(key, n)
	})
}

func (f folder) headers(into *map[string]Secret) yamlfile.Reader {
	return func(key string, n *yaml.Node) error {
		keys := yamlfile.Keys{}
		for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
			name := n.Content[i].Value
			if !httpguts.ValidHeaderFieldName(name) {
				return yamlfile.At(key, n.Content[i], errors.New("expected a header's name, such as Authorization"))
			}
			var value Secret
			keys[name] = checked(f.secret(&value), func() error {
				if (*into)[name] = value; !httpguts.ValidHeaderFieldValue(string(value)) {
					return errors.New("expected a value on one line")
				}
				return nil
			})
		}
		if len(keys) == 0 {
			return yamlfile.At(key, n, errors.New(`expected "Name: value" lines`))
		}
		*into = map[string]Secret{}
		return yamlfile.Mapping(keys)(key, n)
	}
}
