package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"situ/internal/yamlfile"
)

const maxSecretBytes = 1 << 20

// Secret is text that must reach no output.
type Secret string

// String hides the secret from formatting.
func (Secret) String() string { return "xxx" }

// Login is a user's name and password.
type Login struct{ Username, Password Secret }

// login adds a login's keys to those of a mapping.
func (f folder) login(into *Login, keys yamlfile.Keys) yamlfile.Keys {
	keys["username"], keys["password"] = f.secret(&into.Username), f.secret(&into.Password)
	return keys
}

// secret reads the text itself, or where to find it.
func (f folder) secret(into *Secret) yamlfile.Reader {
	return f.reference(into, func(text string) (Secret, error) { return Secret(text), nil })
}

// pem reads the path of a PEM file, or where else to find its text.
func (f folder) pem(into *Secret) yamlfile.Reader { return f.reference(into, f.fileSecret) }

func (f folder) reference(into *Secret, plain func(string) (Secret, error)) yamlfile.Reader {
	places := yamlfile.Mapping(yamlfile.Keys{
		"file":       yamlfile.Scalar(into, f.fileSecret),
		"env":        yamlfile.Scalar(into, environmentSecret),
		"credential": yamlfile.Scalar(into, credentialSecret),
	})
	return func(key string, n *yaml.Node) error {
		if n.Kind != yaml.MappingNode {
			return yamlfile.Scalar(into, plain)(key, n)
		}
		if err := places(key, n); err != nil || len(n.Content) == 2 && *into != "" {
			return err
		}
		return yamlfile.At(key, n, errors.New("expected one of file, env or credential, which is not empty"))
	}
}

func (f folder) fileSecret(text string) (Secret, error) {
	path, err := f.path(text)
	if err != nil {
		return "", err
	}
	return readSecret(path)
}

func environmentSecret(name string) (Secret, error) {
	if value := os.Getenv(name); value != "" {
		return Secret(value), nil
	}
	return "", errors.New("that variable is not set")
}

func credentialSecret(name string) (Secret, error) {
	dir := os.Getenv("CREDENTIALS_DIRECTORY")
	if dir == "" {
		return "", errors.New("there are no credentials: add LoadCredential= to the unit or, outside it, set CREDENTIALS_DIRECTORY to their folder")
	}
	return readSecret(filepath.Join(dir, name))
}

// readSecret drops the byte-order mark and the line ends that editors add.
func readSecret(path string) (Secret, error) {
	var text []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSecretBytes+1))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err // The path may be the secret itself, put under the wrong key.
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot read that file: %w", err)
	case len(text) > maxSecretBytes:
		return "", errors.New("that file may be at most 1 MiB")
	}
	return Secret(strings.TrimRight(string(text), "\r\n")), nil
}
