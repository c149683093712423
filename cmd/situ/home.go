package main

import (
	"os"
	"os/user"
)

// In an empty environment, the default folders still lie in the user's home.
func init() {
	if os.Getenv("HOME") != "" {
		return
	}
	if u, err := user.Current(); err == nil {
		os.Setenv("HOME", u.HomeDir)
	}
}
