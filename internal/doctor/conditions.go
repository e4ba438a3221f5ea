package doctor

import (
	"errors"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
)

// current reports whether an object's status is about its present spec.
func current(subject condition.Object) bool {
	ready := meta.FindStatusCondition(subject.GetConditions(), v1alpha1.ReadyCondition)
	return ready != nil && ready.ObservedGeneration == subject.GetGeneration()
}

// lookedAt reports whether the controllers have acted on an object's spec. Until then, what they owe it is not missing.
func (v *visit) lookedAt(o object, subject condition.Object) bool {
	if current(subject) {
		return subject.GetDeletionTimestamp() == nil
	}
	v.add(checkManagement, Warning, o.String(), "Moorage has not acted on its last change yet, so not all of it was checked",
		note("Run `moorage doctor` again in a moment. If this stays, the controllers are not running: read their log."))
	return false
}

// rechecked are the reasons whose causes the doctor looks at itself. An object's condition may lag behind those.
var rechecked = []string{
	"AnotherCluster", "BridgeUnusable", "HostNotFound", "HostUnreachable", "InvalidAddresses", "InvalidSite", "Overlap", "PoolNotFound", "SiteNotFound", "StorageNotFound",
	"StorageUnusable", "Unreachable", "UnsupportedVersion", "UntrustedCertificate", "UserDisabled", "VMIDOverlap",
	site.MissingPrivilegeReason, site.NoTokenReason, site.TokenRefusedReason,
}

// conditions passes on what only a controller can know, such as a download that fails.
func (v *visit) conditions() {
	pass := func(check string, o object, subject condition.Object) {
		reported := slices.ContainsFunc(v.report.Findings, func(f Finding) bool {
			return f.Severity == Failure && (f.Object == o.String() || f.Object == v.String())
		})
		if problem := condition.Of(subject); !reported && condition.BlockedAsIs(subject) && !slices.Contains(rechecked, problem.Reason) {
			v.relay(check, o, problem)
		}
	}
	pass(checkManagement, v.object, v.site)
	for _, t := range v.tenants {
		pass(checkManagement, tenantNamed(t.Name), t)
	}
	for _, image := range v.images {
		pass(checkImages, imageNamed(image.Name), image)
	}
	for _, zone := range v.zones {
		pass(checkNetwork, zoneNamed(zone.Name), zone)
	}
}

var (
	// withCommands are the reasons whose messages may end with a command. Others quote servers, whose words must never pass for one.
	withCommands = []string{"NameTaken", "PoolNotFound", "StorageNotFound", "TemplateUnusable", "UserDisabled", site.MissingPrivilegeReason}
	lastCommand  = regexp.MustCompile(`^(.*) run(?: on a host)?: (pve(?:um|sm) .*)$`)
)

// relay reports what a controller's own check says, which ends with its fix.
func (e *exam) relay(check string, o object, err error) {
	problem, explained := errors.AsType[*condition.Problem](err)
	if !explained {
		e.cannot(check, o.String(), err)
		return
	}
	if parts := lastCommand.FindStringSubmatch(err.Error()); parts != nil && slices.Contains(withCommands, problem.Reason) {
		e.add(check, Failure, o.String(), parts[1]+" run this", Step{Place: OnProxmox, Command: parts[2]})
		return
	}
	e.add(check, Failure, o.String(), err.Error(), e.kubectl("edit", o.resource()))
}
