# Two replicas, on a PostgreSQL that you provide. See docs/containers.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: toolkeep
labels:
  - pairs: { app.kubernetes.io/name: toolkeep }
    includeSelectors: true
resources: [namespace.yaml, deployment.yaml, network.yaml, ../../config]
images:
  - { name: toolkeep, newName: registry.example.com/toolkeep, newTag: 0.1.0 }
