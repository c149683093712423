package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"

	"situ/internal/yamlfile"
)

// Zone is a named part of a source's picture.
type Zone struct {
	Name string `json:"name"`
	// Corners are x and y, as fractions of the displayed picture.
	Corners [][2]float64 `json:"corners"`
}

const maxCorners = 1000

var errFraction = errors.New("expected a fraction of the picture from 0 to 1, not pixels")

// Validate reports why nothing could be said to be in a zone.
func (z Zone) Validate() error {
	switch {
	case z.Name == "" || len(z.Corners) < 3:
		return errors.New("expected a name, and three corners or more")
	case len(z.Corners) > maxCorners:
		return fmt.Errorf("a zone may have at most %d corners", maxCorners)
	case slices.ContainsFunc(z.Corners, func(c [2]float64) bool { return min(c[0], c[1]) < 0 || max(c[0], c[1]) > 1 }):
		return errFraction
	case z.isFlat():
		return errors.New("the corners lie on one line, so nothing can be in the zone")
	}
	return checkName(z.Name)
}

func (z Zone) isFlat() bool {
	a := z.Corners[0]
	for i, b := range z.Corners {
		for _, c := range z.Corners[i:] {
			if math.Abs((b[0]-a[0])*(c[1]-a[1])-(b[1]-a[1])*(c[0]-a[0])) > 1e-9 {
				return false
			}
		}
	}
	return true
}

func zones(into *[]Zone) yamlfile.Reader {
	return yamlfile.List(func(key string, n *yaml.Node) error {
		var z Zone
		err := yamlfile.Mapping(yamlfile.Keys{"name": yamlfile.Scalar(&z.Name, yamlfile.Text), "corners": corners(&z.Corners)})(key, n)
		if err == nil {
			err = yamlfile.At(key, n, z.Validate())
		}
		*into = append(*into, z)
		return err
	})
}

func corners(into *[][2]float64) yamlfile.Reader {
	return yamlfile.List(func(key string, n *yaml.Node) error {
		if n.Kind != yaml.SequenceNode || len(n.Content) != 2 {
			return yamlfile.At(key, n, errors.New("expected a corner as [x, y]"))
		}
		var pair []float64
		if err := yamlfile.List(yamlfile.Append(&pair, parseFraction))(key, n); err != nil {
			return err
		}
		*into = append(*into, [2]float64(pair))
		return nil
	})
}

func parseFraction(text string) (float64, error) {
	if value, err := strconv.ParseFloat(text, 64); err == nil && value >= 0 && value <= 1 {
		return value, nil
	}
	return 0, errFraction
}
