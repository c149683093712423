//go:build manpages

package main

import (
	"log"
	"os"

	"github.com/spf13/cobra/doc"
)

// Built with this tag, the program only writes a manual page for each command into the folder that it is given.
func init() {
	root := rootCommand(&app{})
	root.DisableAutoGenTag = true
	if err := doc.GenManTree(root, &doc.GenManHeader{Source: "situ " + version, Manual: "situ"}, os.Args[1]); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}
