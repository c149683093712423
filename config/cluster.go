package config

import (
	"errors"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"situ/internal/yamlfile"
)

// Cluster says how machines share sources.
type Cluster struct {
	// Worker makes situ run take its share of what is submitted.
	Worker bool
	// Group is the workers' consumer group.
	Group string
	// Logins serve submitted sources, which carry none.
	Logins []HostLogin
}

// HostLogin is a login, and the only hosts that may be given it.
type HostLogin struct {
	// Hosts are names or addresses, in which * stands for any one label.
	Hosts []string
	Login
}

// LoginFor returns the first login for a host, or none.
func (c Cluster) LoginFor(host string) Login {
	// As paths, labels are matched one by one: 10.0.0.* must not fit 10.0.0.example.com.
	labels := func(name string) string { return strings.ReplaceAll(strings.ToLower(name), ".", "/") }
	for _, login := range c.Logins {
		if slices.ContainsFunc(login.Hosts, func(pattern string) bool {
			matched, _ := path.Match(labels(pattern), labels(host))
			return matched
		}) {
			return login.Login
		}
	}
	return Login{}
}

func (f folder) cluster(c *Cluster) yamlfile.Reader {
	return yamlfile.Mapping(yamlfile.Keys{
		"worker": yamlfile.Scalar(&c.Worker, parseSwitch),
		"group":  yamlfile.Scalar(&c.Group, parseName),
		"logins": yamlfile.List(func(key string, n *yaml.Node) error {
			var l HostLogin
			return checked(yamlfile.Mapping(f.login(&l.Login, yamlfile.Keys{
				"hosts": yamlfile.OneOrMore(yamlfile.Append(&l.Hosts, parseHost)),
			})), func() error {
				if c.Logins = append(c.Logins, l); len(l.Hosts) == 0 || l.Username == "" {
					return errors.New("expected hosts, a username and a password")
				}
				return nil
			})(key, n)
		}),
	})
}

func parseHost(text string) (string, error) {
	if !hostPattern.MatchString(strings.ReplaceAll(text, "*", "x")) || strings.Count(text, ":") == 1 {
		return "", errors.New("expected a host without its port, such as hall.example, *.cameras.example or 10.0.7.*")
	}
	return text, nil
}
