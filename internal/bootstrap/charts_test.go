package bootstrap

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/engine"
)

func TestThePackedChartIsTheOneInDeploy(t *testing.T) {
	contents := func(chart *chartv2.Chart) map[string]string {
		files := map[string]string{}
		for _, file := range chart.Raw {
			files[file.Name] = string(file.Data)
		}
		return files
	}
	archive, version, err := packMoorageChart()
	require.NoError(t, err)
	packed, err := loader.LoadArchive(bytes.NewReader(archive))
	require.NoError(t, err)
	source, err := loader.LoadDir("../../deploy/chart")
	require.NoError(t, err)
	assert.Equal(t, source.Metadata.Version, version)
	assert.True(t, assert.ObjectsAreEqual(contents(source), contents(packed)), "deploy.Files or manifests.ChartFiles lacks a part of the chart")
}

func TestClusterAPIIsTheVersionThatMoorageIsBuiltWith(t *testing.T) {
	text, err := os.ReadFile("../../go.mod")
	require.NoError(t, err)
	assert.True(t, bytes.Contains(text, []byte("sigs.k8s.io/cluster-api "+clusterAPIVersion+"\n")))
}

func TestCephsKeyIsInNoRelease(t *testing.T) {
	p := plan(t, newScene().options(t), ceph)
	release, _, err := p.release(p.volumes())
	require.NoError(t, err)
	assert.Contains(t, string(release.Values.Raw), "192.0.2.11:6789")
	assert.NotContains(t, string(release.Values.Raw), testKey)
}

// Cilium's operator and Ceph's provisioner keep their pods on different Nodes, so a second would never run.
func TestOneVMIsAskedForNoSecondPod(t *testing.T) {
	replicas := regexp.MustCompile(`"replica(?:s|Count)":(\d+)`)
	for fields, want := range map[string]string{"replicas: 1, ": "1 1 1 1 1 1", "replicas: 3, ": "2 2 2 3 2 2"} {
		p := plan(t, newScene().options(t), fields+ceph)
		var counts []string
		for _, c := range p.components() {
			text, err := json.Marshal(c.values)
			require.NoError(t, err)
			for _, match := range replicas.FindAllStringSubmatch(string(text), -1) {
				counts = append(counts, match[1])
			}
		}
		assert.Equal(t, want, strings.Join(counts, " "), fields)
	}
}

func TestTheFileAndThenTheSiteSayWhereAChartComesFrom(t *testing.T) {
	s := newScene()
	s.site.Spec.Addons.ChartRepository = "oci://mirror.example.net/charts"
	p := plan(t, s.options(t), `charts: {kamaji: {repository: "https://own.example.net", version: 1.2.3}}`)
	own, _, err := p.release(p.kamaji())
	require.NoError(t, err)
	assert.Equal(t, "{https://own.example.net kamaji 1.2.3}", fmt.Sprint(own.Chart))
	mirrored, _, err := p.release(p.cilium())
	require.NoError(t, err)
	assert.Equal(t, s.site.Spec.Addons.ChartRepository, mirrored.Chart.Repository)
}

// TestRealCharts requires that each chart knows every key that is set, and renders with them.
func TestRealCharts(t *testing.T) {
	dir := os.Getenv("MOORAGE_TEST_BOOTSTRAP_CHARTS")
	if dir == "" {
		t.Skip("MOORAGE_TEST_BOOTSTRAP_CHARTS names no folder of unpacked charts; see docs/bootstrap.md")
	}
	s := newScene()
	s.image.Spec.URL, s.image.Spec.Tags = "http://127.0.0.1/drbd.raw", []string{"talos"}
	options := s.options(t)
	local := plan(t, options, "")
	require.NoError(t, local.ensureIdentity(t.Context()))
	components := slices.DeleteFunc(local.components(), func(c component) bool { return c.chart.Name == moorageChart })
	for _, fields := range []string{ceph, linstor} {
		components = append(components, plan(t, s.options(t), fields).volumes())
	}
	for _, c := range components {
		t.Run(c.chart.Name, func(t *testing.T) {
			chart, err := loader.LoadDir(filepath.Join(dir, c.chart.Name))
			require.NoError(t, err)
			release, _, err := local.release(c)
			require.NoError(t, err)
			var set values
			require.NoError(t, json.Unmarshal(release.Values.Raw, &set))
			defaults := chart.Values
			for _, part := range chart.Dependencies() {
				defaults = loader.MergeMaps(values{part.Name(): part.Values}, defaults)
			}
			for _, key := range unknownKeys(set, defaults, "") {
				// Cilium's values have this key only as a comment.
				assert.Equal(t, ".socketLB.hostNamespaceOnly", key, "the chart has no such value")
			}
			capabilities := common.DefaultCapabilities.Copy()
			capabilities.KubeVersion = common.KubeVersion{Version: local.Spec.KubernetesVersion, Major: "1", Minor: "34"}
			all, err := util.ToRenderValues(chart, set, common.ReleaseOptions{Name: c.chart.Name, Namespace: c.namespace, IsInstall: true}, capabilities)
			require.NoError(t, err)
			_, err = engine.Render(chart, all)
			require.NoError(t, err)
		})
	}
}

// unknownKeys does not look into a mapping that the chart leaves empty, since that takes any key.
func unknownKeys(set, known values, path string) (unknown []string) {
	for key, value := range set {
		inner, _ := value.(values)
		standard, found := known[key]
		if knownInner, _ := standard.(values); len(knownInner) > 0 {
			unknown = append(unknown, unknownKeys(inner, knownInner, path+"."+key)...)
		} else if !found {
			unknown = append(unknown, path+"."+key)
		}
	}
	return unknown
}
