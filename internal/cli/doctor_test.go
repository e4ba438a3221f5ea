package cli

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/doctor"
)

func TestDoctorPrintsDataAndFailsOnAFailure(t *testing.T) {
	t.Setenv(envURL, "")
	run := invoke(t, "", "doctor", "-o", "json", "--state", t.TempDir())
	assert.Contains(t, run.fails(), "error: failures: 1, warnings: 0")
	var report doctor.Report
	require.NoError(t, json.Unmarshal([]byte(run.out.String()), &report))
	require.Len(t, report.Findings, 1)
	assert.Contains(t, report.Findings[0].Problem, "moorage is not running")
	assert.Contains(t, report.Findings[0].Fix, doctor.Step{Command: "moorage up", Place: doctor.Here})
}
