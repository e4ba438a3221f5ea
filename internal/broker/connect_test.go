package broker

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestConnectRunsNoProgramThatAKubeconfigNames(t *testing.T) {
	cluster := client.ObjectKey{Namespace: "shop", Name: "web"}
	for user, refused := range map[string]bool{
		`{token: secret}`: false,
		`{exec: {apiVersion: client.authentication.k8s.io/v1, command: "true", interactiveMode: Never}}`: true,
		`{auth-provider: {name: oidc}}`: true,
	} {
		text := `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
  clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}], users: [{name: u, user: ` + user + `}]}`
		_, err := Connect(t.Context(), kubeconfigReader{text: text}, cluster, referencesTimeout)
		if refused {
			assert.ErrorContains(t, err, "runs a program", user)
		} else {
			assert.NoError(t, err)
		}
	}
}

type kubeconfigReader struct {
	client.Reader
	text string
}

func (r kubeconfigReader) Get(_ context.Context, _ client.ObjectKey, secret client.Object, _ ...client.GetOption) error {
	secret.(*corev1.Secret).Data = map[string][]byte{"value": []byte(r.text)}
	return nil
}
