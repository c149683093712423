package events

// FeaturesSchema names the version of Features. Fields may be added within it.
const FeaturesSchema = "situ.features/1"

// Features holds one model's vectors for one event.
type Features struct {
	Schema string `json:"schema"`
	// ID and Rev are those of the event's Record.
	ID     string `json:"id"`
	Rev    string `json:"rev"`
	Source string `json:"source"`
	Model  string `json:"model"`
	// Weights and Preprocessing describe a model that the user chose. The main job's has neither.
	Weights       string `json:"weights,omitempty"`
	Preprocessing string `json:"preprocessing,omitempty"`
	Dim           int    `json:"dim"`
	// Spans gives each vector's start and end, in seconds from the run's first frame.
	Spans [][2]float64 `json:"spans"`
	// Vectors is len(Spans) rows of Dim little-endian float16 values; base64 in JSON.
	Vectors []byte `json:"vectors"`
}
