// Command bundle makes a program that was linked in the toolchain independent of it, and of this machine.
// It puts the libraries that the program loads beside it, and writes their notices. Run it in the repository's root:
//
//	bundle PROGRAM NOTICES
package main

import (
	"log"
	"os"
	"path/filepath"
)

// recipe says what a program needs that it does not link.
type recipe struct {
	// environments are those of .toolchain in which libraries are looked for, in order.
	environments []string
	// opened matches, under lib, what is loaded at run time.
	opened []string
	tags   string
}

var recipes = map[string]recipe{
	"situ": {
		environments: []string{"build"},
		opened:       []string{"libopenvino_c.so.????", "libopenvino_ir_frontend.so.????", "openvino-*/libopenvino_intel_cpu_plugin.so"},
	},
	// cuDNN opens its parts as it needs them. No other part names cudnn_adv, which has the recurrent layers.
	"situ-cuda": {
		environments: []string{"build", "cuda-libs"},
		opened: []string{
			"libnvrtc.so.??", "libnvrtc-builtins.so.??.?", "libcublasLt.so.??",
			"libcudnn.so.?", "libcudnn_cnn.so.?", "libcudnn_heuristic.so.?", "libcudnn_engines_*.so.?",
		},
		tags: "cuda",
	},
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bundle: ")
	if len(os.Args) != 3 {
		log.Fatal("usage: bundle PROGRAM NOTICES")
	}
	if err := bundle(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func bundle(program, notices string) error {
	r := recipes[filepath.Base(program)]
	installed, err := readToolchain(r.environments)
	if err != nil {
		return err
	}
	packages, err := installed.gather(program, r.opened)
	if err != nil {
		return err
	}
	components, err := goComponents(r.tags)
	if err != nil {
		return err
	}
	components = append(components, installed.pose())
	for _, p := range packages {
		c, err := installed.component(p)
		if err != nil {
			return err
		}
		components = append(components, c)
	}
	return writeNotices(notices, components)
}
