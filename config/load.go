package config

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"situ/internal/yamlfile"
)

const maxFileMiB = 1

// Load returns the defaults, overridden by a YAML file. Errors start with the file and line.
func Load(path string) (Config, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Config{}, err
	}
	c := Default()
	if err := yamlfile.Load(path, maxFileMiB, folder(dir).config(&c)); err != nil {
		return Config{}, err
	}
	if c.Alerts.Rules != nil {
		c.Alerts.File = path
	}
	return c, nil
}

// folder is where the file lies, and so where its relative paths start.
type folder string

func (f folder) config(c *Config) yamlfile.Reader {
	return yamlfile.Mapping(yamlfile.Keys{
		"sources":   f.sources(&c.Sources),
		"data":      yamlfile.Scalar(&c.Data, f.path),
		"cache":     yamlfile.Scalar(&c.Cache, f.path),
		"device":    yamlfile.Scalar(&c.Device, devices.parse),
		"precision": yamlfile.Scalar(&c.Precision, precisions.parse),
		"shortcuts": yamlfile.Scalar(&c.NoShortcuts, parseOff),
		"models":    yamlfile.Scalar(&c.Models, f.path),
		"verbs":     yamlfile.Scalar(&c.Verbs, f.path),
		"relations": yamlfile.Scalar(&c.Relations, f.path),
		"features":  yamlfile.OneOrMore(yamlfile.Append(&c.Features, f.model)),
		"log_level": yamlfile.Scalar(&c.LogLevel, logLevels.parse),
		"http":      yamlfile.Scalar(&c.HTTP, func(text string) (string, error) { return text, checkListener(text) }),
		"api":       f.api(&c.API),
		"alerts":    rules(&c.Alerts.Rules),
		"webhooks":  f.webhooks(&c.Alerts.Webhooks),
		"retention": yamlfile.Mapping(yamlfile.Keys{
			"max_age":  yamlfile.Scalar(&c.Retention.MaxAge, parseTimeout),
			"max_size": yamlfile.Scalar(&c.Retention.MaxSize, parseSize),
		}),
		"kafka":   f.kafka(&c.Kafka),
		"cluster": f.cluster(&c.Cluster),
	})
}

// checked judges what read has stored as a whole.
func checked(read yamlfile.Reader, check func() error) yamlfile.Reader {
	return func(key string, n *yaml.Node) error {
		if err := read(key, n); err != nil {
			return err
		}
		return yamlfile.At(key, n, check())
	}
}

func (c choice) parse(text string) (string, error) {
	text = strings.ToLower(text)
	return text, c.check(text)
}

func parseSwitch(text string) (bool, error) {
	text, err := choice{"true", "false"}.parse(text)
	return text == "true", err
}

// parseOff reads a switch into a setting that says the opposite.
func parseOff(text string) (bool, error) {
	on, err := parseSwitch(text)
	return !on, err
}

// notPath matches URLs, mistyped ones too, and FFmpeg's names for standard input.
var notPath = regexp.MustCompile(`://|^[a-zA-Z][\w+.-]*:(/|.*@)|^(file|pipe):|^-$`)

func (f folder) uri(text string) (string, error) {
	if notPath.MatchString(text) {
		return text, nil
	}
	return f.path(text)
}

var weightsSetting = regexp.MustCompile(`\bweights\s*=\s*([^,]+)`)

// model makes the path of a model's weights start at the file's folder.
func (f folder) model(text string) (string, error) {
	at := weightsSetting.FindStringSubmatchIndex(text)
	if at == nil {
		return text, nil
	}
	weights, err := f.uri(text[at[2]:at[3]])
	return text[:at[2]] + weights + text[at[3]:], err
}

func (f folder) path(text string) (string, error) {
	switch {
	case text == "" || strings.Contains(text, "://"):
		return "", errors.New("expected a path")
	case filepath.IsAbs(text):
		return text, nil
	case text == "~" || strings.HasPrefix(text, "~/"):
		home, err := os.UserHomeDir()
		return filepath.Join(home, text[1:]), err
	}
	return filepath.Join(string(f), text), nil
}
