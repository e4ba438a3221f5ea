package nocloud

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzWithFiles(f *testing.F) {
	for _, config := range []string{`{"ignition":{"version":"2.3.0"}}`, `{"ignition":{"version":"3.4.0"},"storage":null}`, `{"storage":{"files":[1]}}`, `null`} {
		f.Add([]byte(config))
	}
	f.Fuzz(func(t *testing.T, config []byte) {
		if out, err := withFiles(config, map[string]string{"/etc/hostname": "a"}); err == nil {
			require.True(t, json.Valid(out))
		} else {
			require.Equal(t, errNotIgnition, err)
		}
	})
}
