# Apply once holdfast-shards is complete. It merges the shards' stores, and then
# fetches the redirects and assets that led from one shard to another.
apiVersion: batch/v1
kind: Job
metadata:
  name: holdfast-finish
spec:
  # Both steps go on where they stopped.
  backoffLimit: 5
  podReplacementPolicy: Failed
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: merge
          image: registry.example.com/holdfast:latest
          args: [merge, --store, all, shard-0, shard-1, shard-2, shard-3]
          resources:
            requests: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
      containers:
        - name: archive
          image: registry.example.com/holdfast:latest
          # The age must cover the time that the shards took, or their pages are asked for again.
          args: [archive, --max-age, 168h, --store, all, urls.csv]
          resources:
            requests: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: holdfast}
