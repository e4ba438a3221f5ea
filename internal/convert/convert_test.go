package convert

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/validate"
)

var update = flag.Bool("update", false, "rewrite testdata/converted")

func run(input string) (Result, error) {
	return Files([]string{"-"}, strings.NewReader(input), Options{Site: "proxmox"})
}

// converted returns stdout and stderr.
func converted(t *testing.T, input string) (manifests, notes string) {
	t.Helper()
	result, err := run(input)
	require.NoError(t, err)
	for _, note := range result.Notes {
		notes += strings.Join(append([]string{note.Text}, note.Commands...), "\n    ") + "\n"
	}
	return string(result.Manifests), notes
}

func samples(t testing.TB) map[string]string {
	paths, err := filepath.Glob("testdata/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	all := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		all[filepath.Base(path)] = string(content)
	}
	return all
}

func objectsOf(t *testing.T, manifests string) (objects []map[string]any) {
	t.Helper()
	documents, err := document.Parse("out.yaml", strings.NewReader(manifests))
	require.NoError(t, err, manifests)
	for _, d := range documents {
		objects = append(objects, d.Object.Object)
	}
	return objects
}

func requireValid(t *testing.T, manifests string) {
	t.Helper()
	documents, err := document.Parse("out.yaml", strings.NewReader(manifests))
	require.NoError(t, err, manifests)
	results, err := validate.Check(t.Context(), documents, "")
	require.NoError(t, err)
	for _, result := range results {
		assert.Empty(t, result.Errors, result.Document.Describe(""))
		assert.False(t, result.Unchecked && strings.HasPrefix(result.Document.Object.GetKind(), "Proxmox"), result.Document.Describe(""))
	}
}

// fill does what clusterctl would, with the defaults of the variables that values lacks.
func fill(text string, values map[string]string) string {
	return variablePattern.ReplaceAllStringFunc(text, func(variable string) string {
		name, fallback, _ := strings.Cut(variable[2:len(variable)-1], ":=")
		if value, set := values[name]; set {
			return value
		}
		return fallback
	})
}

var templateValues = map[string]string{
	"CLUSTER_NAME": "shop", "ENDPOINT": "192.0.2.5", "RANGES": "[192.0.2.10-192.0.2.20]", "PREFIX": "24", "GATEWAY": "192.0.2.1", "DNS": "[192.0.2.53, 192.0.2.54]",
	"TEMPLATE": "9000", "TAGS": "a, b", "BRIDGE": "vmbr0", "VLAN": "7", "KEYS": "one, two", "URL": "https://pve.example.com:8006", "TOKEN": "a@pve!b", "SECRET": "s",
}

func TestSamples(t *testing.T) {
	comment := regexp.MustCompile(`(?m)(^|\s)# .*$`)
	for name, input := range samples(t) {
		t.Run(name, func(t *testing.T) {
			manifests, notes := converted(t, input)
			for path, got := range map[string]string{name: manifests, name + ".notes": notes} {
				path = filepath.Join("testdata/converted", path)
				if *update {
					require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
				}
				want, err := os.ReadFile(path)
				require.NoError(t, err)
				assert.Equal(t, string(want), got)
			}
			requireValid(t, fill(manifests, templateValues))
			assert.NotContains(t, manifests, PeerGroup)
			assert.NotContains(t, notes, "unknown field")
			assert.NotRegexp(t, `not-a-real|00000000-0000`, notes)
			assert.NotContains(t, manifests, "not-a-real-password")
			for _, text := range comment.FindAllString(input, -1) {
				assert.Contains(t, manifests, strings.TrimSpace(text))
			}
			again, _ := converted(t, manifests)
			assert.Equal(t, objectsOf(t, fill(manifests, templateValues)), objectsOf(t, fill(again, templateValues)), "converting again")
		})
	}
}

func TestVariablesMayBeFilledBeforeOrAfter(t *testing.T) {
	input := samples(t)["clusterctl-template.yaml"]
	options := Options{Namespace: "team", Site: "dc1", SiteExists: true}
	after, err := Files([]string{"-"}, strings.NewReader(input), options)
	require.NoError(t, err)
	before, err := Files([]string{"-"}, strings.NewReader(fill(input, templateValues)), options)
	require.NoError(t, err)
	assert.Equal(t, objectsOf(t, string(before.Manifests)), objectsOf(t, fill(string(after.Manifests), templateValues)))
	manifests, _ := converted(t, input)
	for _, variable := range variablePattern.FindAllString(input, -1) {
		assert.Contains(t, manifests, variable)
	}
}

func TestFormsReadAlike(t *testing.T) {
	clean := samples(t)["capmox-v1alpha1.yaml"]
	manifests, _ := converted(t, clean)
	list, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objectsOf(t, clean)})
	require.NoError(t, err)
	yamlList, err := yaml.JSONToYAML(list)
	require.NoError(t, err)
	var stream []byte
	for _, object := range objectsOf(t, clean) {
		text, err := json.MarshalIndent(object, "", "\t")
		require.NoError(t, err)
		stream = append(stream, text...)
	}
	anchored := strings.NewReplacer(
		"        default:\n          bridge: vmbr0\n          model: virtio\n        additional", "        default: &nic\n          bridge: vmbr0\n          model: virtio\n        additional",
		"            bridge: vmbr1\n", "            <<: *nic\n            bridge: vmbr1\n            model: null\n",
		"      storage: ceph-vm\n      pool: team-a", "      storage: ceph-vm\n      pool: *ns",
		"  namespace: team-a\nspec:\n  template:\n    spec:\n      sourceNode", "  namespace: &ns team-a\nspec:\n  template:\n    spec:\n      sourceNode",
	).Replace(clean)
	require.Contains(t, anchored, "*nic")
	for name, input := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "anchors": anchored,
		"comments": strings.ReplaceAll(clean, "\n", " # why\n"), "empty documents": "---\n" + strings.ReplaceAll(clean, "---\n", "---\n# nothing\n---\n") + "---\n",
		"JSON": string(stream), "JSON List": string(list), "YAML List": string(yamlList),
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := converted(t, input)
			assert.Equal(t, objectsOf(t, manifests), objectsOf(t, got))
			assert.Equal(t, strings.Count(input, "#"), strings.Count(got, "#"))
		})
	}
}

func template(version, spec string) string {
	return fmt.Sprintf("apiVersion: %s/%s\nkind: ProxmoxMachineTemplate\nmetadata: {name: m, namespace: t}\nspec:\n  template:\n    spec:\n      %s\n", PeerGroup, version, spec)
}

func TestRefusals(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for input, want := range map[string]string{
		template("v1alpha2", "numCores: four"):                                  "stdin:7: ProxmoxMachineTemplate m: spec.template.spec.numCores: must be a whole number",
		template("v1alpha2", "full: 1"):                                         "stdin:7: ProxmoxMachineTemplate m: spec.template.spec.full: must be true or false",
		template("v1alpha2", "tags: a"):                                         "spec.template.spec.tags: must be a list",
		template("v1alpha2", "disks: [a]"):                                      "spec.template.spec.disks: must be a mapping",
		template("v1alpha2", "network: ${NETWORK}"):                             "spec.template.spec.network: a variable stands for a mapping",
		template("v1alpha2", "numCores: 1\n      numCores: 2"):                  `stdin:8: duplicate key "numCores", first on line 7`,
		template("v1beta1", "hardware: {disk: lots}"):                           "hardware.disk: must be a size",
		template("v1alpha3", "full: true"):                                      "stdin:1: ProxmoxMachineTemplate m: apiVersion: capmox has",
		"apiversion: v1\nkind: Secret\n":                                        "stdin:1: Secret: apiversion: unknown field; did you mean apiVersion?",
		"apiVersion: " + PeerGroup + "/v1alpha2\nkind: ProxmoxMachineTemplat\n": "did you mean ProxmoxMachineTemplate?",
		"clusters: [{url: https://pve.example.com, token_secret: [hunter2]}]":   "clusters[0].token_secret: must be text",
		"hello":                        "neither a Kubernetes object",
		"# nothing":                    "holds no objects",
		laughs:                         "expand past the limit",
		strings.Repeat("# x\n", 2<<20): "the limit is 4 MiB",
	} {
		result, err := run(input)
		if assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
		assert.Empty(t, result.Manifests)
	}
}

func TestNothingIsDroppedInSilence(t *testing.T) {
	for input, want := range map[string]string{
		template("v1alpha2", "numCore: 4"):                                           "stdin:7: ProxmoxMachineTemplate m: spec.template.spec.numCore: unknown field, left out; did you mean numCores?",
		template("v1alpha2", "network: {networkDevices: [{bridge: b, vlam: 3}]}"):    "network.networkDevices[0].vlam: unknown field, left out; did you mean vlan?",
		template("v1alpha2", "numSockets: ${S}"):                                     "a variable cannot be multiplied",
		template("v1alpha1", "network: {default: {bridge: b}}"):                      "fill in ${NODES_ADDRESSES}",
		template("v1beta1", "options: {hugePages: 2}"):                               "options.hugePages: left out",
		template("v1beta1", "cloudInit: {user: {password: hunter2}}"):                "cloudInit.user.password: left out",
		"clusters: [{url: https://pve.example.com, username: a, password: hunter2}]": "pveum user token add",
	} {
		manifests, notes := converted(t, input)
		assert.Contains(t, notes, want)
		assert.NotContains(t, notes+manifests, "hunter2")
	}
}

func TestWhatNICsLoseIsListed(t *testing.T) {
	_, notes := converted(t, template("v1alpha2", "network: {networkDevices: [{bridge: b, ipPoolRef: [{apiGroup: ipam.cluster.x-k8s.io, kind: InfobloxIPPool, name: p}]}]}"))
	assert.Contains(t, notes, "ipPoolRef[0]: left out: Moorage would give out these addresses itself")
	_, notes = converted(t, strings.Replace(samples(t)["capmox-v1alpha2.yaml"], "    prefix: 64\n", "    prefix: 64\n    metric: 7\n", 1))
	assert.Contains(t, notes, "the metric of the IPv6 gateway is left out")
}

func TestASiteHasTheCAOfAnyOfItsLogins(t *testing.T) {
	all := samples(t)
	manifests, _ := converted(t, all["cloud-config.yaml"]+"---\n"+strings.Replace(all["capmox-v1alpha1.yaml"], "stringData:\n", "stringData:\n  root_ca: the-ca\n", 1))
	assert.Contains(t, manifests, "ca: the-ca")
}

// Each field of each sample's old objects is taken out in turn, which must show in the output or in the notes.
func TestEveryFieldCounts(t *testing.T) {
	position := regexp.MustCompile(`stdin:\d+`)
	// These say what is the default anyway, or are in a block that is left out as a whole.
	idle := regexp.MustCompile(`^\s+(- )?(full: true|name: (net.|lab)$|apiGroup: |bridge: vmbr0|checksumType: sha256|path: ""|skipQemuGuestAgent)`)
	for name, input := range samples(t) {
		manifests, notes := converted(t, input)
		lines, old := strings.Split(input, "\n"), false
		for i, line := range lines {
			if strings.HasPrefix(line, "apiVersion:") {
				old = strings.Contains(line, PeerGroup)
			}
			key, value, _ := strings.Cut(line, ": ")
			if !old || !strings.HasPrefix(line, "  ") || value == "" || strings.Contains(key, "#") || idle.MatchString(line) {
				continue
			}
			lines[i] = key + ": null"
			if _, err := run(strings.Join(lines, "\n")); err == nil {
				gotManifests, gotNotes := converted(t, strings.Join(lines, "\n"))
				assert.NotEqual(t, manifests+position.ReplaceAllString(notes, ""), gotManifests+position.ReplaceAllString(gotNotes, ""), "%s:%d has no effect", name, i+1)
			}
			lines[i] = line
		}
	}
}

func TestCloudConfigInASecret(t *testing.T) {
	config := samples(t)["cloud-config.yaml"]
	want, _ := converted(t, config)
	secret := "apiVersion: v1\nkind: Secret\nmetadata: {name: ccm}\ndata: {config.yaml: %s}\n"
	got, _ := converted(t, fmt.Sprintf(secret, base64.StdEncoding.EncodeToString([]byte(config))))
	assert.Equal(t, objectsOf(t, want), objectsOf(t, got))

	kubeconfig := fmt.Sprintf(secret, base64.StdEncoding.EncodeToString([]byte("clusters: [{name: a}]")))
	got, _ = converted(t, kubeconfig)
	assert.Equal(t, kubeconfig, got)
}

func FuzzFiles(f *testing.F) {
	for _, input := range samples(f) {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		result, err := run(input)
		if err != nil {
			return
		}
		require.NotContains(t, string(result.Manifests), wordPrefix)
		if !strings.Contains(input, "${") && len(result.Manifests) > 0 {
			v := newVariables()
			_, err = document.ParseTrees("out.yaml", v.mask(string(result.Manifests)))
			require.NoError(t, err)
		}
	})
}
