package main

import (
	"os"
	"os/user"
)

// In an empty environment, the default folders still lie in the user's home. One who has none gets the root, as login gives.
func init() {
	if os.Getenv("HOME") != "" {
		return
	}
	os.Setenv("HOME", "/")
	if u, err := user.Current(); err == nil && u.HomeDir != "" {
		os.Setenv("HOME", u.HomeDir)
	}
}
