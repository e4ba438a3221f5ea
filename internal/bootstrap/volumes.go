package bootstrap

import (
	"encoding/base64"
	"strconv"

	"moorage.dev/moorage/api/v1alpha1"
)

// localVolume is a Talos user volume, which is under /var/mnt.
const localVolume = "local-path-provisioner"

var (
	localChart   = v1alpha1.Chart{Repository: "oci://ghcr.io/rancher/local-path-provisioner/charts", Name: "local-path-provisioner", Version: "0.0.37"}
	cephChart    = v1alpha1.Chart{Repository: "https://ceph.github.io/csi-charts", Name: "ceph-csi-rbd", Version: "3.12.2"}
	linstorChart = v1alpha1.Chart{Repository: "oci://ghcr.io/piraeusdatastore/piraeus-operator", Name: "piraeus", Version: "2.10.2"}

	defaultClass = values{"storageclass.kubernetes.io/is-default-class": "true"}
	onHostsToo   = []values{{"key": v1alpha1.HostNodeKey, "operator": "Exists"}}
)

func (v Volumes) chart() v1alpha1.Chart {
	return map[string]v1alpha1.Chart{"local": localChart, "ceph": cephChart, "linstor": linstorChart}[v.class()]
}

// talosPatch is nil where Talos needs no change.
func (v Volumes) talosPatch() values {
	switch {
	case v.Ceph != nil:
		return nil
	case v.LINSTOR != nil:
		return values{"machine": values{"kernel": values{"modules": []values{
			{"name": "drbd", "parameters": []string{"usermode_helper=disabled"}}, {"name": "drbd_transport_tcp"},
		}}}}
	}
	return values{"apiVersion": "v1alpha1", "kind": "UserVolumeConfig", "name": localVolume, "volumeType": "directory"}
}

// volumes gives the cluster its default StorageClass.
func (p *Plan) volumes() component {
	v := p.Spec.Volumes
	c := component{chart: v.chart(), namespace: v.chart().Name, privileged: true}
	switch {
	case v.Ceph != nil:
		c.title = "Ceph's CSI driver"
		c.values, c.objects = v.Ceph.install(c.namespace, v.class(), p.spares())
	case v.LINSTOR != nil:
		c.title, c.values, c.objects = "LINSTOR's CSI driver", values{"installCRDs": true}, v.LINSTOR.objects(v.class())
	default:
		c.title, c.values = "local volumes", values{
			"storageClass": values{"name": v.class(), "defaultClass": true},
			"nodePathMap":  []values{{"node": "DEFAULT_PATH_FOR_NON_LISTED_NODES", "paths": []string{"/var/mnt/" + localVolume}}},
			"configmap":    values{"helperPod": values{"tolerations": onHostsToo}},
		}
	}
	return c
}

// install keeps the key out of the values, which Helm would store and show.
func (c *Ceph) install(namespace, class string, provisioners int) (values, []object) {
	const secret = "ceph"
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	key := values{
		"apiVersion": "v1", "kind": "Secret", "metadata": values{"namespace": namespace, "name": secret},
		"data": values{"userID": encode(c.User), "userKey": encode(c.key)},
	}
	return values{
		"csiConfig":   []values{{"clusterID": c.ClusterID, "monitors": c.Monitors}},
		"nodeplugin":  values{"tolerations": onHostsToo},
		"provisioner": values{"replicaCount": provisioners},
		// Talos has no /etc/selinux to mount.
		"selinuxMount": false,
		"storageClass": values{
			"create": true, "name": class, "annotations": defaultClass, "clusterID": c.ClusterID, "pool": c.Pool,
			"provisionerSecret": secret, "controllerExpandSecret": secret, "nodeStageSecret": secret,
		},
	}, []object{{content: key}}
}

// objects make the VMs diskless satellites. The Proxmox hosts are left out: they run satellites of their own.
func (l *LINSTOR) objects(class string) []object {
	const piraeus = "piraeus.io/v1"
	without := func(names ...string) (deletions []values) {
		for _, name := range names {
			deletions = append(deletions, values{"name": name, "$patch": "delete"})
		}
		return deletions
	}
	// Talos has DRBD as an extension, no systemd, and an /etc that cannot be written.
	volumes := without("run-systemd-system", "run-drbd-shutdown-guard", "systemd-bus-socket", "lib-modules", "usr-src")
	for _, name := range []string{"backup", "archive"} {
		volumes = append(volumes, values{"name": "etc-lvm-" + name, "hostPath": values{"path": "/var/etc/lvm/" + name, "type": "DirectoryOrCreate"}})
	}
	return []object{
		{content: newObject(piraeus, "LinstorSatelliteConfiguration", "", "moorage", values{"podTemplate": values{"spec": values{
			"hostNetwork": true, "initContainers": without("drbd-shutdown-guard", "drbd-module-loader"), "volumes": volumes,
		}}})},
		{awaited: "Available", content: newObject(piraeus, "LinstorCluster", "", "moorage", values{
			"externalController": values{"url": l.Controller}, "nodeSelector": values{controlPlaneLabel: ""},
		})},
		{content: values{
			"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": values{"name": class, "annotations": defaultClass},
			"provisioner": "linstor.csi.linbit.com", "allowVolumeExpansion": true, "volumeBindingMode": "WaitForFirstConsumer",
			"parameters": values{
				"linstor.csi.linbit.com/storagePool": l.StoragePool, "linstor.csi.linbit.com/placementCount": strconv.Itoa(l.Replicas),
				"linstor.csi.linbit.com/allowRemoteVolumeAccess": "true",
			},
		}},
	}
}
