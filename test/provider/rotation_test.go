package provider

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

var rotations = []scenario{
	{name: "all three tokens are rotated under a running task", run: rotateUnderTask},
	{name: "a task is followed after its token is revoked", run: func(s *scene) {
		s.up(shared)
		machine, release := s.heldInClone()
		require.NoError(s.T, site.RequestRotation(s.T.Context(), s.Env.Client, s.SecretOf(s.TenantToken()), true))
		s.awaitRotated(s.TenantToken())

		// This is what a process sees that starts after the rotation.
		grant, err := tenant.Open(s.T.Context(), s.Env.Client, site.NewRegistry(s.Env.Client), s.Name)
		require.NoError(s.T, err)
		tasks, err := grant.API.ActiveTasks(s.T.Context(), "pve1")
		require.NoError(s.T, err)
		require.Len(s.T, tasks, 1)
		assert.Equal(s.T, s.TenantToken(), tasks[0].TokenID)
		s.Admin("PUT", "/access/acl", "path", "/nodes/pve1", "roles", site.NetworkRole.Name, "users", site.InventoryUser)
		_, err = grant.API.ActiveTasks(s.T.Context(), "pve1")
		assert.ErrorContains(s.T, err, "give it Sys.Audit on /nodes/pve1", "a list that leaves tasks out must not pass for none")
		s.Admin("PUT", "/access/acl", "path", "/nodes/pve1", "roles", site.NetworkRole.Name, "users", site.InventoryUser, "delete", "1")
		release()
		exit, err := grant.API.Wait(s.T.Context(), tasks[0])
		require.NoError(s.T, err)
		assert.Equal(s.T, "OK", exit)
		s.runs(machine)
		assert.Len(s.T, s.Calls("/clone"), 1)
		s.Sim.ResetCalls() // A poll may have met the revocation.
	}},
	{name: "old tokens are rotated by themselves", run: func(s *scene) {
		place, grant := s.Site(), s.Tenant(shared)
		place.Spec.TokenRotation = v1alpha1.TokenRotation{EveryDays: 30, OverlapSeconds: 1}
		s.upWith(place, grant)
		s.age(s.TenantToken(), 31)
		s.age(lab.OperatorToken, 31)
		s.age(lab.InventoryToken, 29)
		s.awaitRotated(s.TenantToken())
		s.tokenShows(place, "NeedsAdministrator", "moorage rotate site "+s.Name)
		s.AwaitReady(place)
		s.trustWithAdmin(place)
		s.awaitRotated(lab.OperatorToken)
		s.tokenShows(place, v1alpha1.TokenCurrentCondition)
		assert.Equal(s.T, lab.InventoryToken, s.Token(lab.InventoryToken).ID())
		s.Sim.ResetCalls() // The lab allows no administrator.
	}},
	{name: "a rotation that fails leaves the token working", run: func(s *scene) {
		s.up(shared)
		before := s.Token(s.TenantToken())
		mend := s.Sim.Inject(sim.Fault{Method: "PUT", Path: "/access/acl", Status: http.StatusInternalServerError, Message: "no quorum"})
		require.NoError(s.T, site.RequestRotation(s.T.Context(), s.Env.Client, s.SecretOf(s.TenantToken()), true))
		s.tokenShows(s.Tenant(), "ProxmoxError", "no quorum")
		s.running("worker")
		assert.Equal(s.T, before, s.Token(s.TenantToken()))
		mend()
		s.awaitRotated(s.TenantToken())
	}},
}

func rotateUnderTask(s *scene) {
	s.AllowHA()
	place, grant := s.Site(), s.Tenant(shared)
	place.Spec.TokenRotation.OverlapSeconds = 1
	s.upWith(place, grant, s.Image(shared))
	s.trustWithAdmin(place)
	rights := s.rightsByFamily()
	machine, release := s.heldInClone()
	for _, id := range []string{s.TenantToken(), lab.OperatorToken, lab.InventoryToken} {
		require.NoError(s.T, site.RequestRotation(s.T.Context(), s.Env.Client, s.SecretOf(id), false))
	}
	s.tokenShows(grant, "Overlap", "task qmclone on pve1")
	assert.Contains(s.T, s.Sim.Snapshot().Tokens, s.TenantToken())
	s.awaitRotated(lab.OperatorToken)
	s.awaitRotated(lab.InventoryToken)
	release()
	s.runs(machine)
	s.awaitRotated(s.TenantToken())

	assert.Equal(s.T, rights, s.rightsByFamily())
	assert.Equal(s.T, s.Token(s.TenantToken()).ID(), s.Calls("/status/start")[0].TokenID, "work under way goes on with the new token")
	s.noCallFailed()
	s.Edit(grant, func() { grant.Spec.Networks[0].VLAN = 101 })
	testkit.Eventually(s.T, func() error {
		now := fmt.Sprint(s.rightsByFamily()[s.TenantToken()])
		if strings.Contains(now, "vmbr1/100") || !strings.Contains(now, "vmbr1/101") {
			return fmt.Errorf("the new token's rights do not follow the grant: %s", now)
		}
		return nil
	})
	s.Sim.ResetCalls() // The lab allows no administrator.
}

func (s *scene) noCallFailed() {
	for _, call := range s.Sim.Calls() {
		assert.Equal(s.T, http.StatusOK, call.Status, "%s %s by %s", call.Method, call.Path, call.TokenID)
	}
}

// heldInClone asks for a machine, whose clone runs until release.
func (s *scene) heldInClone() (machine *v1alpha1.ProxmoxMachine, release func()) {
	hold := make(chan struct{})
	s.Sim.ResetCalls()
	s.Sim.Inject(sim.Fault{Path: "/clone$", Count: 1, HoldTask: hold})
	machine = s.ask("worker")
	s.AwaitCalls("/clone", 1)
	return machine, func() { close(hold) }
}

func (s *scene) trustWithAdmin(place *v1alpha1.ProxmoxSite) {
	require.NoError(s.T, site.WriteToken(s.T.Context(), s.Env.Client, "admin-"+s.Name, s.AdminToken()))
	s.Edit(place, func() { place.Spec.TokenRotation.AdminTokenSecret = "admin-" + s.Name })
}

func (s *scene) age(tokenID string, days int) {
	secret := s.TokenSecret(tokenID)
	s.Edit(secret, func() {
		secret.Annotations["moorage.dev/token-issued"] = time.Now().AddDate(0, 0, -days).Format(time.RFC3339)
	})
}

// awaitRotated waits until a new token is stored, and is the only one of its family.
func (s *scene) awaitRotated(first string) {
	s.T.Helper()
	testkit.Eventually(s.T, func() error {
		secret := s.TokenSecret(first)
		require.NoError(s.T, s.Read(secret))
		stored := string(secret.Data[v1alpha1.TokenIDKey])
		family := slices.DeleteFunc(slices.Collect(maps.Keys(s.Sim.Snapshot().Tokens)), func(id string) bool { return proxmox.TokenFamily(id) != first })
		if site.Rotating(secret) || stored == first || !slices.Equal(family, []string{stored}) {
			return fmt.Errorf("%s is stored with %v, and Proxmox has %v", stored, secret.Annotations, family)
		}
		return nil
	})
}

func (s *scene) tokenShows(object condition.Object, reason string, words ...string) {
	s.T.Helper()
	s.AwaitCondition(object, v1alpha1.TokenCurrentCondition, func(c *metav1.Condition) bool { return c.Reason == reason && lab.HasAll(c.Message, words) })
}

func (s *scene) rightsByFamily() map[string][]sim.ACL {
	rights := map[string][]sim.ACL{}
	for _, acl := range s.Sim.Snapshot().ACLs {
		acl.Principal = proxmox.TokenFamily(acl.Principal)
		rights[acl.Principal] = append(rights[acl.Principal], acl)
	}
	return rights
}
