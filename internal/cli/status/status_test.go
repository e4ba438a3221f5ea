package status

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/progress"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// snapshotOf puts each object of a file into the snapshot's list for its kind.
func snapshotOf(t *testing.T, name string) *Snapshot {
	t.Helper()
	documents, err := document.Read([]string{"testdata/" + name + ".yaml"}, nil)
	require.NoError(t, err)
	s := &Snapshot{}
	items := map[string]reflect.Value{}
	for field, list := range reflect.ValueOf(s).Elem().Fields() {
		if kind, ok := strings.CutSuffix(field.Type.Name(), "List"); ok {
			items[kind] = list.FieldByName("Items")
		}
	}
	for _, d := range documents {
		list := items[d.Object.GetKind()]
		item := reflect.New(list.Type().Elem())
		require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(d.Object.Object, item.Interface(), true))
		list.Set(reflect.Append(list, item.Elem()))
	}
	return s
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile("testdata/"+name, []byte(got), 0o600))
	}
	want, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	assert.Equal(t, string(want), got)
}

func TestText(t *testing.T) {
	for _, name := range []string{"growing", "blocked", "plain"} {
		t.Run(name, func(t *testing.T) {
			golden(t, name+".txt", Build(snapshotOf(t, name)).Text(progress.Palette{}))
		})
	}
}

func TestTheLastJoinStepIsNamed(t *testing.T) {
	s := snapshotOf(t, "growing")
	for i := range s.ProxmoxMachines.Items {
		s.ProxmoxMachines.Items[i].Annotations = map[string]string{"moorage.dev/join-step": "TalosCertificateIssued"}
	}
	data, err := json.Marshal(Build(s))
	require.NoError(t, err)
	assert.Contains(t, string(data), "waiting for its Node to join (last step: Talos certificate issued)")
}

func TestJSON(t *testing.T) {
	data, err := json.MarshalIndent(Build(snapshotOf(t, "growing")), "", "  ")
	require.NoError(t, err)
	golden(t, "growing.json", string(data)+"\n")

	data, err = json.Marshal(Build(&Snapshot{}))
	require.NoError(t, err)
	assert.JSONEq(t, `{"sites": [], "clusters": [], "others": []}`, string(data))
}

func TestAMessageIsShownOnceWhateverIsLeftOut(t *testing.T) {
	const cause = "pve1 refuses the token"
	all := Build(snapshotOf(t, "blocked"))
	assert.Equal(t, 1, strings.Count(all.Text(progress.Palette{}), cause))
	assert.Equal(t, "site lab", all.Obstacle().String())

	one := all.Only(&Node{Ref: Ref{kubernetesKind, "acme", "shop"}})
	assert.Equal(t, 1, strings.Count(one.Text(progress.Palette{}), cause))
	assert.Equal(t, "machine acme/shop-a", one.Obstacle().String())
	assert.Equal(t, "site lab", all.Obstacle().String(), "Only must not change the report")
}

func TestOnlyShowsEachObjectOnce(t *testing.T) {
	report := Build(snapshotOf(t, "growing")).Only(
		&Node{Ref: Ref{poolKind, "acme", "shop-md0"}},
		&Node{Ref: Ref{kubernetesKind, "acme", "shop"}},
		&Node{Ref: Ref{siteKind, "", "lab"}},
		&Node{Ref: Ref{tenantKind, "", "acme"}},
		&Node{Ref: Ref{"Widget", "acme", "w"}, State: Ready},
	)
	var names []string
	for _, item := range report.Items() {
		names = append(names, item.Name)
	}
	assert.Equal(t, []string{
		"site lab", "tenant acme", "cluster acme/shop", "control plane kubernetes-shop", "pool shop-md0",
		"machine shop-a", "machine shop-b", "machine shop-c", "machine shop-d", "Widget acme/w",
	}, names)
	assert.Equal(t, "machine acme/shop-b", report.Obstacle().String())
}

func TestOneNamespaceHasOnlyItsOwnTenant(t *testing.T) {
	s := snapshotOf(t, "growing")
	s.Namespace = "acme"
	text := Build(s).Text(progress.Palette{})
	assert.Contains(t, text, "tenant acme")
	assert.NotContains(t, text, "tenant globex")

	s.Namespace = "stranger"
	assert.Empty(t, Build(s).Sites)
}

func TestABrokenAddonIsShownAndBlocksNothing(t *testing.T) {
	shop := appsv1.Kubernetes{ObjectMeta: metav1.ObjectMeta{Namespace: "acme", Name: "shop"}}
	own := v1alpha1.ClusterAddon{ObjectMeta: metav1.ObjectMeta{Namespace: "acme", Name: "own", Labels: map[string]string{apps.ClusterLabel: "shop"}}}
	extra := v1alpha1.ClusterAddon{ObjectMeta: metav1.ObjectMeta{Namespace: "acme", Name: "extra"}}
	condition.Set(&shop, v1alpha1.ReadyCondition, nil)
	condition.Set(&shop, appsv1.AddonsReadyCondition, condition.Blocked("HelmFailed", "no such value"))
	condition.Set(&extra, v1alpha1.ReadyCondition, condition.Blocked("ChartUnavailable", "no such chart"))
	s := &Snapshot{}
	s.Kuberneteses.Items, s.Addons.Items = []appsv1.Kubernetes{shop}, []v1alpha1.ClusterAddon{own, extra}

	report := Build(s)
	assert.Equal(t, `cluster acme/shop  Ready
   ! add-ons: HelmFailed: no such value

add-on acme/extra  Blocked
   ! ChartUnavailable: no such chart
`, report.Text(progress.Palette{}))
	assert.Nil(t, report.Only(&Node{Ref: Ref{kubernetesKind, "acme", "shop"}}).Obstacle())
}

func TestWhatAControlPlaneLacksIsShownOnce(t *testing.T) {
	s := &Snapshot{}
	s.ControlPlanes.Items = []v1alpha1.LocalControlPlane{{ObjectMeta: metav1.ObjectMeta{Namespace: "acme", Name: "shop"}}}
	plane, noImage := &s.ControlPlanes.Items[0], condition.Blocked("NoImage", "push one")
	condition.Set(plane, v1alpha1.ReadyCondition, nil)
	condition.Set(plane, v1alpha1.ConfinedCondition, condition.Blocked("Unconfined", "allow user namespaces"))
	condition.Set(plane, v1alpha1.TunnelInstalledCondition, noImage)
	assert.Equal(t, `control plane acme/shop  Ready
   ! confinement: Unconfined: allow user namespaces
   ! tunnel: NoImage: push one
`, Build(s).Text(progress.Palette{}))

	condition.Set(plane, v1alpha1.ReadyCondition, noImage)
	assert.Equal(t, 1, strings.Count(Build(s).Text(progress.Palette{}), "push one"))
}
