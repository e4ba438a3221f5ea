package schedule

// NextID returns the first id past after that is not taken, wrapping from last to first, so that freed ids are reused
// last. If after is outside the range, it starts at first. It reports false if every id is taken.
func NextID(first, last, after int, taken func(int) bool) (int, bool) {
	id := after
	for range last - first + 1 {
		if id < first || id >= last {
			id = first
		} else {
			id++
		}
		if !taken(id) {
			return id, true
		}
	}
	return 0, false
}
