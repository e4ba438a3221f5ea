package platform

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/internal/testkit"
)

const monitoring = "../../deploy/monitoring/"

func alertQueries(t *testing.T) (queries []string) {
	var file struct {
		Groups []struct{ Rules []struct{ Expr string } }
	}
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, monitoring+"alerts.yaml")), &file))
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			queries = append(queries, rule.Expr)
		}
	}
	require.NotEmpty(t, queries)
	return queries
}

func dashboardQueries(t *testing.T) (queries []string) {
	var file struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal([]byte(readFile(t, monitoring+"dashboard.json")), &file))
	for _, panel := range file.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	require.NotEmpty(t, queries)
	return queries
}

func TestPromtoolAcceptsTheAlertsAndTheDashboardsQueries(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "promtool")
	sh := newShell(t)
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for i, query := range dashboardQueries(t) {
		rules += fmt.Sprintf("  - {record: panel%d, expr: %q}\n", i, strings.ReplaceAll(query, "$__rate_interval", "5m"))
	}
	sh.Write("dashboard.yaml", rules)
	sh.Run(`promtool check rules "$ROOT/deploy/monitoring/alerts.yaml" dashboard.yaml
		promtool test rules "$ROOT/test/platform/testdata/alerts_test.yaml"`)
}
