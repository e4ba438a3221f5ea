package addon

import "os"

func self() string {
	path, _ := os.Executable() // runInChild reports its absence
	return path
}

// limitMemory does nothing, because macOS does not enforce such limits.
func limitMemory(uint64) error { return nil }
