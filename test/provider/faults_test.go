package provider

import (
	"net/http"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/test/lab"
)

// Each fault shows its cause and fix, also on the machine that it holds up, and clears once it is fixed.
var faults = []scenario{
	{name: "wrong token", run: func(s *scene) {
		right := s.Token(lab.OperatorToken)
		wrong, err := proxmox.NewToken(lab.OperatorToken, "not-the-secret")
		require.NoError(s.T, err)
		store := func(token proxmox.Token) {
			require.NoError(s.T, site.WriteToken(s.T.Context(), s.Env.Client, s.SecretOf(lab.OperatorToken), token))
		}
		store(wrong)
		machine := s.askWith(s.Site(), s.Tenant(local), s.Image(local))
		s.Shows(machine, "TokenRefused", "ProxmoxSite "+s.Name, "401", lab.OperatorToken, "correct its Secret")
		store(right)
		s.runs(machine)
	}},
	{name: "untrusted certificate", run: func(s *scene) {
		untrusting := s.Site()
		untrusting.Spec.TLS = v1alpha1.SiteTLS{}
		machine := s.askWith(untrusting, s.Tenant(local), s.Image(local))
		s.Shows(machine, "UntrustedCertificate", s.Fingerprint, "spec.tls.ca")
		assert.Empty(s.T, s.Sim.Calls())
		s.Edit(untrusting, func() { untrusting.Spec.TLS.CA = string(s.Sim.CAPEM()) })
		s.runs(machine)
	}},
	{name: "unreachable host", run: func(s *scene) {
		mend := s.Sim.Inject(sim.Fault{Drop: sim.DropBefore})
		machine := s.askWith(s.Site(), s.Tenant(local), s.Image(local))
		s.Shows(machine, "Unreachable", "no answer from "+s.Endpoint, "spec.endpoints")
		mend()
		s.runs(machine)
	}},
	{name: "missing storage", run: func(s *scene) {
		image := s.Image("fast")
		machine := s.askWith(s.Site(), s.Tenant("fast"), image)
		s.Shows(machine, "StorageNotFound", "storage fast", "spec.storages: local-lvm, shared")
		s.Shows(image, "StorageNotFound", "storage fast", "spec.storage: local-lvm, shared")
		s.Admin("POST", "/storage", "storage", "fast", "type", "dir", "path", "/mnt/fast", "content", "images")
		s.runs(machine)
	}},
	{name: "missing bridge", run: func(s *scene) {
		tenant := s.Tenant(local)
		tenant.Spec.Networks[0].Bridge = "vmbr7"
		machine := s.askWith(s.Site(), tenant, s.Image(local))
		s.Shows(machine, "BridgeUnusable", "pve1 has no bridge vmbr7", "create the bridge")
		s.Sim.AddBridge("pve2", sim.Bridge{Name: "vmbr7", VLANAware: true})
		assert.Equal(s.T, []string{"pve2"}, s.runs(machine))
	}},
	{name: "roles given to the user and not to its token", run: func(s *scene) {
		acl := []string{"path", "/storage", "roles", "MoorageOperatorStorage", "tokens", lab.OperatorToken}
		s.Admin("PUT", "/access/acl", append(acl, "delete", "1")...)
		machine := s.askWith(s.Site(), s.Tenant(local), s.Image(local))
		s.Shows(machine, "MissingPrivilege", lab.OperatorToken, "Datastore.AllocateSpace", "Permissions.Modify on /storage",
			"pveum acl modify /storage --roles MoorageOperatorStorage")
		s.Admin("PUT", "/access/acl", acl...)
		s.runs(machine)
	}},
	{name: "wrong checksum", run: func(s *scene) {
		image := s.Image(local)
		image.Spec.Checksum = s.Publish("genuine")
		served := s.Publish("corrupt")
		machine := s.askWith(s.Site(), s.Tenant(local), image)
		s.Shows(machine, "ChecksumMismatch", served, image.Spec.Checksum, "spec.checksum")
		assert.Empty(s.T, s.Calls("/upload"))
		s.Publish("genuine")
		s.runs(machine)
	}},
	{name: "exhausted addresses and VMIDs", run: func(s *scene) {
		tenant := s.Tenant(shared)
		tenant.Spec.Networks[0].Addresses, tenant.Spec.VMIDs.Last = []string{"198.51.100.10"}, lab.FirstVMID
		s.upWith(s.Site(), tenant, s.Image(shared))
		s.running("first")
		second := s.ask("second")
		s.Shows(second, "NoAddress", "AddressPool default is exhausted", "addresses")
		s.Edit(tenant, func() { tenant.Spec.Networks[0].Addresses = []string{"198.51.100.10-198.51.100.11"} })
		s.Shows(second, "VMIDsExhausted", "1000-1000", "widen spec.vmids")
		s.Edit(tenant, func() { tenant.Spec.VMIDs.Last++ })
		s.runs(second)
	}},
	{name: "refusals without a reason", run: func(s *scene) {
		s.up(shared)
		mendUpload := s.Sim.Inject(sim.Fault{Path: "/upload$", Status: http.StatusBadRequest})
		mendHost := s.Sim.Inject(sim.Fault{Path: "/status/start$", Status: 595, Message: "No route to host"})
		machine := s.ask("worker")
		s.Shows(machine, "ProxmoxError", "POST /nodes/", "/upload: 400 Bad Request")
		mendUpload()
		s.Shows(machine, "HostUnreachable", "POST "+vmPath(machine)+"/status/start: 595 No route to host")
		mendHost()
		s.runs(machine)
	}},
}
