package events

import "strings"

// Under reports whether a source has a name, or lies in a folder of that name.
func Under(source, name string) bool {
	rest, ok := strings.CutPrefix(source, name)
	return ok && (rest == "" || rest[0] == '/')
}
