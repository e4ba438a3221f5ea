# A pod that can move the node plugin's socket. The test fills in its node.
apiVersion: v1
kind: Pod
metadata: {name: mover}
spec:
  nodeName: NODE
  volumes: [{name: plugins, hostPath: {path: /var/lib/kubelet/plugins/csi.moorage.dev, type: Directory}}]
  containers: [{name: idle, image: "e2e.example/workload:v1", volumeMounts: [{name: plugins, mountPath: /plugin}]}]
