---
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
patches: {directory: /etc/kubeadm/patches}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
imageRepository: lab.invalid
controlPlaneEndpoint: api.k8s.example.com:6443
encryptionAlgorithm: ECDSA-P256  # quicker to make
networking: {podSubnet: 10.244.0.0/16, serviceSubnet: 10.96.0.0/12}
etcd: {local: {imageTag: 3.4.23-0}}  # by which kubeadm chooses its flags
dns: {imageTag: v1.8.4}
controllerManager:
  extraArgs: &patient  # a busy machine must not cost the leader its lease
    - {name: leader-elect-lease-duration, value: 120s}
    - {name: leader-elect-renew-deadline, value: 100s}
scheduler:
  extraArgs: *patient
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: [none]  # kubeadm drops an empty list
failSwapOn: false
localStorageCapacityIsolation: false
oomScoreAdj: 0
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: "0%", imagefs.available: "0%"}
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
oomScoreAdj: 0
conntrack: {maxPerCore: 0}  # or it would set the size of the machine's own table
