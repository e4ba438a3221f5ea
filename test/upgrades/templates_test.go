package upgrades

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

// awaitCollected waits until a Ready image's Collected condition has a reason, or is absent for "". It returns the message.
func awaitCollected(l *lab.Lab, image *v1alpha1.ProxmoxImage, reason string) (message string) {
	l.T.Helper()
	testkit.Eventually(l.T, func() error {
		*image = v1alpha1.ProxmoxImage{ObjectMeta: metav1.ObjectMeta{Name: image.Name}} // Decoding keeps what an answer leaves out.
		if err := l.Ready(image); err != nil {
			return err
		}
		found := meta.FindStatusCondition(image.Status.Conditions, v1alpha1.CollectedCondition)
		switch {
		case found == nil && reason == "":
		case found == nil || found.Reason != reason || found.ObservedGeneration != image.Generation:
			return fmt.Errorf("image %s is not %q: %+v", image.Name, reason, found)
		default:
			message = found.Message
		}
		return nil
	})
	return message
}

func (in installation) testTemplates(t *testing.T) {
	l := lab.New(t, sim.Options{})
	l.Foreign(func() { l.MakeTemplate("pve1", 9001, "shared", "tags", "own", "pool", lab.TemplatePool) })
	tenant, old, standard := l.Tenant("shared"), in.talosImage(l, "shared", "v1.12.6"), in.talosImage(l, "shared", "v1.13.6")
	debian, own := l.Image("shared"), l.Image("")
	own.Name, own.Spec.URL, own.Spec.TemplateTags = own.Name+"-own", "", []string{"own"}
	tenant.Spec.DefaultImage, standard.Spec.KeepUnusedHours = standard.Name, new(int32(0))
	l.Create(l.Site(), tenant, old, standard, debian, own)
	l.AwaitReady(tenant, old, standard, debian, own)

	t.Log("An unused image of Talos keeps its templates for a day.")
	assert.Contains(t, awaitCollected(l, old, "Retained"), "stay until")
	require.Len(t, old.Status.Templates, 1)
	template := old.Status.Templates[0]
	path, exists := lab.VMPath(template.Host, int(template.VMID)), func() bool { return l.Sim.Snapshot().Guests[int(template.VMID)].Template }
	// A change of spec has it looked at again, before the hour is over.
	tags := 0
	lookAgain := func() { tags++; edit(t, l.Env.Client, old, fmt.Sprintf("keepUnusedHours: 0, tags: [t%d]", tags)) }

	t.Log("A template stays while it has a linked clone, or that cannot be read.")
	l.Admin("POST", path+"/clone", "newid", "500")
	lookAgain()
	assert.Contains(t, awaitCollected(l, old, "LinkedClones"), "linked clones of it: 500")
	l.Admin("DELETE", lab.VMPath(template.Host, 500))
	mend := l.Sim.Inject(sim.Fault{Method: http.MethodGet, Path: "/storage/shared/content", Status: http.StatusInternalServerError})
	lookAgain()
	awaitCollected(l, old, "ProxmoxError")
	mend()
	assert.Equal(t, []v1alpha1.Template{template}, old.Status.Templates, "it can still be cloned")

	t.Log("So does one that the operator has protected.")
	l.Admin("PUT", path+"/config", "protection", "1")
	lookAgain()
	awaitCollected(l, old, "Protected")
	assert.NotContains(t, l.Writes(), "DELETE "+path)
	require.True(t, exists())

	t.Log("Otherwise it goes, and comes back for a pool that has no machine yet.")
	l.Admin("PUT", path+"/config", "protection", "0")
	lookAgain()
	awaitCollected(l, old, "Collected")
	assert.False(t, exists())
	assert.Empty(t, old.Spec.Templates)
	pool := &v1alpha1.ProxmoxMachineTemplate{ObjectMeta: l.Named("pool")}
	pool.Spec.Template.Spec.Image.Tags = []string{"talos-v1.12.6"}
	l.Create(pool)
	awaitCollected(l, old, "")
	require.Len(t, old.Status.Templates, 1)

	t.Log("A tenant's default, an image from another URL and the operator's template were never candidates.")
	for _, image := range []*v1alpha1.ProxmoxImage{old, standard, debian, own} {
		awaitCollected(l, image, "")
		require.Len(t, image.Status.Templates, 1, image.Name)
		assert.True(t, l.Sim.Snapshot().Guests[int(image.Status.Templates[0].VMID)].Template, image.Name)
	}
}
