package tsv

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQuotationMarks(t *testing.T) {
	var rows []Row
	line, err := Columns{Required: []string{"clip_id"}}.Parse("ClipID\tTitle\n\"a\"\t\"Up\" Again\nb\t\"two\r\n\"\"lines\"\"\"\textra\n\"c\n", func(r Row) error {
		rows = append(rows, r)
		return nil
	})
	require.ErrorContains(t, err, "a quotation mark is not closed")
	assert.Equal(t, 5, line)
	assert.Equal(t, []Row{{"clip_id": "a", "title": `"Up" Again`}, {"clip_id": "b", "title": "two\n\"lines\""}}, rows)
}
