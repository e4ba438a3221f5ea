# Storage objects as kept by a user of proxmox-csi-plugin, with one volume of each handle form.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local-ssd
  annotations:
    storageclass.kubernetes.io/is-default-class: "true"
provisioner: csi.moorage.dev
parameters:
  csi.storage.k8s.io/fstype: xfs
  storage: local-zfs
  cache: none
  ssd: "true"
mountOptions: [noatime]
allowVolumeExpansion: true
reclaimPolicy: Delete
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: shared-encrypted
provisioner: csi.moorage.dev
parameters:
  csi.storage.k8s.io/fstype: ext4
  storage: ceph-vm
  readIOPS: "2000"
  writeIOPS: "2000"
  readMBps: "200"
  writeMBps: "200"
allowVolumeExpansion: true
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: Secret
metadata:
  name: disk-key
  namespace: kube-system
stringData:
  encryption-passphrase: not-a-real-passphrase
---
# Block storage local to one host: the handle and the affinity name the host.
apiVersion: v1
kind: PersistentVolume
metadata:
  name: pvc-11111111-1111-4111-8111-111111111111
spec:
  storageClassName: local-ssd
  accessModes: [ReadWriteOnce]
  capacity:
    storage: 10Gi
  csi:
    driver: csi.proxmox.sinextra.dev
    fsType: xfs
    volumeHandle: dc1/pve-2/local-zfs/vm-9999-pvc-11111111-1111-4111-8111-111111111111
    volumeAttributes:
      storage: local-zfs
      cache: none
      ssd: "1"
      backup: "0"
      iothread: "1"
      replicate: "0"
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: topology.kubernetes.io/region, operator: In, values: [dc1]}
            - {key: topology.kubernetes.io/zone, operator: In, values: [pve-2]}
---
# Shared file storage: the zone is empty and the disk name holds a slash.
apiVersion: v1
kind: PersistentVolume
metadata:
  name: pvc-22222222-2222-4222-8222-222222222222
spec:
  storageClassName: ""
  accessModes: [ReadWriteOnce]
  capacity:
    storage: 50Gi
  csi:
    driver: csi.proxmox.sinextra.dev
    fsType: ext4
    volumeHandle: dc1//nfs-data/9999/vm-9999-pvc-22222222-2222-4222-8222-222222222222.raw
    volumeAttributes:
      storage: nfs-data
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: topology.kubernetes.io/region, operator: In, values: [dc1]}
