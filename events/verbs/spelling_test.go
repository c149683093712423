package verbs_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events/verbs"
)

func TestAVerbIsTheSameHoweverItIsTyped(t *testing.T) {
	id := func(entry string) string {
		path := filepath.Join(t.TempDir(), "verbs.yaml")
		require.NoError(t, os.WriteFile(path, []byte("\ufeffverbs:\r\n\r\n- {describe: a person slipping, "+entry+"}\r\n"), 0o600))
		v, err := verbs.Load(path)
		require.NoError(t, err)
		return v.ID()
	}
	for _, entry := range []string{"verb: FALL", "verb: fall.", "verb: ｆａｌｌ", "verb: ' Fall ', sense: Fall.01"} {
		assert.Equal(t, id("verb: fall"), id(entry), entry)
	}
}
