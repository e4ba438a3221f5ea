package bootstrap

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The keys of the cluster's Secret.
const (
	// configKey is the machine configuration, where a ProxmoxMachine looks for it.
	configKey  = "value"
	secretsKey = "secrets.yaml"
	addressKey = "address"
	// fixedKey has the fields that went into the configuration, as JSON.
	fixedKey = "fixed"
)

// moveLabel has clusterctl move an object that no Cluster owns.
const moveLabel = "clusterctl.cluster.x-k8s.io/move-hierarchy"

func (p *Plan) objectMeta(suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: p.Metadata.Namespace, Name: p.Metadata.Name + "-" + suffix,
		Labels: map[string]string{clusterLabel: p.Metadata.Name, moveLabel: ""},
	}
}

func (p *Plan) secretName() string { return p.objectMeta("talos").Name }

// own refuses an object that somebody else has made under one of the cluster's names.
func (p *Plan) own(kind string, object client.Object) error {
	if object.GetLabels()[clusterLabel] != p.Metadata.Name {
		return fmt.Errorf("%s %s/%s is not this cluster's; give the cluster another name", kind, object.GetNamespace(), object.GetName())
	}
	return nil
}

// address is the floating one. It is empty until the cluster has its secrets.
func (p *Plan) address() string {
	if p.identity == nil {
		return ""
	}
	return string(p.identity.Data[addressKey])
}

// fixed returns the fields that Talos has read once and for all, by their path.
func (p *Plan) fixed(address string) map[string]string {
	patches := "none"
	if len(p.Spec.TalosPatches) > 0 {
		text, _ := json.Marshal(p.Spec.TalosPatches) // They were read from JSON.
		patches = fmt.Sprintf("patches with the digest %.8x", sha256.Sum256(text))
	}
	return map[string]string{
		"spec.address": address, "spec.machines.network": p.network.Name, "spec.kubernetesVersion": p.Spec.KubernetesVersion,
		"spec.podSubnet": p.Spec.PodSubnet, "spec.serviceSubnet": p.Spec.ServiceSubnet,
		"spec.volumes": p.Spec.Volumes.class(), "spec.talosPatches": patches,
	}
}

// readEarlierRun reads the machines first, so that one which another run has just made is not taken for an orphan.
func (p *Plan) readEarlierRun(ctx context.Context) (err error) {
	if p.machines, err = p.listMachines(ctx, p.Plane); err != nil {
		return err
	}
	if len(p.machines) > *p.Spec.Replicas {
		return fmt.Errorf("spec.replicas: the cluster has %d machines, and bootstrap removes none; set it back", len(p.machines))
	}
	secret := &corev1.Secret{}
	switch err := p.Plane.Get(ctx, client.ObjectKey{Namespace: p.Metadata.Namespace, Name: p.secretName()}, secret); {
	case apierrors.IsNotFound(err) && len(p.machines) > 0:
		return fmt.Errorf("its machines exist, but Secret %s with their keys is gone; restore it, or %s", p.secretName(), p.startAgain())
	case err != nil:
		return client.IgnoreNotFound(err)
	}
	var made map[string]string
	if err := cmp.Or(p.own("Secret", secret), json.Unmarshal(secret.Data[fixedKey], &made)); err != nil {
		return err
	}
	p.identity = secret
	asked := p.fixed(cmp.Or(p.Spec.Address, p.address()))
	for _, field := range slices.Sorted(maps.Keys(made)) {
		if asked[field] != made[field] {
			return fmt.Errorf("%s cannot change from %s to %s, since it is in the VMs' configuration; set it back, or %s", field, made[field], asked[field], p.startAgain())
		}
	}
	return nil
}

func (p *Plan) startAgain() string {
	return fmt.Sprintf("destroy the cluster and start again: kubectl -n %s delete proxmoxmachines,secrets,ipaddressclaims -l %s=%s",
		p.Metadata.Namespace, clusterLabel, p.Metadata.Name)
}

// ensureIdentity gives the cluster its address, secrets and configuration, unless it has them.
func (p *Plan) ensureIdentity(ctx context.Context) error {
	if p.identity != nil {
		return nil
	}
	address, err := p.claimAddress(ctx)
	if err != nil {
		return err
	}
	secrets, err := p.talosctl.newSecrets(ctx)
	if err != nil {
		return err
	}
	config, err := p.talosctl.machineConfig(ctx, p.Metadata.Name, address, p.Spec.KubernetesVersion, secrets, p.patches(address))
	if err != nil {
		return fmt.Errorf("%w; check spec.talosPatches", err)
	}
	fixed, err := json.Marshal(p.fixed(address))
	if err != nil {
		return err
	}
	err = p.Plane.Create(ctx, &corev1.Secret{
		ObjectMeta: p.objectMeta("talos"), Immutable: new(true),
		Data: map[string][]byte{configKey: config, secretsKey: secrets, addressKey: []byte(address), fixedKey: fixed},
	})
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	// Only what is stored counts: another run may have been first.
	if err := p.readEarlierRun(ctx); err != nil || p.identity != nil {
		return err
	}
	return fmt.Errorf("somebody has just deleted Secret %s; run this again", p.secretName())
}
