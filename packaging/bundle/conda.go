package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// condaPackage is an installed package, as conda-meta records it.
type condaPackage struct {
	Name, Version, Build, License string
	Files                         []string
	// Pristine is the installer's own copy, which has the licences and knows nothing of this machine.
	Pristine string `json:"extracted_package_dir"`

	environment string
}

// toolchain holds the packages of some environments. The earlier take precedence.
type toolchain []*condaPackage

func readToolchain(environments []string) (t toolchain, err error) {
	for _, name := range environments {
		dir := filepath.Join(".toolchain", name)
		for _, record := range glob(dir, "conda-meta/*.json") {
			p := &condaPackage{environment: dir}
			if err := readJSON(record, p); err != nil {
				return nil, err
			}
			t = append(t, p)
		}
	}
	return t, nil
}

// owner returns the package that has a file under lib, or nil.
func (t toolchain) owner(library string) *condaPackage {
	for _, p := range t {
		if slices.Contains(p.Files, "lib/"+library) {
			return p
		}
	}
	return nil
}

// match returns the files under lib that a pattern matches.
func (t toolchain) match(pattern string) (libraries []string) {
	for _, p := range t {
		for _, file := range p.Files {
			if ok, _ := filepath.Match("lib/"+pattern, file); ok {
				libraries = append(libraries, strings.TrimPrefix(file, "lib/"))
			}
		}
	}
	return libraries
}

// texts returns the licence files of the named package that a pattern matches.
func (t toolchain) texts(name, pattern string) []string {
	i := slices.IndexFunc(t, func(p *condaPackage) bool { return p.Name == name })
	if i < 0 {
		return nil
	}
	return glob(t[i].Pristine, pattern)
}

// placeholder returns the text that stands for the installation's folder in p's files, if they name it.
func (p *condaPackage) placeholder() (string, error) {
	var info struct {
		Paths []struct {
			Placeholder string `json:"prefix_placeholder"`
			Mode        string `json:"file_mode"`
		}
	}
	if err := readJSON(filepath.Join(p.Pristine, "info", "paths.json"), &info); err != nil {
		return "", fmt.Errorf("%w\nThe installer's cache has lost %s: delete %s.done, and run make again", err, p.Name, p.environment)
	}
	for _, path := range info.Paths {
		if path.Mode == "binary" && path.Placeholder != "" {
			return path.Placeholder, nil
		}
	}
	return "", nil
}

var sourceURL = regexp.MustCompile(`(?m)^[ -]*source:\n(?:.*\n)*?[ -]*(?:url|git|git_url):[\s-]*(\w+://\S+)`)

// source returns the first address that p's recipe takes its source from.
func (p *condaPackage) source() string {
	for _, name := range []string{"rendered_recipe.yaml", "meta.yaml"} {
		recipe, _ := os.ReadFile(filepath.Join(p.Pristine, "info", "recipe", name)) // A package has one of the two.
		if found := sourceURL.FindSubmatch(recipe); found != nil {
			return string(found[1])
		}
	}
	return ""
}

func readJSON(name string, into any) error {
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// glob takes dir literally, whatever its name holds.
func glob(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are constant.
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}
