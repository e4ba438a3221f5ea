package terraform

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// serving is a server that lists these groups, and has nothing at any other path.
func serving(t *testing.T, groups string) *api {
	var list metav1.APIGroupList
	for name := range strings.FieldsSeq(groups) {
		list.Groups = append(list.Groups, metav1.APIGroup{Name: name})
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/apis", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		assert.NoError(t, json.NewEncoder(w).Encode(list))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return &api{config: func() (*rest.Config, error) { return &rest.Config{Host: server.URL}, nil }}
}

func TestTheAppsGroupIsDiscovered(t *testing.T) {
	for groups, want := range map[string]string{
		"moorage.dev apps.cozystack.io":                  "apps.cozystack.io",
		"moorage.dev apps.cozystack.io apps.moorage.dev": "apps.moorage.dev",
	} {
		h, err := serving(t, groups).open(t.Context(), kindOf("vpc"), ref{"acme", "net"})
		require.NoError(t, err)
		assert.Equal(t, want, h.version.Group)
	}
}

func TestTheWrongServerNeverMeansThatAnObjectIsGone(t *testing.T) {
	_, err := serving(t, "apps.cozystack.io").open(t.Context(), kindOf("vpc"), ref{"acme", "net"})
	require.ErrorContains(t, err, "it is not Moorage's management API")

	h, err := serving(t, "moorage.dev").open(t.Context(), kindOf("vpc"), ref{"acme", "net"})
	require.NoError(t, err)
	_, err = h.get(t.Context())
	require.ErrorContains(t, err, "does not serve VirtualPrivateCloud")
}

func TestSettings(t *testing.T) {
	dirs := map[string]string{}
	for _, name := range []string{"attribute", "state", "path", "kubeconfig"} {
		dirs[name] = t.TempDir()
		text := "current-context: c\ncontexts: [{name: c, context: {cluster: c, user: u}}]\nusers: [{name: u, user: {client-certificate-data: eA==, client-key-data: eA==}}]\n" +
			"clusters: [{name: c, cluster: {server: 'https://" + name + ".invalid'}}]\n"
		require.NoError(t, os.WriteFile(filepath.Join(dirs[name], "kubeconfig"), []byte(text), 0o600))
	}
	env := map[string]string{"KUBE_CONFIG_PATH": dirs["path"] + "/kubeconfig", "MOORAGE_STATE": dirs["state"], "KUBECONFIG": dirs["kubeconfig"] + "/kubeconfig"}
	load := func(s settings) *rest.Config {
		config, err := s.restConfig(func(name string) string { return env[name] })
		require.NoError(t, err)
		return config
	}
	assert.Equal(t, "https://attribute.invalid", load(settings{StateDir: types.StringValue(dirs["attribute"])}).Host)

	alone := load(settings{Host: types.StringValue("https://host.invalid")})
	assert.Equal(t, "https://host.invalid", alone.Host)
	assert.Empty(t, alone.CertData, "a file's credentials are not sent to another host")
	withToken := load(settings{Token: types.StringValue("tenant")})
	assert.Equal(t, "tenant", withToken.BearerToken)
	assert.Empty(t, withToken.CertData, "the administrator's certificate would win over the token")

	for _, next := range [][2]string{{"KUBE_CONFIG_PATH", "path"}, {"MOORAGE_STATE", "state"}, {"KUBECONFIG", "kubeconfig"}} {
		assert.Equal(t, "https://"+next[1]+".invalid", load(settings{}).Host)
		delete(env, next[0])
	}
}
