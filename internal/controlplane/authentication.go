package controlplane

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiserver/pkg/apis/apiserver"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	"k8s.io/apiserver/pkg/apis/apiserver/validation"
	"k8s.io/apiserver/pkg/authentication/cel"
	"sigs.k8s.io/yaml"
)

const (
	authenticationKind    = "AuthenticationConfiguration"
	serviceAccountsIssuer = "https://kubernetes.default.svc.cluster.local"
)

var claimCompiler = sync.OnceValue(cel.NewDefaultCompiler)

// ConfineAuthentication checks an AuthenticationConfiguration as the API server will, and makes every call to its
// issuers leave from the cluster's workers, so that a tenant's URL leads nowhere that the tenant could not go itself.
func ConfineAuthentication(text string) (string, error) {
	var config apiserverv1.AuthenticationConfiguration
	if err := yaml.UnmarshalStrict([]byte(text), &config); err != nil {
		return "", fmt.Errorf("it is not an %s: %w", authenticationKind, err)
	}
	group, version, _ := strings.Cut(config.APIVersion, "/")
	switch {
	case config.Kind != authenticationKind || group != apiserverv1.GroupName || !slices.Contains([]string{"v1", "v1beta1", "v1alpha1"}, version):
		return "", fmt.Errorf("it must have kind %s and apiVersion %s/v1", authenticationKind, apiserverv1.GroupName)
	case config.Anonymous != nil:
		return "", errors.New("anonymous is not allowed here; use the flag --anonymous-auth")
	case len(config.JWT) == 0:
		return "", errors.New("jwt names no issuer")
	}
	config.APIVersion = apiserverv1.GroupName + "/v1"
	for i := range config.JWT {
		config.JWT[i].Issuer.EgressSelectorType = apiserverv1.EgressSelectorCluster
	}
	var internal apiserver.AuthenticationConfiguration
	if err := apiserverv1.Convert_v1_AuthenticationConfiguration_To_apiserver_AuthenticationConfiguration(&config, &internal, nil); err != nil {
		return "", err
	}
	var faults []string
	for _, fault := range validation.ValidateAuthenticationConfiguration(claimCompiler(), &internal, []string{serviceAccountsIssuer}) {
		faults = append(faults, fault.Field+": "+strings.TrimSuffix(fault.Type.String()+": "+fault.Detail, ": ")) // without the value
	}
	if len(faults) > 0 {
		return "", errors.New(strings.Join(faults, "; "))
	}
	confined, err := yaml.Marshal(config)
	return string(confined), err
}
