package tenant

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/stamp"
)

// These names are stored in Proxmox, so they can never change.
const (
	tokenName  = "moorage"
	userPrefix = "moorage-tenant-"
)

// DefaultPool names the pool of a tenant that names none.
func DefaultPool(tenant string) string { return "moorage-" + tenant }

// shortName fits a tenant's name into Proxmox's 64 characters for a user.
func shortName(tenant string) string {
	const most = 40
	if len(tenant) <= most {
		return tenant
	}
	sum := sha256.Sum256([]byte(tenant))
	return fmt.Sprintf("%s-%x", tenant[:most-8], sum[:4])
}

func userID(tenant string) string { return userPrefix + shortName(tenant) + "@pve" }

func tokenSecret(tenant string) string { return "tenant-" + tenant }

func seedStorage(tenant string) string { return "moorage-seed-" + shortName(tenant) }

// TokenSecret names the Secret, in Moorage's own namespace, that holds a tenant's token.
func TokenSecret(t *v1alpha1.ProxmoxTenant) string {
	if t.Spec.Existing != nil {
		return t.Spec.Existing.TokenSecret
	}
	return tokenSecret(t.Name)
}

func seedStorageOf(t *v1alpha1.ProxmoxTenant) string {
	if t.Spec.Existing != nil {
		return t.Spec.Existing.SeedStorage
	}
	return seedStorage(t.Name)
}

// stampOf is in the comments of a tenant's pool and user.
func stampOf(s *site.Site, t *v1alpha1.ProxmoxTenant) stamp.Stamp { return s.Stamp(Kind, "", t.Name) }

// seedPath is the seed storage's stamp, since a storage has no comment.
func seedPath(s *site.Site, tenant string) string {
	return site.HostDirectory + "/" + s.Object.Spec.InstallationID + "-" + tenant
}

// Segment names the broadcast domain of a VLAN, as AddressPools do.
func Segment(siteName, bridge string, vlan int32) string {
	return strings.Join([]string{siteName, bridge, strconv.Itoa(int(vlan))}, "/")
}
