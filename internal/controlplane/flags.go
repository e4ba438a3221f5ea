package controlplane

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// allowedFlags are the API server's flags that a tenant may set. None names a file, a URL or an address, and none
// changes who is authorized.
var allowedFlags = []string{
	"anonymous-auth",
	"api-audiences",
	"cors-allowed-origins",
	"default-not-ready-toleration-seconds",
	"default-unreachable-toleration-seconds",
	"event-ttl",
	"feature-gates",
	"goaway-chance",
	"http2-max-streams-per-connection",
	"kubelet-timeout",
	"max-mutating-requests-inflight",
	"max-requests-inflight",
	"min-request-timeout",
	"request-timeout",
	"runtime-config",
	"service-account-extend-token-expiration",
	"service-account-max-token-expiration",
	"service-node-port-range",
	"strict-transport-security-directives",
	"tls-cipher-suites",
	"tls-min-version",
}

// allowedAdmission leaves out the controllers that need a configuration file, that Kubernetes has removed, and
// AlwaysDeny, under which an API server never becomes ready.
var allowedAdmission = []string{
	"AlwaysAdmit", "AlwaysPullImages", "CertificateApproval", "CertificateSigning", "CertificateSubjectRestriction",
	"DefaultIngressClass", "DefaultStorageClass", "DefaultTolerationSeconds", "DenyServiceExternalIPs",
	"ExtendedResourceToleration", "LimitPodHardAntiAffinityTopology", "LimitRanger", "MutatingAdmissionWebhook",
	"NamespaceAutoProvision", "NamespaceExists", "NamespaceLifecycle", "NodeRestriction",
	"OwnerReferencesPermissionEnforcement", "PersistentVolumeClaimResize", "PodNodeSelector", "PodSecurity",
	"PodTolerationRestriction", "Priority", "ResourceQuota", "RuntimeClass", "ServiceAccount",
	"StorageObjectInUseProtection", "TaintNodesByCondition", "ValidatingAdmissionPolicy", "ValidatingAdmissionWebhook",
}

var (
	flagName  = regexp.MustCompile(`^--[a-z0-9-]{1,64}$`)
	flagValue = regexp.MustCompile(`^[ -~]+$`)
)

// Flags is what a tenant asked of an API server, and may have.
type Flags struct {
	Args, AdmissionControllers, KubeletAddressTypes []string
}

// apiServerFlags returns the flags of a tenant's API server, and a problem that names whatever it left out.
func apiServerFlags(spec v1alpha1.LocalAPIServer) ([]string, error) {
	allowed, refused := AllowedFlags(spec)
	flags := allowed.Args
	for _, name := range allowed.AdmissionControllers {
		flags = append(flags, "--enable-admission-plugins="+name) // each use adds to the list
	}
	return append(flags, "--kubelet-preferred-address-types="+strings.Join(allowed.KubeletAddressTypes, ","),
		"--allow-privileged=true", "--enable-bootstrap-token-auth=true"), refused
}

// AllowedFlags returns what any hosted API server takes of spec, and a problem that names the rest.
func AllowedFlags(spec v1alpha1.LocalAPIServer) (flags Flags, _ error) {
	var refused []string
	admission := slices.Clone(spec.AdmissionControllers)
	addressTypes := strings.Join(spec.KubeletPreferredAddressTypes, ",")
	for i, arg := range spec.ExtraArgs {
		name, value, _ := strings.Cut(arg, "=")
		switch {
		case !flagName.MatchString(name):
			refused = append(refused, fmt.Sprintf("extraArgs[%d]", i)) // values are never quoted: one may be a secret
		case !flagValue.MatchString(value):
			refused = append(refused, name)
		case name == "--enable-admission-plugins":
			admission = append(admission, strings.Split(value, ",")...)
		case name == "--kubelet-preferred-address-types" && addressTypes == "":
			addressTypes = value
		case slices.Contains(allowedFlags, name[len("--"):]):
			flags.Args = append(flags.Args, arg)
		default:
			refused = append(refused, name)
		}
	}
	for _, name := range admission {
		if slices.Contains(allowedAdmission, name) {
			flags.AdmissionControllers = append(flags.AdmissionControllers, name)
		} else {
			refused = append(refused, fmt.Sprintf("admission controller %.64q", name))
		}
	}
	if addressTypes == "" {
		addressTypes = "InternalIP,ExternalIP"
	}
	flags.KubeletAddressTypes = strings.Split(addressTypes, ",")
	if len(refused) == 0 {
		return flags, nil
	}
	return flags, condition.Blocked("FlagsRefused",
		"the API server runs without %s; remove what is not allowed (see docs/control-planes.md), and write each flag as --name=value",
		strings.Join(refused, ", "))
}
