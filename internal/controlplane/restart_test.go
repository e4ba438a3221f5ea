package controlplane_test

import (
	"errors"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/process"
	"moorage.dev/moorage/internal/testkit"
)

func TestRestartsAndLosses(t *testing.T) {
	t.Parallel()
	ctx, in := t.Context(), install(t)
	c := in.create(t, "kept", func(spec *v1alpha1.LocalControlPlaneSpec) { spec.Version = "v1.2" })
	assert.Contains(t, c.await(t, "Ready", "VersionUnavailable"), kubebin.EnvDir)
	assert.Zero(t, c.plane.Spec.ControlPlaneEndpoint)
	in.change(t, c.plane, func() { c.plane.Spec.Version = kubebin.DefaultVersion })
	admin := c.awaitReady(t).admin(t)
	_, err := admin.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "data"}}, metav1.CreateOptions{})
	require.NoError(t, err)
	secrets := map[string]*corev1.Secret{}
	for _, suffix := range secretSuffixes {
		secrets[suffix] = c.secret(t, suffix)
	}

	t.Log("Stopping the controller stops the cluster. Meanwhile its CA and its data go missing, and it is paused.")
	in.stop()
	require.Empty(t, c.processes(t))
	require.NoError(t, in.Client.Delete(ctx, secrets["-ca"]))
	backup := t.TempDir() + "/backup"
	require.NoError(t, os.Rename(c.directory(), backup))
	in.change(t, c.object, func() { c.object.Spec.Paused = new(true) })
	leftover, err := process.Start(process.Spec{
		Dir: in.dir + "/objectless", Name: "etcd", Path: testkit.Program(t, "sleep"), Args: []string{"3600"}, DieWithParent: true,
	})
	require.NoError(t, err)
	leftover.Detach()
	in.start(t)
	assert.Contains(t, c.await(t, "Available", "SecretLost"), "kept-ca")
	testkit.Eventually(t, func() error {
		if leftover.Running() {
			return errors.New("a process without an object is still running")
		}
		return nil
	})
	assert.DirExists(t, in.dir+"/objectless")

	restore := func(data map[string][]byte) {
		restored := &corev1.Secret{ObjectMeta: in.named("kept-ca"), Data: data}
		restored.Labels = secrets["-ca"].Labels
		require.NoError(t, client.IgnoreNotFound(in.Client.Delete(ctx, restored)))
		require.NoError(t, in.Client.Create(ctx, restored))
	}
	restore(map[string][]byte{"tls.crt": []byte("damaged")})
	c.await(t, "Ready", "SecretInvalid")
	stranger, err := pki.NewCA("stranger", time.Now())
	require.NoError(t, err)
	restore(map[string][]byte{"tls.crt": stranger.Cert, "tls.key": stranger.Key})
	assert.Contains(t, c.await(t, "Ready", "DataLost"), c.directory())
	require.NoError(t, os.Rename(backup, c.directory()))
	c.await(t, "Ready", "ForeignData")

	squatter := listen(t, in.address, uint16(c.plane.Spec.Port))
	go refuseAll(squatter)
	restore(secrets["-ca"].Data)
	assert.Contains(t, c.await(t, "Ready", "PortInUse"), squatter.Addr().String())
	require.NoError(t, squatter.Close())

	t.Log("With all of that mended the cluster is as it was, and no other Secret has been written.")
	c.awaitReady(t)
	_, err = admin.CoreV1().Namespaces().Get(ctx, "data", metav1.GetOptions{})
	require.NoError(t, err)
	assert.True(t, metav1.IsControlledBy(c.secret(t, "-ca"), c.plane))
	for _, suffix := range secretSuffixes[1:] {
		assert.Equal(t, secrets[suffix].ResourceVersion, c.secret(t, suffix).ResourceVersion, suffix)
	}

	t.Log("A paused cluster takes no change.")
	before := c.processes(t)
	in.change(t, c.plane, func() { c.plane.Spec.APIServer.ExtraArgs = []string{"--event-ttl=2h"} })
	assert.Equal(t, before, c.awaitReady(t).processes(t))

	t.Log("Settings that did not start are not tried again when Moorage restarts.")
	in.change(t, c.plane, func() { c.plane.Spec.APIServer.ExtraArgs = []string{"--event-ttl=soon"} })
	in.change(t, c.object, func() { c.object.Spec.Paused = nil })
	c.await(t, "Ready", "StartFailed")
	unblock := c.blockJoining(t)
	in.stop()
	in.start(t)
	testkit.Eventually(t, func() error { return c.pull(t, c.plane.Status.Image, c) })

	t.Log("A webhook that waits for the tunnel keeps back neither the agents nor their image.")
	c.await(t, "Ready", "JoinBlocked")
	testkit.Eventually(t, func() error {
		_, err := admin.AppsV1().DaemonSets("kube-system").Get(ctx, agentName, metav1.GetOptions{})
		return err
	})
	unblock()
	assert.Contains(t, c.await(t, "Ready", "StartFailed"), "keeps its earlier settings")
}

// blockJoining removes the agents and a binding that workers need. A webhook that no agent reaches guards bindings.
func (c *cluster) blockJoining(t *testing.T) (unblock func()) {
	t.Helper()
	ctx, admin := t.Context(), c.admin(t)
	hooks := admin.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	hook := &admissionv1.ValidatingWebhookConfiguration{}
	require.NoError(t, yaml.Unmarshal([]byte(`{metadata: {name: hook}, webhooks: [{name: a.example.com,
  admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://127.0.0.1:1"},
  rules: [{apiGroups: ["*"], apiVersions: [v1], resources: [clusterrolebindings], operations: [CREATE, UPDATE]}]}]}`), hook))
	_, err := hooks.Create(ctx, hook, metav1.CreateOptions{})
	require.NoError(t, err)
	bindings := admin.RbacV1().ClusterRoleBindings()
	testkit.Eventually(t, func() error {
		if _, err := bindings.Patch(ctx, "moorage:node-bootstrapper", types.MergePatchType, []byte(`{}`), metav1.PatchOptions{}); err == nil {
			return errors.New("the webhook is not in force")
		}
		return nil
	})
	require.NoError(t, bindings.Delete(ctx, "moorage:node-bootstrapper", metav1.DeleteOptions{}))
	require.NoError(t, admin.AppsV1().DaemonSets("kube-system").Delete(ctx, agentName, metav1.DeleteOptions{}))
	return func() { require.NoError(t, hooks.Delete(ctx, hook.Name, metav1.DeleteOptions{})) }
}

func refuseAll(listener net.Listener) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		_ = conn.Close()
	}
}
