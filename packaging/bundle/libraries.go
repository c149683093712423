package main

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// system matches what every machine has its own copy of: the C library's parts, and NVIDIA's driver.
var system = regexp.MustCompile(`^(ld-linux-x86-64|lib(c|m|dl|rt|pthread|resolv|cuda))\.so\.\d$`)

// homes says where the libraries look for files, in place of the folder that they were installed in. Only root can write to any.
// OpenSSL gets the system's authorities, by Debian's layout and by Fedora's, but not its settings, which are for another build.
var homes = [][2]string{{"/ssl/certs", "/etc/ssl/certs"}, {"/ssl/cert.pem", "/etc/pki/tls/cert.pem"}, {"", "/usr/lib/situ"}}

// gather puts beside a program all that it links or opens, but for what is there already, and returns the packages that this came from.
func (t toolchain) gather(program string, opened []string) (packages []*condaPackage, err error) {
	if err := lookBeside(program); err != nil {
		return nil, err
	}
	wanted, err := t.linkedBy(program, ".")
	if err != nil {
		return nil, err
	}
	for _, pattern := range opened {
		found := t.match(pattern)
		if found == nil {
			return nil, fmt.Errorf("the toolchain has no %s", pattern)
		}
		wanted = append(wanted, found...)
	}
	for ; len(wanted) > 0; wanted = wanted[1:] {
		library, p := wanted[0], t.owner(wanted[0])
		to := filepath.Join(filepath.Dir(program), library)
		if _, err := os.Stat(to); err == nil {
			continue
		}
		if err := p.copyLibrary(library, to); err != nil {
			return nil, err
		}
		more, err := t.linkedBy(to, filepath.Dir(library))
		if err != nil {
			return nil, err
		}
		if wanted = append(wanted, more...); !slices.Contains(packages, p) {
			packages = append(packages, p)
		}
	}
	return packages, nil
}

// linkedBy returns the places under lib of what a file links, given the file's own folder there.
func (t toolchain) linkedBy(name, origin string) (libraries []string, err error) {
	needed, err := dynamic(name, elf.DT_NEEDED)
	if err != nil {
		return nil, err
	}
	paths, err := dynamic(name, elf.DT_RPATH)
	if err != nil {
		return nil, err
	}
	dirs := append([]string{"."}, filepath.SplitList(strings.ReplaceAll(strings.Join(paths, ":"), "$ORIGIN", origin))...)
	for _, library := range slices.DeleteFunc(needed, system.MatchString) {
		i := slices.IndexFunc(dirs, func(dir string) bool { return t.owner(filepath.Join(dir, library)) != nil })
		if i < 0 {
			return nil, fmt.Errorf("%s links %s, which is neither the toolchain's nor the system's", filepath.Base(name), library)
		}
		libraries = append(libraries, filepath.Join(dirs[i], library))
	}
	return libraries, nil
}

func dynamic(name string, tag elf.DynTag) ([]string, error) {
	file, err := elf.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.DynString(tag)
}

// lookBeside has a program find libraries in its own folder. To link it so would compile all of its C again.
func lookBeside(program string) error {
	paths, err := dynamic(program, elf.DT_RPATH)
	if err != nil {
		return err
	} else if len(paths) != 1 {
		return fmt.Errorf("%s was not linked by toolchain/run", program)
	}
	return rewrite(program, func(data []byte) { substitute(data, paths[0], "$ORIGIN") })
}

func (p *condaPackage) copyLibrary(library, to string) error {
	placeholder, err := p.placeholder()
	if err != nil {
		return err
	}
	args := []string{"-D", "-m", "644", filepath.Join(p.Pristine, "lib", library), to}
	// GCC's come with their debugging data. The rest have little, and NVIDIA's may not be changed.
	if strings.Contains(p.License, "GCC-exception") {
		args = append(args, "--strip", "--strip-program", strings.TrimSuffix(os.Getenv("CC"), "gcc")+"strip")
	}
	if output, err := exec.Command("install", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("copying %s: %w: %s", library, err, output)
	}
	if placeholder == "" {
		return nil
	}
	return rewrite(to, func(data []byte) {
		for _, home := range homes {
			substitute(data, placeholder+home[0], home[1])
		}
	})
}

func rewrite(name string, change func(data []byte)) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	change(data)
	return os.WriteFile(name, data, 0)
}

// substitute puts a shorter text for a longer one in every C string of data, and pads each string so that no other moves.
func substitute(data []byte, long, short string) {
	for {
		start := bytes.Index(data, []byte(long))
		if start < 0 {
			return
		}
		text, rest, _ := bytes.Cut(data[start:], []byte{0})
		clear(text[copy(text, bytes.ReplaceAll(text, []byte(long), []byte(short))):])
		data = rest
	}
}
