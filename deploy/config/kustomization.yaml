# For Kubernetes. A change gives the ConfigMap a new name, so the pods roll, and a config that does not load stops the rollout.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: toolkeep-config
    files: [toolkeep.yaml]
