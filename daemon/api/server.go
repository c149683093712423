// Package api serves the HTTP API, and the page that uses it.
package api

// Server answers at one address.
type Server struct{}
