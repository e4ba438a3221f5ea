package platform

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	k8sappsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"moorage.dev/moorage/internal/manifests"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
	"moorage.dev/moorage/test/rig"
)

const (
	release  = "v0.1.7"
	template = "helm template moorage dist/moorage-0.1.7.tgz -n moorage-system "
)

// The binaries and the image are made, and run, by test/e2e.
func TestPackages(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "helm")
	sh := newShell(t)
	sh.Run(`DIST=$PWD/dist VERSION=` + release + ` "$ROOT/hack/dist.sh" chart clusterctl cozystack`)
	for name, check := range map[string]func(*rig.Shell){
		"checksums": checkSums, "chart": checkChart, "clusterctl": checkClusterctl, "Cozystack": checkCozystack,
	} {
		t.Run(name, func(t *testing.T) { check(sh.In(t)) })
	}
}

func checkSums(sh *rig.Shell) {
	testkit.Program(sh.T, "sha256sum")
	assert.Equal(sh.T, sh.Run("find dist -type f ! -name SHA256SUMS | wc -l"), sh.Run("cd dist; sha256sum -c SHA256SUMS | grep -c ': OK$'"))
	refused(sh, `DIST=$PWD "$ROOT/hack/dist.sh" chart`, "is not empty")
	refused(sh, `DIST=$PWD/other VERSION=v99.0.0 "$ROOT/hack/dist.sh" chart`, "add the series")
}

func ofKind[T any](t *testing.T, objects []*unstructured.Unstructured, kind string) map[string]T {
	found := map[string]T{}
	for _, object := range objects {
		if object.GetKind() == kind {
			var typed T
			require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &typed, true))
			found[object.GetName()] = typed
		}
	}
	return found
}

// sameAsEmbedded requires the kinds, policies and roles that `moorage up` installs.
func sameAsEmbedded(t *testing.T, objects []*unstructured.Unstructured) {
	crds := ofKind[apiextensionsv1.CustomResourceDefinition](t, objects, "CustomResourceDefinition")
	assert.Len(t, crds, len(manifests.CRDs()))
	for _, want := range manifests.CRDs() {
		assert.Equal(t, want.Spec, crds[want.Name].Spec)
		assert.Subset(t, crds[want.Name].Labels, want.Labels)
		assert.Equal(t, "keep", crds[want.Name].Annotations["helm.sh/resource-policy"], "uninstalling must not delete the tenants' clusters")
	}
	for _, want := range slices.Concat(manifests.Policies(), manifests.RBAC(), manifests.TenantAccess()) {
		i := slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool {
			return o.GetKind() == want.GetKind() && o.GetName() == want.GetName()
		})
		if want.GetLabels()["moorage.dev/only-for"] != "" {
			assert.Negative(t, i, want.GetName())
		} else if assert.GreaterOrEqual(t, i, 0, want.GetName()) {
			assert.Equal(t, want.Object["spec"], objects[i].Object["spec"])
			assert.Equal(t, want.Object["rules"], objects[i].Object["rules"])
		}
	}
}

// managerArgs returns the container's arguments, once the program has shown that it takes them.
func managerArgs(sh *rig.Shell, objects []*unstructured.Unstructured) []string {
	args := ofKind[k8sappsv1.Deployment](sh.T, objects, "Deployment")["moorage-manager"].Spec.Template.Spec.Containers[0].Args
	refused(sh, "moorage '"+strings.Join(args, "' '")+"'", "this is not a pod")
	return args
}

func checkChart(sh *rig.Shell) {
	settings := []string{
		"image", "autoscalerImage", "kamaji.dataStore", "kamaji.kubernetesRegistry", "kamaji.konnectivityServerImage",
		"kamaji.konnectivityAgentImage", "kubevirt.imageFactory", "kubevirt.chartRepository",
	}
	flags := "--set kubevirt.enabled=true,gatewayService.enabled=true,monitoring.podMonitor=true,monitoring.rules=true,monitoring.dashboard=true"
	for _, setting := range settings {
		flags += "," + setting + "=my-" + setting
	}
	sh.Run("helm lint --strict dist/moorage-0.1.7.tgz -n moorage-system " + flags)
	objects := lab.Parse(sh.T, sh.Run(template+flags))
	sameAsEmbedded(sh.T, objects)
	args := strings.Join(managerArgs(sh, objects), " ")
	for _, setting := range settings {
		assert.Contains(sh.T, args, "=my-"+setting)
	}

	refused(sh, template, "set image")
	refused(sh, template+"--set image=x -n default", "--namespace moorage-system")
	refused(sh, template+"--set image=x --api-versions cozystack.io/v1alpha1", "set appsGroup to apps.moorage.dev")
}

func checkClusterctl(sh *rig.Shell) {
	provider := filepath.Join(sh.Dir, "dist/clusterctl/infrastructure-moorage", release)
	sh.Write("clusterctl.yaml", "providers:\n- {name: moorage, type: InfrastructureProvider, url: "+provider+"/infrastructure-components.yaml}\n")
	// It would otherwise ask GitHub for its own latest version.
	clusterctl := "HOME=$PWD XDG_CONFIG_HOME=$PWD CLUSTERCTL_DISABLE_VERSIONCHECK=true GOPROXY=off " +
		strings.TrimSpace(sh.Run(`cd "$ROOT"; go tool -n clusterctl`)) + " --config clusterctl.yaml generate "

	refused(sh, clusterctl+"provider --infrastructure moorage:"+release, "MOORAGE_IMAGE")
	objects := lab.Parse(sh.T, sh.Run("MOORAGE_IMAGE=registry.example.net/moorage:v1 MOORAGE_KAMAJI_DATASTORE=etcd "+clusterctl+"provider --infrastructure moorage:"+release))
	sameAsEmbedded(sh.T, objects)
	assert.Subset(sh.T, managerArgs(sh, objects), []string{"--image=registry.example.net/moorage:v1", "--kamaji-datastore=etcd", "--kubernetes-registry=registry.k8s.io"})

	files, err := filepath.Glob(provider + "/cluster-template*.yaml")
	require.NoError(sh.T, err)
	require.NotEmpty(sh.T, files)
	for _, file := range files {
		flavour := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(filepath.Base(file), ".yaml"), "cluster-template"), "-")
		sh.Run("TALOS_VERSION=v1.12.6 " + clusterctl + "cluster shop --infrastructure moorage:" + release + " --flavor '" + flavour +
			"' --target-namespace acme --kubernetes-version v1.34.3 >generated.yaml")
		assert.Contains(sh.T, sh.Run("moorage validate -f generated.yaml"), "cluster.cluster.x-k8s.io/shop valid", flavour)
	}
}

// cozystackFields are those of Cozystack's CRDs (commit 3c780acd) and of its Flux that the package may use.
var cozystackFields = map[string][]string{
	"OCIRepository": {"url", "ref.tag", "interval"},
	"PackageSource": {
		"sourceRef.kind", "sourceRef.name", "sourceRef.namespace", "sourceRef.path", "variants.name", "variants.dependsOn",
		"variants.components.name", "variants.components.path", "variants.components.valuesFiles",
		"variants.components.install.releaseName", "variants.components.install.namespace",
	},
	"Package": {"variant", "components.moorage.values.image", "components.moorage.values.kamaji.dataStore"},
}

// leaves adds each value under its path, in which lists leave no trace.
func leaves(into map[string][]string, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			leaves(into, strings.TrimPrefix(path+"."+key, "."), member)
		}
	case []any:
		for _, item := range value {
			leaves(into, path, item)
		}
	default:
		into[path] = append(into[path], value.(string))
	}
}

// checkCozystack renders the chart as Cozystack's operator would, from what the PackageSource says.
func checkCozystack(sh *rig.Shell) {
	fields := map[string][]string{}
	for _, object := range lab.Parse(sh.T, readFile(sh.T, filepath.Join(sh.Dir, "dist/cozystack/package.yaml"))) {
		own := map[string][]string{}
		leaves(own, "", object.Object["spec"])
		leaves(fields, "", object.Object["spec"])
		for path := range own {
			assert.Contains(sh.T, cozystackFields[object.GetKind()], path)
		}
	}
	chart := "dist/cozystack/packages/" + fields["variants.components.path"][0]
	render := "helm template moorage " + chart + " --api-versions cozystack.io/v1alpha1,cluster.x-k8s.io/v1beta1" +
		" -n " + fields["variants.components.install.namespace"][0] + " --set image=" + fields["components.moorage.values.image"][0]
	for _, file := range fields["variants.components.valuesFiles"] {
		render += " -f " + chart + "/" + file
	}
	refused(sh, render, "Moorage needs 1.11 or later")
	rendered := sh.Run(render + " --api-versions cluster.x-k8s.io/v1beta2")
	assert.NotContains(sh.T, rendered, "apps.cozystack.io")
	assert.Contains(sh.T, rendered, "name: kuberneteses.apps.moorage.dev")
	assert.Contains(sh.T, rendered, "rbac.cozystack.io/aggregate-to-tenant-admin")
	assert.Contains(sh.T, managerArgs(sh, lab.Parse(sh.T, rendered)), "--apps-group=apps.moorage.dev")
}
