package apps

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/controlplane"
)

const (
	oidcSystem, oidcCustom = "System", "CustomConfig"
	// firstOIDCMinor is the first whose API server can call an issuer through the workers.
	firstOIDCMinor = 34

	// sharedWithLabel is on a Secret that the Kubernetes of that name may read. Nothing that holds a key of ours has it.
	sharedWithLabel        = "moorage.dev/shared-with"
	authenticationKey      = "config.yaml"
	maxAuthenticationBytes = 64 << 10
)

func authenticationSecretName(cluster string) string { return ClusterName(cluster) + ".oidc" }

func usesOIDC(cluster *appsv1.Kubernetes) bool {
	mode := cluster.Spec.OIDC.Mode
	return (mode == oidcSystem || mode == oidcCustom) && minor(cluster.Spec.Version) >= firstOIDCMinor
}

// authentication returns the API server's AuthenticationConfiguration, or nothing if it is to have none.
func authentication(ctx context.Context, live client.Reader, cluster *appsv1.Kubernetes, site v1alpha1.SiteOIDC) (text string, err error) {
	oidc, source := cluster.Spec.OIDC, "oidc.customConfig.config"
	switch text = oidc.CustomConfig.Config; {
	case !usesOIDC(cluster), oidc.Mode == oidcSystem && site.IssuerURL == "":
		return "", nil
	case oidc.Mode == oidcSystem:
		source = "the site's spec.oidc"
		text, err = systemAuthentication(cluster, site)
	case text == "":
		source = "Secret " + oidc.CustomConfig.SecretRef.Name
		text, err = sharedAuthentication(ctx, live, cluster)
	}
	if err != nil {
		return "", err
	}
	if text, err = controlplane.ConfineAuthentication(text); err != nil {
		problem := condition.Blocked("InvalidAuthentication", "%s: %v", source, err)
		problem.Poll = watchesSecret(cluster)
		return "", problem
	}
	return text, nil
}

// watchesSecret reports whether the cluster depends on a Secret that the manager's cache may not hold.
func watchesSecret(cluster *appsv1.Kubernetes) bool {
	return usesOIDC(cluster) && cluster.Spec.OIDC.Mode == oidcCustom && cluster.Spec.OIDC.CustomConfig.Config == ""
}

// systemAuthentication gives each cluster an audience of its own, so that a token for one opens no other.
func systemAuthentication(cluster *appsv1.Kubernetes, site v1alpha1.SiteOIDC) (string, error) {
	text, err := yaml.Marshal(apiserverv1.AuthenticationConfiguration{
		TypeMeta: metav1.TypeMeta{APIVersion: apiserverv1.GroupName + "/v1", Kind: "AuthenticationConfiguration"},
		JWT: []apiserverv1.JWTAuthenticator{{
			Issuer: apiserverv1.Issuer{URL: site.IssuerURL, CertificateAuthority: site.CA, Audiences: []string{cluster.Namespace + "." + cluster.Name}},
			ClaimMappings: apiserverv1.ClaimMappings{
				Username: apiserverv1.PrefixedClaimOrExpression{Claim: "email", Prefix: new("")},
				Groups:   apiserverv1.PrefixedClaimOrExpression{Claim: "groups", Prefix: new("oidc:")},
			},
		}},
	})
	return string(text), err
}

// sharedAuthentication says the same of a Secret that is not shared as of one that does not exist.
func sharedAuthentication(ctx context.Context, live client.Reader, cluster *appsv1.Kubernetes) (string, error) {
	name := cluster.Spec.OIDC.CustomConfig.SecretRef.Name
	var shared corev1.SecretList
	if err := live.List(ctx, &shared, client.InNamespace(cluster.Namespace), client.MatchingLabels{sharedWithLabel: cluster.Name}); err != nil {
		return "", err
	}
	for _, secret := range shared.Items {
		if secret.Name != name {
			continue
		}
		if size := len(secret.Data[authenticationKey]); size == 0 || size > maxAuthenticationBytes {
			return "", condition.Blocked("InvalidAuthentication", "Secret %s needs a key %s of at most 64 KiB", name, authenticationKey).Polled()
		}
		return string(secret.Data[authenticationKey]), nil
	}
	return "", condition.Blocked("SecretNotShared", "oidc.customConfig.secretRef: there is no Secret %q with the label %s=%s; have one made, or use oidc.customConfig.config",
		name, sharedWithLabel, cluster.Name).Polled()
}

// renderAuthenticationSecret is for Kamaji's API servers, which read it again when it changes.
func renderAuthenticationSecret(cluster *appsv1.Kubernetes, text string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: clusterMeta(cluster, authenticationSecretName(cluster.Name)), Data: map[string][]byte{authenticationKey: []byte(text)}}
}
