package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"situ/config"
)

// sourceFlags are those that apply to each source of a command.
type sourceFlags struct {
	startTime, transport              string
	insecure, live, watch, noPictures bool
}

func (f *sourceFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.startTime, "start-time", "", "wall clock at the first frame, as a `time` such as 2027-01-02T09:00:00Z")
	flags.StringVar(&f.transport, "rtsp-transport", "", "`tcp` (the default) or udp")
	flags.BoolVar(&f.live, "live", false, "take each URL for a camera's, even if it could be a file's")
	flags.BoolVar(&f.noPictures, "no-pictures", false, "store and serve no pictures of these sources")
	flags.BoolVar(&f.insecure, "insecure", false, "accept any TLS certificate from sources, such as a camera's self-signed one")
}

// apply puts the command line's sources, if it has any, in place of the configured ones, and lays the flags over them.
func (f sourceFlags) apply(c *config.Config, args []string) error {
	configured := c.Sources
	if len(args) > 0 {
		c.Sources = nil
	}
	for _, uri := range args {
		// A source that the file also has keeps its name, zones and other settings.
		source := config.Source{URI: uri}
		absolute, _ := filepath.Abs(uri)
		if i := slices.IndexFunc(configured, func(s config.Source) bool { return s.URI == uri || s.URI == absolute }); i >= 0 {
			source = configured[i]
		}
		c.Sources = append(c.Sources, source)
	}
	for i := range c.Sources {
		source := &c.Sources[i]
		source.Insecure, source.Transport = source.Insecure || f.insecure, cmp.Or(f.transport, source.Transport)
		source.NoPictures = source.NoPictures || f.noPictures
		source.Live = source.Live || f.live && strings.Contains(source.URI, "://")
		if info, err := os.Stat(source.URI); f.watch && (err == nil && info.IsDir() || len(c.Sources) == 1) {
			source.Watch = true
		}
		if f.startTime != "" {
			var err error
			if source.StartTime, err = config.ParseTime(f.startTime); err != nil {
				return fmt.Errorf("--start-time: %w", err)
			}
		}
	}
	return c.Validate()
}
