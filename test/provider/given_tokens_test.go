package provider

import (
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/network"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

// The tokens of docs/sites.md.
const readerToken, givenToken = "k8s-reader@pve!moorage", "k8s@pve!moorage"

// providerOnly follows docs/sites.md on a site that setup has never seen.
func providerOnly(s *scene) {
	page, err := os.ReadFile("../../docs/sites.md")
	require.NoError(s.T, err)
	_, script, _ := strings.Cut(string(page), "## Without an operator's token")
	_, script, _ = strings.Cut(script, "```sh\n")
	script, _, _ = strings.Cut(script, "```")
	s.MakeTemplate("pve1", 9000, local, "tags", "debian")
	var forgotten []string
	for line := range strings.SplitSeq(script, "\n") {
		if strings.Contains(line, site.NetworkRole.Name) {
			forgotten = append(forgotten, line)
		} else if line != "" {
			s.onHost(line)
		}
	}
	s.RunVM("pve1", lab.FirstVMID, "pool", "k8s")

	place, grant := s.Site(), s.Tenant(local)
	place.Spec.OperatorTokenSecret, place.Spec.InventoryTokenSecret, place.Spec.Templates.Pool = "", s.secretFor(readerToken), "templates"
	grant.Spec.Pool, grant.Spec.HighAvailability = "k8s", true
	grant.Spec.Existing = &v1alpha1.ExistingAccess{TokenSecret: s.secretFor(givenToken), SeedStorage: local}
	s.Create(place, grant)
	s.Shows(grant, "StorageUnusable", "import alone")
	s.Edit(grant, func() { grant.Spec.Existing.SeedStorage = "k8s-seed" })
	s.Shows(grant, site.MissingPrivilegeReason, "lacks SDN.Use", "run on a host: "+strings.Join(forgotten, " && "))
	for _, line := range forgotten {
		s.onHost(line)
	}
	before := s.Own()
	s.AwaitReady(grant, s.CreateCluster("main"))
	s.refusesWhatNeedsAnOperator()
	zone := &v1alpha1.ProxmoxNetworkZone{Spec: v1alpha1.ProxmoxNetworkZoneSpec{Site: s.Name}}
	assert.ErrorContains(s.T, network.Admits(zone, grant, nil), "zones give it no VLAN")
	for want, spec := range map[string]string{
		"existing cannot be added or removed": `{"existing":null}`,
		"the Secrets named tenant-*":          `{"existing":{"tokenSecret":"tenant-other"}}`,
	} {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))
		assert.ErrorContains(s.T, s.Env.Client.Patch(s.T.Context(), grant.DeepCopy(), patch), want)
	}
	assert.Empty(s.T, s.Writes())

	machine := s.running("worker")
	assert.Equal(s.T, "k8s", s.vm(machine).Pool)
	hide := []string{"path", "/vms/1001", "roles", "NoAccess", "users", "k8s@pve,k8s-reader@pve"}
	require.EqualValues(s.T, 1001, machine.Spec.Placement.VMID)
	s.Admin("PUT", "/access/acl", hide...)
	s.Delete(machine)
	s.Shows(machine, site.MissingPrivilegeReason, "/vms/1001")
	s.Admin("PUT", "/access/acl", append(hide, "delete", "1")...)

	for _, object := range []condition.Object{&v1alpha1.ProxmoxCluster{ObjectMeta: s.Named("main")}, grant, place} {
		s.Delete(object)
		s.AwaitGone(object)
	}
	assert.Equal(s.T, before, s.Own())
	_, err = site.ReadToken(s.T.Context(), s.Env.Client, s.secretFor(givenToken))
	require.NoError(s.T, err)
	for _, call := range s.Sim.Calls() {
		if call.Method != http.MethodGet || call.TokenID != readerToken {
			assert.Equal(s.T, givenToken, call.TokenID, "token of %s %s", call.Method, call.Path)
		}
	}
}

func (s *scene) refusesWhatNeedsAnOperator() {
	image, guarded, made := s.Image(local), s.Machine("guarded"), s.Tenant(local)
	guarded.Spec.HighAvailability = true
	made.Name, made.Spec.VMIDs = s.Name+"-made", v1alpha1.VMIDRange{First: 2000, Last: 2099}
	s.Create(made)
	s.CreateMachine(guarded)
	refused := func(object condition.Object, feature string) {
		s.Shows(object, "NoOperatorToken", feature, "spec.operatorTokenSecret")
		s.Delete(object)
		s.AwaitGone(object)
	}
	refused(made, "a tenant without spec.existing")
	refused(guarded, "Proxmox HA")
	// While it is there, machines would have two images to choose from.
	s.Create(image)
	refused(image, "an image from a URL")
	assert.Zero(s.T, s.Downloads.Load())

	opened, err := site.NewRegistry(s.Env.Client).Open(s.T.Context(), s.Name)
	require.NoError(s.T, err)
	_, err = tenant.VLANHolders(s.T.Context(), opened, "vmbr1", nil)
	assert.ErrorIs(s.T, err, site.ErrNoOperator, "a zone can give out no VLAN")
}

func (s *scene) secretFor(tokenID string) string {
	user, _, _ := strings.Cut(tokenID, "@")
	return user + "-" + s.Name
}

// replaceGivenToken follows docs/sites.md, and then docs/tokens.md.
func replaceGivenToken(s *scene) {
	page, err := os.ReadFile("../../docs/sites.md")
	require.NoError(s.T, err)
	s.MakeTemplate("pve1", 9000, local)
	var rights []string
	for line := range strings.SplitSeq(string(page), "\n") {
		if strings.HasPrefix(line, "pve") {
			s.onHost(line)
		}
		if strings.HasPrefix(line, "pveum acl") && strings.Contains(line, givenToken) {
			rights = append(rights, strings.Replace(line, givenToken, "k8s@pve!second", 1))
		}
	}
	place, grant := s.Site(), s.Tenant(local)
	place.Spec.OperatorTokenSecret, place.Spec.InventoryTokenSecret, place.Spec.Templates.Pool = "", s.secretFor(readerToken), "templates"
	grant.Spec.Pool, grant.Spec.Existing = "k8s", &v1alpha1.ExistingAccess{TokenSecret: s.secretFor(givenToken), SeedStorage: "k8s-seed"}
	second := s.issueToken("k8s@pve", "second", url.Values{"privsep": {"1"}})
	for _, line := range rights {
		s.onHost(line)
	}
	before := s.Own()
	s.upWith(place, grant)

	machine, release := s.heldInClone()
	require.NoError(s.T, site.WriteToken(s.T.Context(), s.Env.Client, s.secretFor(givenToken), second))
	testkit.Eventually(s.T, func() error {
		if err := s.Ready(grant); err != nil || grant.Status.TokenID == second.ID() {
			return err
		}
		return errors.New("the tenant still has the token " + grant.Status.TokenID)
	})
	release()
	s.runs(machine)
	assert.Equal(s.T, second.ID(), s.Calls("/status/start")[0].TokenID)
	s.noCallFailed()

	assert.Empty(s.T, s.uninstall(false))
	assert.Equal(s.T, before, s.Own())
	_, err = site.ReadToken(s.T.Context(), s.Env.Client, s.secretFor(givenToken))
	assert.NoError(s.T, err)
}
