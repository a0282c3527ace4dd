apiVersion: v1
kind: Namespace
metadata:
  name: tapfleet
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tapfleet-api
spec:
  replicas: 3
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: { app.kubernetes.io/name: tapfleet-api }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tapfleet-api }
    spec:
      automountServiceAccountToken: false
      # They would add variables that start with TAPFLEET_, as settings do.
      enableServiceLinks: false
      # The pause below, 5 s to stop, and 5 s to spare.
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: tapfleet-api }
      containers:
        - name: api
          image: tapfleet
          envFrom:
            - configMapRef: { name: tapfleet-api }
            - secretRef: { name: tapfleet }
          env:
            - { name: TAPFLEET_TLS_CERT, value: /etc/tapfleet/tls/tls.crt }
            - { name: TAPFLEET_TLS_KEY, value: /etc/tapfleet/tls/tls.key }
          ports:
            - { name: https, containerPort: 60008 }
          # A start for scheduling, not a measurement: set them from your own load.
          resources:
            requests: { cpu: 100m, memory: 128Mi }
          # A replica answers only once it has migrated the database.
          startupProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            periodSeconds: 2
            failureThreshold: 300
          # Not /readyz: a restart does not bring Postgres back.
          livenessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: https, scheme: HTTPS }
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # It goes on serving while the Service stops sending it connections.
            preStop:
              sleep: { seconds: 5 }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: tls, mountPath: /etc/tapfleet/tls, readOnly: true }
      volumes:
        - { name: tmp, emptyDir: {} }
        - { name: tls, secret: { secretName: tapfleet-tls } }
---
apiVersion: v1
kind: Service
metadata:
  name: tapfleet-api
spec:
  selector: { app.kubernetes.io/name: tapfleet-api }
  ports:
    - { name: https, port: 60008, targetPort: https, appProtocol: https }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tapfleet-api
spec:
  maxUnavailable: 1
  # While Postgres is down no replica is ready, which must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: tapfleet-api }
