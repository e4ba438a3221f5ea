package site

import (
	"errors"
	"fmt"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// Reasons that other controllers react to.
const (
	TokenRefusedReason     = "TokenRefused"
	MissingPrivilegeReason = "MissingPrivilege"
)

// Explain gives a Proxmox failure its reason and its fix. Other errors pass through.
func Explain(err error) error {
	failure, ok := errors.AsType[*proxmox.Error](err)
	if _, explained := errors.AsType[*condition.Problem](err); explained || !ok {
		return err
	}
	reason, fix := "ProxmoxError", "Moorage keeps trying; the task log in Proxmox may say more"
	switch failure.Kind {
	case proxmox.Busy:
		return condition.Waiting("Locked", "%v; trying again", err).Polled()
	case proxmox.Unreachable:
		reason, fix = "Unreachable", "check the site's spec.endpoints, and that the host is up and its port open"
	case proxmox.Untrusted:
		reason, fix = "UntrustedCertificate", "put the content of /etc/pve/pve-root-ca.pem in the site's spec.tls.ca, or, if `pvenode cert info` shows this fingerprint, list it in spec.tls.fingerprints"
	case proxmox.Unauthorized:
		reason, fix = TokenRefusedReason, fmt.Sprintf("token %s is wrong, expired or disabled: correct its Secret in moorage-system, or run `moorage setup` again", failure.TokenID)
	case proxmox.Forbidden:
		reason, fix = MissingPrivilegeReason, fmt.Sprintf("token %s lacks a privilege: run `moorage setup` again", failure.TokenID)
		if path, privilege, ok := failure.MissingPrivilege(); ok {
			fix = fmt.Sprintf("grant %s on %s to token %s and to its user", privilege, path, failure.TokenID)
		}
	case proxmox.HostDown:
		reason, fix = "HostUnreachable", "the host does not answer within its cluster: bring it back"
	}
	return condition.Blocked(reason, "%v; %s", err, fix).Polled()
}
