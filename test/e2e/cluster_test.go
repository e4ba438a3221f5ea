package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/test/rig"
)

// cluster is a tenant's cluster, and a shell in which kubectl is its admin.
type cluster struct {
	*rig.Shell
	name string
	// patience bounds each wait of until, and started is what its times count from.
	patience time.Duration
	started  time.Time
	// fault, if set, ends a wait that has no hope.
	fault func() error
}

// newCluster applies a Kubernetes with the spec, and waits for its API server.
func newCluster(site *rig.Shell, name, spec string) cluster {
	site.T.Helper()
	sh := *site
	sh.Env = append([]string{"KUBECONFIG=" + filepath.Join(sh.Dir, name+".kubeconfig")}, sh.Env...)
	c := cluster{Shell: &sh, name: name, patience: 3 * time.Minute, started: time.Now()}
	c.setSpec(spec)
	c.Await(management+"get secret kubernetes-"+name+"-admin-kubeconfig", "")
	c.Run(c.moorage("kubeconfig "+name) + ` >"$KUBECONFIG"`)
	c.offerShell()
	c.T.Cleanup(c.explainFailure)
	return c
}

// A step is a subtest that needs those before it.
type step struct {
	name string
	run  func(cluster)
}

// take runs steps up to the first that fails. They share the cluster, since making one takes most of the time.
func (c cluster) take(steps []step) {
	for _, s := range steps {
		passed := c.T.Run(s.name, func(t *testing.T) {
			own := c
			own.Shell = c.In(t)
			s.run(own)
		})
		if !passed {
			return
		}
	}
}

func (c cluster) moorage(args string) string { return "moorage -n " + tenant + " " + args }

func (c cluster) setSpec(spec string) {
	c.T.Helper()
	c.applyApp("Kubernetes", c.name, spec)
}

func (c cluster) setWorkers(count int) {
	c.T.Helper()
	c.applyApp("KubernetesNodes", c.name+"-md0", fmt.Sprintf("{cluster: %s, minReplicas: %d}", c.name, count))
}

// apply creates objects in the cluster, and applyApp one on the management side.
func (c cluster) apply(manifest string) {
	c.T.Helper()
	c.Write("manifest.yaml", manifest)
	c.Run("kubectl create --validate=false -f manifest.yaml")
}

func (c cluster) applyApp(kind, name, spec string) {
	c.T.Helper()
	c.Write(name+".yaml", fmt.Sprintf("apiVersion: apps.cozystack.io/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: %s\n", kind, name, spec))
	c.Run(c.moorage("apply -f " + name + ".yaml"))
}

// controlPlane returns a field of the LocalControlPlane, such as status.image.
func (c cluster) controlPlane(field string) string {
	c.T.Helper()
	return c.Run(management + "get localcontrolplane kubernetes-" + c.name + " -o jsonpath={." + field + "}")
}

func (c cluster) nodes() []corev1.Node {
	c.T.Helper()
	var nodes corev1.NodeList
	require.NoError(c.T, json.Unmarshal([]byte(c.Run("kubectl get nodes -o json")), &nodes))
	return nodes.Items
}

// awaitPod waits for a pod of the default namespace to reach a phase.
func (c cluster) awaitPod(name string, phase corev1.PodPhase) {
	c.T.Helper()
	c.until("the pod "+name+" is "+string(phase), "kubectl get pod "+name+" -o jsonpath={.status.phase}", string(phase))
}

// writeServingCertificate makes DIR/tls.crt and DIR/tls.key for a host, and returns their authority as a caBundle.
func (c cluster) writeServingCertificate(dir, host string) string {
	c.T.Helper()
	ca, err := pki.NewCA("e2e", time.Now())
	require.NoError(c.T, err)
	pair, err := ca.Issue(pki.Leaf{CommonName: host, Names: []string{host}}, time.Now())
	require.NoError(c.T, err)
	c.Write(dir+"/tls.crt", string(pair.Cert))
	c.Write(dir+"/tls.key", string(pair.Key))
	return base64.StdEncoding.EncodeToString(ca.Cert)
}
