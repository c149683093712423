package daemon

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"situ/config"
)

func TestCamerasThatDifferOnlyInMaskedPartsGetTheirOwnNames(t *testing.T) {
	var names []string
	for _, in := range inputs([]config.Source{
		{URI: "rtsp://nvr.example/user=admin_password=pw_channel=1"}, {URI: "rtsp://nvr.example/user=admin_password=pw_channel=2"},
	}) {
		names = append(names, in.Name)
	}
	assert.Equal(t, []string{"nvr.example/user=xxx", "nvr.example/user=xxx (2)"}, names)
}
