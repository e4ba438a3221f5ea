// Package clusterapi tests Moorage under Cluster API's own controllers, its kubeadm providers and clusterctl, with the
// templates that it ships. Each scenario has a simulated site of its own. No guest boots: the test plays the kubelets.
package clusterapi

import (
	"context"
	"errors"
	"sync"
	"testing"

	ctrl "sigs.k8s.io/controller-runtime"

	"moorage.dev/moorage/internal/cloud"
	"moorage.dev/moorage/internal/network"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/volume"
	"moorage.dev/moorage/test/lab"
)

var whole = planetest.Options{ClusterAPI: true, Kubeadm: true}

func TestMain(m *testing.M) { planetest.MainWith(m, whole) }

func TestClusterAPI(t *testing.T) {
	planetest.NeedPrograms(t)
	var building sync.WaitGroup
	building.Go(func() { _, _ = clusterctlPath() }) // Its first user reports a failure.
	defer building.Wait()
	runMoorage(t, planetest.Shared(t))
	second := planetest.Start(t, whole)
	runMoorage(t, second)

	subtests := lab.SideBySide(t)
	for name, run := range map[string]func(*scene){
		"three control-plane machines, and a vanished worker": testMachines,
		"a KubeadmControlPlane":                               testKubeadmControlPlane,
		"a ClusterClass cluster, changed and moved":           testClassAndMove,
		"pause":                         testPause,
		"externally managed":            testExternallyManaged,
		"an endpoint from another IPAM": testOtherPool,
		"a chosen endpoint":             testChosenEndpoint,
		"the class's options":           testClassOptions,
		"flavours":                      testFlavours,
	} {
		subtests.Run(name, func(t *testing.T) { run(newScene(t, second)) })
	}
	subtests.Wait()
}

func runMoorage(t *testing.T, env *planetest.Env) {
	env.Manager(t, func(mgr ctrl.Manager) error {
		clusters, err := cloud.NewClusterCache(context.WithoutCancel(t.Context()), mgr)
		if err != nil {
			return err
		}
		c, live := mgr.GetClient(), mgr.GetAPIReader()
		sites := site.NewRegistry(c)
		return errors.Join(
			lab.MachineControllers(t, mgr, sites),
			(&network.Reconciler{Client: c, APIReader: live, Sites: sites}).SetupWithManager(mgr),
			(&volume.Reconciler{Client: c, APIReader: live, Sites: sites}).SetupWithManager(mgr),
			(&cloud.Reconciler{Client: c, ClusterCache: clusters}).SetupWithManager(mgr),
		)
	})
}
