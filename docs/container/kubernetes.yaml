# One Talus node. container.md says how to provide the image and the secret.
apiVersion: v1
kind: Service
metadata:
  name: talus
spec:
  # Any other pod would be a store of its own, so no client may reach it.
  selector: {app.kubernetes.io/name: talus, statefulset.kubernetes.io/pod-name: talus-0}
  ports:
    - {name: s3, port: 9000, targetPort: s3}
---
apiVersion: v1
kind: Service
metadata:
  name: talus-peers
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: talus}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: talus
spec:
  # A second replica would be a second, empty store.
  replicas: 1
  serviceName: talus-peers
  selector:
    matchLabels: {app.kubernetes.io/name: talus}
  template:
    metadata:
      labels: {app.kubernetes.io/name: talus}
    spec:
      # Running requests get 30 s on each listener.
      terminationGracePeriodSeconds: 180
      # The links would be variables such as TALUS_PORT.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: talus
          image: localhost/talus:latest
          imagePullPolicy: IfNotPresent
          env:
            - {name: TALUS_ROOT_ACCESS_KEY_FILE, value: /run/secrets/talus/root-access-key}
            - {name: TALUS_ROOT_SECRET_KEY_FILE, value: /run/secrets/talus/root-secret-key}
            - {name: TALUS_BUCKETS, value: data}
          ports:
            - {name: s3, containerPort: 9000}
          # It allows an hour, since a node may restore its metadata before it listens.
          startupProbe:
            exec: {command: [/usr/bin/talus, health, live]}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 720
          livenessProbe:
            exec: {command: [/usr/bin/talus, health, live]}
            periodSeconds: 30
            timeoutSeconds: 5
            failureThreshold: 10
          readinessProbe:
            exec: {command: [/usr/bin/talus, health, ready]}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: state, mountPath: /state}
            - {name: secrets, mountPath: /run/secrets/talus, readOnly: true}
      volumes:
        - name: state
          emptyDir: {}
        - name: secrets
          secret: {secretName: talus, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
