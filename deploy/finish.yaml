# Apply once holdfast-shards is complete. It merges the shards' stores, fetches the
# redirects and assets that led from one shard to another, and leaves the result at BUCKET/all.
apiVersion: batch/v1
kind: Job
metadata:
  name: holdfast-finish
spec:
  backoffLimit: 5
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
          args: [merge, --store, /data/store, --skip-missing, "$(BUCKET)/all"]
          image: &image registry.example.com/holdfast:latest
          workingDir: /input
          envFrom: &bucket
            - secretRef: {name: holdfast-bucket}
          resources: &resources
            requests: {cpu: "1", memory: 1Gi, ephemeral-storage: 100Gi}
          securityContext: &security
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: &mounts
            - {name: input, mountPath: /input, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
        - name: merge
          args: [merge, --store, /data/store, "$(BUCKET)/shard-0", "$(BUCKET)/shard-1", "$(BUCKET)/shard-2", "$(BUCKET)/shard-3"]
          image: *image
          workingDir: /input
          envFrom: *bucket
          resources: *resources
          securityContext: *security
          volumeMounts: *mounts
        - name: checkpoint
          restartPolicy: Always
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          args: [backup, --store, /data/store, --quick, --every, 10m, "$(BUCKET)/all"]
          image: *image
          workingDir: /input
          envFrom: *bucket
          securityContext: *security
          volumeMounts: *mounts
        - name: archive
          # The age must cover the time that the shards took, or their pages are asked for again.
          args: [archive, --store, /data/store, --max-age, 168h, urls.csv]
          image: *image
          workingDir: /input
          envFrom: *bucket
          resources: *resources
          securityContext: *security
          volumeMounts: *mounts
      containers:
        - name: hand-over
          args: [backup, --store, /data/store, --delete, "$(BUCKET)/all"]
          image: *image
          workingDir: /input
          envFrom: *bucket
          resources: *resources
          securityContext: *security
          volumeMounts: *mounts
