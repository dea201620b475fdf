# Four workers, each with its own hosts and its own store, which it hands over
# through a bucket. docs/scale.md makes the ConfigMap and the Secret.
apiVersion: batch/v1
kind: Job
metadata:
  name: holdfast-shards
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A new pod skips what its shard had captured by the last checkpoint.
  backoffLimitPerIndex: 5
  # It starts only once the old one has let go of its hosts and its backup.
  podReplacementPolicy: Failed
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: input
          configMap: {name: holdfast-input}
        - name: data
          emptyDir: {}
        - name: tmp
          emptyDir: {}
      # These run in turn, but for the checkpoint, which goes on beside the rest.
      initContainers:
        - name: restore
          args: [merge, --store, /data/store, --skip-missing, "$(BUCKET)/shard-$(SHARD)"]
          image: &image registry.example.com/holdfast:latest
          workingDir: /input
          envFrom: &bucket
            - secretRef: {name: holdfast-bucket}
          env: &shard
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources: &resources
            requests: {cpu: "1", memory: 1Gi, ephemeral-storage: 25Gi}
          securityContext: &security
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: &mounts
            - {name: input, mountPath: /input, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
        - name: checkpoint
          restartPolicy: Always
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          args: [backup, --store, /data/store, --quick, --every, 10m, "$(BUCKET)/shard-$(SHARD)"]
          image: *image
          workingDir: /input
          envFrom: *bucket
          env: *shard
          securityContext: *security
          volumeMounts: *mounts
        - name: archive
          args: [archive, --store, /data/store, --shard, "$(SHARD)/4", urls.csv]
          image: *image
          workingDir: /input
          envFrom: *bucket
          env: *shard
          resources: *resources
          securityContext: *security
          volumeMounts: *mounts
      containers:
        - name: hand-over
          args: [backup, --store, /data/store, --delete, "$(BUCKET)/shard-$(SHARD)"]
          image: *image
          workingDir: /input
          envFrom: *bucket
          env: *shard
          resources: *resources
          securityContext: *security
          volumeMounts: *mounts
