package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed preamble.txt
var preamble string

// The licences under which a component may be passed on inside a program that does not share them.
// Read a licence before adding it, and put what it asks for in preamble.txt.
var (
	permissive = []string{
		"0BSD", "AFL-2.1", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "BSL-1.0", "bzip2-1.0.6", "FTL", "GooglePatentsFile",
		"IJG", "ISC", "MIT", "Unlicense", "Zlib", "zlib-acknowledgement",
		"LicenseRef-NVIDIA-End-User-License-Agreement", "LicenseRef-cuDNN-Software-License-Agreement",
	}
	// Whoever gets one of these must be told where its source is, and be able to replace it.
	copyleft = []string{
		"LGPL-2.0-only", "LGPL-2.0-or-later", "LGPL-2.1-only", "LGPL-2.1-or-later", "LGPL-3.0-or-later",
		"MPL-2.0", "GPL-3.0-only WITH GCC-exception-3.1",
	}
)

// terms returns the first of a component's alternative licences that lets it be passed on.
func (c component) terms() (string, error) {
	if len(c.texts) == 0 {
		return "", fmt.Errorf("%s comes with no licence's text", c.name)
	}
	unmet := func(id string) bool {
		return !slices.Contains(permissive, id) && (!slices.Contains(copyleft, id) || c.source == "")
	}
	for choice := range strings.SplitSeq(strings.ReplaceAll(c.licence, " or ", " OR "), " OR ") {
		if !strings.Contains(c.licence, "(") && !slices.ContainsFunc(strings.Split(choice, " AND "), unmet) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("%s is under %q, with its source at %q, which is not known to let it be passed on", c.name, c.licence, c.source)
}

// writeNotices lists the components in dir/copyright, and copies their licences into dir/licences.
func writeNotices(dir string, components []component) error {
	slices.SortFunc(components, func(a, b component) int { return strings.Compare(a.name, b.name) })
	list := []byte(preamble)
	for _, c := range components {
		terms, err := c.terms()
		if err != nil {
			return err
		}
		list = fmt.Appendf(list, "\n%s %s\n  Licence: %s\n  Source:  %s\n", c.name, c.version, terms, c.source)
		folder := filepath.Join(dir, "licences", c.name)
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		for i, text := range c.texts {
			to := filepath.Join(folder, filepath.Base(text))
			if _, err := os.Stat(to); err == nil { // A module's packages may each have a LICENSE.
				to += fmt.Sprint(".", i)
			}
			if output, err := exec.Command("cp", "-RL", "--no-preserve=mode", text, to).CombinedOutput(); err != nil {
				return fmt.Errorf("copying the licences of %s: %w: %s", c.name, err, output)
			}
		}
	}
	return os.WriteFile(filepath.Join(dir, "copyright"), list, 0o644)
}
