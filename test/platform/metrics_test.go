package platform

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

func get(t *testing.T, url string) (string, error) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}

// scrape is the text that Prometheus reads.
type scrape string

func (r replica) scrape(t *testing.T) scrape {
	text, err := get(t, "http://"+r.address+":8080/metrics")
	require.NoError(t, err)
	return scrape(text)
}

// series returns the lines of a metric that hold all of the texts.
func (s scrape) series(name string, texts ...string) []string {
	var lines []string
	for line := range strings.Lines(string(s)) {
		if (strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")) && lab.HasAll(line, texts) {
			lines = append(lines, line)
		}
	}
	return lines
}

func (s scrape) sum(name string, texts ...string) (sum float64) {
	for _, line := range s.series(name, texts...) {
		fields := strings.Fields(line)
		value, _ := strconv.ParseFloat(fields[len(fields)-1], 64)
		sum += value
	}
	return sum
}

func checkMetrics(t *testing.T, l *lab.Lab, leader replica, machines float64) {
	l.Foreign(func() { l.RunVM("pve1", 500, "pool", l.Pool()) })
	var s scrape
	testkit.Eventually(t, func() error {
		s = leader.scrape(t)
		if s.sum("moorage_orphans", `orphan="guest"`) != 1 || s.sum("moorage_orphans", `orphan="object"`) != 0 {
			return fmt.Errorf("want the VM that was made by hand, alone: %v", s.series("moorage_orphans"))
		}
		return nil
	})
	assert.Equal(t, 1.0, s.sum("moorage_leader"))
	assert.Equal(t, 1.0, s.sum("moorage_site_ready"))
	assert.Equal(t, 3.0, s.sum("moorage_host_online"))
	assert.Equal(t, machines, s.sum("moorage_tenant_used", `resource="guests"`))
	assert.Equal(t, machines, s.sum("moorage_tenant_quota", `resource="guests"`))
	assert.Equal(t, machines, s.sum("moorage_objects", `kind="ProxmoxMachine"`, `state="Ready"`))
	assert.Equal(t, 1.0, s.sum("moorage_objects", `kind="ProxmoxMachine"`, `state="Blocked"`, `reason="NotGranted"`))
	assert.Positive(t, s.sum("moorage_provision_duration_seconds_count", `kind="ProxmoxMachine"`))
	clones := s.sum("moorage_proxmox_requests_total", `route="/nodes/{}/qemu/{}/clone"`, `code="200"`)
	assert.Positive(t, clones)
	assert.Equal(t, clones, s.sum("moorage_proxmox_task_duration_seconds_count", `type="qmclone"`))
	for _, line := range s.series("moorage_proxmox_requests_total") {
		assert.NotRegexp(t, `route="[^"]*(\d|shared|moorage)`, line, "a route holds no name")
	}

	for _, query := range append(alertQueries(t), dashboardQueries(t)...) {
		names := metricName.FindAllStringSubmatch(query, -1)
		assert.NotEmpty(t, names, query)
		var labels string
		for _, name := range names {
			assert.NotEmpty(t, s.series(name[1]), "%s names a metric that does not exist: %s", query, name[1])
			labels += strings.Join(s.series(name[1]), "")
		}
		for _, use := range labelUse.FindAllStringSubmatch(query, -1) {
			for label := range strings.SplitSeq(use[1]+use[2], ", ") {
				assert.Regexp(t, `[{,]`+label+`="`, labels, "%s names a label that does not exist", query)
			}
		}
	}
}

var (
	// metricName finds the words with an underscore that are no function and no variable.
	metricName = regexp.MustCompile(`(?:^|[\s(])([a-z]+(?:_[a-z]+)+)(?:$|[\s{\[),])`)
	labelUse   = regexp.MustCompile(`by \(([^)]*)\)|(\w+)(?:=~|!=|=)"`)
)
