# Three Talus nodes. container.md says how to provide the image and the secret.
apiVersion: v1
kind: Service
metadata:
  name: talus
spec:
  selector: {app.kubernetes.io/name: talus}
  ports:
    - {name: s3, port: 9000, targetPort: s3}
---
apiVersion: v1
kind: Service
metadata:
  name: talus-peers
spec:
  clusterIP: None
  # No pod is ready before it has found the others, so their names must resolve earlier.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: talus}
  ports:
    - {name: peers, port: 9002, targetPort: peers}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: talus
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: talus}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: talus
spec:
  replicas: 3
  # In order, the first pod would wait for a majority, and the others for the first.
  podManagementPolicy: Parallel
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
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: talus}
      containers:
        - name: talus
          image: localhost/talus:latest
          imagePullPolicy: IfNotPresent
          env:
            - {name: TALUS_ROOT_ACCESS_KEY_FILE, value: /run/secrets/talus/root-access-key}
            - {name: TALUS_ROOT_SECRET_KEY_FILE, value: /run/secrets/talus/root-secret-key}
            - {name: TALUS_CLUSTER_SECRET_FILE, value: /run/secrets/talus/cluster-secret}
            - {name: TALUS_BUCKETS, value: data}
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - {name: TALUS_PEER_LISTEN, value: "0.0.0.0:9002"}
            - {name: TALUS_PEER_ADVERTISE, value: "$(POD_NAME).talus-peers:9002"}
            - name: TALUS_JOIN
              value: talus-0.talus-peers:9002,talus-1.talus-peers:9002,talus-2.talus-peers:9002
            - {name: TALUS_FOUNDER, value: "talus-0.talus-peers:9002"}
          ports:
            - {name: s3, containerPort: 9000}
            - {name: peers, containerPort: 9002}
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
