package lines

// Span writes two times in a run as an event's line does.
func Span(start, end float64) string { return clock(start) + "-" + clock(end) }
