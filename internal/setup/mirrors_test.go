package setup

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/api/v1alpha1"
)

func TestSources(t *testing.T) {
	plan, err := newStock(t).plan(nil, Request{
		Addresses: spare, Addons: SkipAddons, ChartRepository: "oci://charts.example/moorage",
		RegistryMirrors: "a.example=https://one.example, *=http://all.example:5000,a.example=https://two.example",
	}, &script{})
	require.NoError(t, err)
	spec := &plan.Site.Spec
	assert.Equal(t, v1alpha1.SiteAddons{Skip: true, ChartRepository: "oci://charts.example/moorage"}, spec.Addons)
	assert.Equal(t, map[string]v1alpha1.RegistryMirror{
		"a.example": {Endpoints: []string{"https://one.example", "https://two.example"}},
		"*":         {Endpoints: []string{"http://all.example:5000"}},
	}, spec.RegistryMirrors)
	assert.False(t, plan.ReplacesWorkers, "a new site has none")

	before := spec.DeepCopy()
	require.NoError(t, Request{}.sources(spec))
	assert.Equal(t, before, spec)
	require.NoError(t, Request{Addons: InstallAddons, ChartRepository: "none", RegistryMirrors: "none"}.sources(spec))
	assert.Zero(t, spec.Addons)
	assert.Empty(t, spec.RegistryMirrors)

	for _, wrong := range []Request{
		{Addons: "no"}, {ChartRepository: "charts.example"}, {ChartRepository: "https://me:hunter2@charts.example"},
		{RegistryMirrors: "https://one.example"}, {RegistryMirrors: "a.example=https://me:hunter2@one.example"},
	} {
		err := wrong.sources(spec)
		require.Error(t, err, wrong)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func FuzzParseMirrors(f *testing.F) {
	for _, seed := range []string{"none", "a=https://b,a=http://c", "=", ",", "*=http://[::1]:5000/x=y"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		mirrors, _ := parseMirrors(text)
		for registry, mirror := range mirrors {
			assert.Contains(t, text, registry+"="+mirror.Endpoints[0])
		}
	})
}
