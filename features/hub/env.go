package hub

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// repo holds a model's folders in Hugging Face's cache.
type repo struct{ blobs, snapshot, locks string }

func repoOf(m Model) (repo, error) {
	root, err := cacheRoot()
	if err != nil {
		return repo{}, errors.New("there is no home folder to keep models in; set HF_HOME")
	}
	name := "models--" + strings.ReplaceAll(m.Repo, "/", "--")
	return repo{
		blobs:    filepath.Join(root, name, "blobs"),
		snapshot: filepath.Join(root, name, "snapshots", m.Revision),
		locks:    filepath.Join(root, ".locks", name),
	}, nil
}

// cacheRoot follows huggingface_hub's order of variables, and its expansion of a leading ~.
func cacheRoot() (string, error) {
	root := os.Getenv("HF_HUB_CACHE")
	if root == "" {
		caches := cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache")
		root = filepath.Join(cmp.Or(os.Getenv("HF_HOME"), filepath.Join(caches, "huggingface")), "hub")
	}
	if rest, ok := strings.CutPrefix(root, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return root, nil
}

var errOffline = errors.New("HF_HUB_OFFLINE forbids downloading it")

func offline() bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv("HF_HUB_OFFLINE")))
}

func endpoint() (*url.URL, error) {
	u, err := url.Parse(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"))
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		// The value is not quoted, since it may hold a password.
		return nil, errors.New("HF_ENDPOINT is not an http or https URL")
	}
	return u, nil
}

// patience is how long a download may go without a byte.
func patience() time.Duration {
	if seconds, err := strconv.ParseFloat(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"), 64); err == nil && seconds > 0 {
		return time.Duration(seconds * float64(time.Second))
	}
	return time.Minute
}
