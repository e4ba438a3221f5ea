package broker

import "sigs.k8s.io/controller-runtime/pkg/client"

// A kind is one of a tenant's cluster.
type kind string

const (
	claims          kind = "PersistentVolumeClaim"
	volumes         kind = "PersistentVolume"
	attachments     kind = "VolumeAttachment"
	classes         kind = "StorageClass"
	nodes           kind = "Node"
	csiNodes        kind = "CSINode"
	drivers         kind = "CSIDriver"
	daemonSets      kind = "DaemonSet"
	definitions     kind = "CustomResourceDefinition"
	snapshots       kind = "VolumeSnapshot"
	contents        kind = "VolumeSnapshotContent"
	snapshotClasses kind = "VolumeSnapshotClass"
)

// A task is to look at one object of a cluster.
type task struct {
	kind            kind
	namespace, name string
}

// installation is the task that keeps everything installed.
var installation = task{}

func (k kind) named(name string) task { return task{kind: k, name: name} }

func (k kind) in(namespace, name string) task { return task{kind: k, namespace: namespace, name: name} }

func (k kind) of(obj client.Object) task { return k.in(obj.GetNamespace(), obj.GetName()) }

func (t task) key() client.ObjectKey { return client.ObjectKey{Namespace: t.namespace, Name: t.name} }

func (t task) String() string { return string(t.kind) + "/" + t.namespace + "/" + t.name }
