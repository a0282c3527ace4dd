apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tapfleet
resources: [api.yaml]

# Your build of deploy/Dockerfile.
images:
  - name: tapfleet
    newName: registry.example.com/tapfleet
    newTag: 0.1.0

# A change here restarts the replicas. Passwords and keys go in the Secret: see docs/deployment.md.
configMapGenerator:
  - name: tapfleet-api
    literals:
      - TAPFLEET_ARTIFACTS_URL=s3://your-bucket/tapfleet
      - AWS_REGION=us-east-1
      - TAPFLEET_LOG_FORMAT=json
