package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/google/licensecheck"
)

// component is someone else's work that a package carries.
type component struct {
	name, version string
	// licence is an SPDX expression, without brackets.
	licence string
	source  string
	// texts are the files and folders that must go with it.
	texts []string
}

const condaTexts = "info/licenses/*"

func (t toolchain) component(p *condaPackage) (component, error) {
	_, err := p.placeholder()
	c := component{p.Name, p.Version + " " + p.Build, p.License, p.source(), t.texts(p.Name, condaTexts)}
	gpl3 := t.texts("binutils_impl_linux-64", "info/licenses/COPYING3") // Two other licences are written as additions to it.
	switch p.Name {
	case "ffmpeg": // It is configured with --enable-version3, which its record does not say.
		c.licence, c.texts = strings.Replace(c.licence, "LGPL-2.1", "LGPL-3.0", 1), append(c.texts, gpl3...)
	case "libgcc", "libstdcxx":
		c.texts = append(t.texts(p.Name, "share/licenses/*/RUNTIME*"), gpl3...)
	case "libfreetype6":
		c.texts = t.texts("freetype", "info/licenses/docs/FTL.TXT")
	}
	return c, err
}

func (t toolchain) pose() component {
	apache := t.texts("openssl", condaTexts) // It is the licence's plain text.
	return component{"BlazePose", "GHUM full", "Apache-2.0", "@mediapipe/pose, from npm", append(apache, "features/pose/weights/NOTICE")}
}

var licenceName = regexp.MustCompile(`(?i)^(third_party_|un)?(licen[cs]es?|copying|notice|patents)([-._].*)?$`)

// goComponents returns Go, and the modules that are linked into situ, with the licences of the packages in use.
func goComponents(tags string) ([]component, error) {
	list := exec.Command("go", "list", "-deps", "-tags", tags, "-f",
		"{{if .Standard}}go\t\t{{.Root}}\t{{.Root}}\n{{else if not .Module.Main}}{{.Module.Path}}\t{{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}\n{{end}}",
		"./cmd/situ")
	list.Stderr = os.Stderr
	output, err := list.Output()
	if err != nil {
		return nil, err
	}
	modules := map[string]component{}
	for line := range strings.Lines(string(output)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		name, root := fields[0], fields[2]
		c := component{name: name, version: fields[1], source: "https://pkg.go.dev/" + name + "@" + fields[1], texts: modules[name].texts}
		for dir := fields[3]; len(dir) >= len(root); dir = filepath.Dir(dir) {
			for _, file := range glob(dir, "*") {
				base := filepath.Base(file)
				if licenceName.MatchString(base) && filepath.Ext(base) != ".go" && !slices.Contains(c.texts, file) {
					c.texts = append(c.texts, file)
				}
			}
		}
		switch name {
		case "go":
			c.version, c.source = runtime.Version(), "https://go.dev/dl/"
		case "golang.org/x/image": // It has the terms of the font that renders are labelled in.
			c.texts = append(glob(root, "font/gofont/ttfs/README"), glob(root, "[LP]*")...)
		case "github.com/golang/freetype": // Its LICENSE only points to these.
			c.licence = "FTL OR GPL-2.0-or-later"
		}
		modules[name] = c
	}
	components := slices.Collect(maps.Values(modules))
	for i, c := range components {
		found, err := recognise(c.texts)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		components[i].licence = cmp.Or(c.licence, found)
	}
	return components, nil
}

// recognise names the licences in some files and folders.
func recognise(texts []string) (string, error) {
	var ids []string
	for _, name := range texts {
		files := glob(name, "*")
		if files == nil {
			files = []string{name}
		}
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				return "", err
			}
			for _, match := range licensecheck.Scan(text).Match {
				ids = append(ids, match.ID)
			}
		}
	}
	slices.Sort(ids)
	return strings.Join(slices.Compact(ids), " AND "), nil
}
