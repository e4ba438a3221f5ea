package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/progress"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/volume"
)

type volumeRestoreOptions struct {
	only    []string
	storage string
	timeout time.Duration
}

func newVolumesRestoreCommand(a *app) *cobra.Command {
	var o volumeRestoreOptions
	cmd := &cobra.Command{
		Use:   "restore VMID -n TENANT",
		Short: "Copy the volumes of a VM that was restored from a Proxmox backup, and print a claim for each",
		Long:  "First restore the backup of a worker or a holder under a free VMID, in the tenant's pool. Do not start it. Moorage only reads that VM.",
		Example: "  qmrestore pbs:backup/vm/10004/2026-05-01T02:00:00Z 990 --pool moorage-acme\n" +
			"  moorage volumes restore 990 -n acme --only shop/data | kubectl --kubeconfig shop.kubeconfig apply -f -",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			vmid, err := strconv.Atoi(args[0])
			if err != nil {
				return usageError(cmd, fmt.Errorf("%q is not a VMID; restore the backup with qmrestore first, and name the VM that it made", args[0]))
			}
			if a.namespace == "" {
				return usageError(cmd, errors.New("name the tenant with -n"))
			}
			return a.restoreVolumes(cmd.Context(), vmid, o)
		},
	}
	cmd.Flags().StringArrayVar(&o.only, "only", nil, "a volume to restore, by its `claim` (NAMESPACE/NAME), handle or slot; may be repeated (default all)")
	cmd.Flags().StringVar(&o.storage, "storage", "", "the tenant's storage for the copies (default the one that each disk was restored to)")
	cmd.Flags().DurationVar(&o.timeout, "timeout", maintenanceTimeout, "how long to wait for each copy; 0 means forever")
	return cmd
}

func (a *app) restoreVolumes(ctx context.Context, vmid int, o volumeRestoreOptions) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	grant, err := tenant.Open(ctx, c, site.NewRegistry(c), a.namespace)
	if err != nil {
		return err
	}
	found, err := volume.FindRestored(ctx, grant, vmid)
	if err != nil {
		return site.Explain(err)
	}
	if found, err = chooseRestored(found, o.only); err != nil {
		return err
	}
	for _, r := range found {
		r.Entry.Spec.Storage = cmp.Or(o.storage, r.Entry.Spec.Storage)
		if err := grant.Check(tenant.Use{Storage: r.Entry.Spec.Storage}); err != nil {
			return fmt.Errorf("%w; --storage chooses where the copy goes", err)
		}
	}
	inventory, err := grant.Site.Inventory(ctx)
	if err != nil {
		return site.Explain(err)
	}
	// Nothing is printed until all are there, so that a pipe to kubectl gets all or nothing.
	var manifests []any
	for _, r := range found {
		err := progress.Step(a.errOut, "copying "+cmp.Or(r.Claim, r.Slot)+" to "+r.Entry.Name, func(func(string)) error { return copyRestored(ctx, c, r.Entry, o.timeout) })
		if err != nil {
			return err
		}
		persistent, claim := claimOfRestored(r.Entry, hostsReaching(inventory, r.Entry.Spec.Storage))
		manifests = append(manifests, persistent, claim)
	}
	for _, manifest := range manifests {
		printLine(a.out, "---")
		if err := printData(a.out, "yaml", manifest); err != nil {
			return err
		}
	}
	printLine(a.errOut, "Apply the output in one of the tenant's clusters. Then destroy the restored VM, before its host starts it: qm set %d --protection 0 && qm destroy %[1]d", vmid)
	return nil
}

func chooseRestored(found []volume.Restored, only []string) ([]volume.Restored, error) {
	if len(only) == 0 {
		return found, nil
	}
	names := func(r volume.Restored) []string {
		return slices.DeleteFunc([]string{r.Slot, r.Claim, r.Was}, func(name string) bool { return name == "" })
	}
	for _, name := range only {
		if !slices.ContainsFunc(found, func(r volume.Restored) bool { return slices.Contains(names(r), name) }) {
			var all []string
			for _, r := range found {
				all = append(all, strings.Join(names(r), " "))
			}
			return nil, fmt.Errorf("the VM has no volume %q, only: %s", name, strings.Join(all, "; "))
		}
	}
	return slices.DeleteFunc(found, func(r volume.Restored) bool {
		return !slices.ContainsFunc(names(r), func(name string) bool { return slices.Contains(only, name) })
	}), nil
}

// copyRestored writes an entry, unless an earlier run has, and waits for its disk.
func copyRestored(ctx context.Context, c client.Client, entry *v1alpha1.ProxmoxVolume, timeout time.Duration) error {
	if err := c.Create(ctx, entry); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	err := poll(ctx, timeout, func() (bool, error) {
		if err := c.Get(ctx, client.ObjectKeyFromObject(entry), entry); err != nil {
			return false, err
		}
		problem := condition.Of(entry)
		if problem != nil && !problem.Progress && problem.Reason != volume.NoSourceReason {
			return false, problem
		}
		return problem == nil, nil
	})
	if errors.Is(err, errTimedOut) {
		err = fmt.Errorf("%w: %w", err, condition.Of(entry))
	}
	if err != nil {
		return fmt.Errorf("%s: %w; Moorage keeps trying, so run this again, or give up with `moorage volumes remove %[1]s -n %[3]s`", entry.Name, err, entry.Namespace)
	}
	return nil
}

// hostsReaching returns the hosts that have a storage, or nil if all do.
func hostsReaching(inventory *site.Inventory, storage string) []string {
	hosts := slices.DeleteFunc(inventory.HostNames(), func(host string) bool { return !inventory.Hosts[host].Storages[storage].HoldsDisks })
	if len(hosts) == len(inventory.Hosts) {
		return nil
	}
	return hosts
}

// claimOfRestored returns a claim under its old name, with the PersistentVolume that it binds to.
func claimOfRestored(entry *v1alpha1.ProxmoxVolume, hosts []string) (*corev1.PersistentVolume, *corev1.PersistentVolumeClaim) {
	namespace, name, _ := strings.Cut(entry.Spec.Claim, "/")
	if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
		namespace, name = metav1.NamespaceDefault, entry.Name
	}
	// The class of the storage's name lets the claim grow.
	class := entry.Spec.Storage
	if len(validation.IsDNS1123Subdomain(class)) > 0 {
		class = ""
	}
	size := corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(entry.Spec.SizeBytes, resource.BinarySI)}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	persistent := &corev1.PersistentVolume{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolume"},
		ObjectMeta: metav1.ObjectMeta{Name: entry.Name, Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": csi.DriverName}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, StorageClassName: class, PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: csi.DriverName, VolumeHandle: entry.Name}},
			ClaimRef:               &corev1.ObjectReference{Namespace: namespace, Name: name},
		},
	}
	if hosts != nil {
		persistent.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: v1alpha1.HostLabel, Operator: corev1.NodeSelectorOpIn, Values: hosts}},
		}}}}
	}
	return persistent, &corev1.PersistentVolumeClaim{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       corev1.PersistentVolumeClaimSpec{AccessModes: modes, StorageClassName: &class, VolumeName: entry.Name, Resources: corev1.VolumeResourceRequirements{Requests: size}},
	}
}
