package events

// AlertSchema names the version of Alert. Fields may be added within it.
const AlertSchema = "situ.alert/1"

// Alert tells of one incident that matched a rule.
type Alert struct {
	Schema string `json:"schema"`
	// ID is opaque, and the same each time that the incident is delivered.
	ID     string `json:"id"`
	Rule   string `json:"rule"`
	Source string `json:"source"`
	// Time is the wall clock at the match: the video's where that is known, else the machine's.
	Time Time `json:"time"`
	// TimeSource is empty where the time is the machine's.
	TimeSource TimeSource `json:"time_source,omitempty"`
	// Offset is the seconds from the run's first frame to the match.
	Offset float64 `json:"offset"`
	Text   string  `json:"text"`
	// Events holds the ids of the events that matched, in order.
	Events []string `json:"events"`
}
