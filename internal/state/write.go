package state

import "moorage.dev/moorage/internal/safefile"

// WriteFile is safefile.Write.
func WriteFile(path string, data []byte) error { return safefile.Write(path, data) }
