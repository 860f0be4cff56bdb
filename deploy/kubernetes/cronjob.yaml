apiVersion: v1
kind: ServiceAccount
metadata:
  # Bind it to a cloud role that may use the bucket and read the stacks' resources.
  name: stateguard
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: stateguard
data:
  stateguard.yaml: |
    version: 1
    targets: [s3://state]
    defaults:
      stale-after: 12h
    stacks:
      - match: "*/prod"
        report-only: true
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: stateguard
spec:
  schedule: "17 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      completionMode: Indexed
      # Change these two together with the number after the slash in --shard.
      completions: 4
      parallelism: 4
      activeDeadlineSeconds: 3000
      backoffLimitPerIndex: 1
      podFailurePolicy:
        rules:
          # Status 2 needs a person, and a retry would only tell them twice.
          - action: FailIndex
            onExitCodes: {containerName: stateguard, operator: In, values: [2]}
      template:
        spec:
          serviceAccountName: stateguard
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            fsGroup: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: stateguard
              # Build it from the Dockerfile, and push it where your cluster pulls from.
              image: stateguard
              args:
                - repair
                - --yes
                - --config=/etc/stateguard/stateguard.yaml
                - --install-plugins
                - --shard=$(JOB_COMPLETION_INDEX)/4
              envFrom:
                # STATEGUARD_WEBHOOK and PULUMI_CONFIG_PASSPHRASE belong here.
                - secretRef: {name: stateguard, optional: true}
              resources:
                # A provider plugin takes about 500 MB, and four may run at once.
                requests: {cpu: 500m, memory: 1Gi}
                limits: {memory: 3Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: config, mountPath: /etc/stateguard, readOnly: true}
                - {name: scratch, mountPath: /home/stateguard, subPath: home}
                - {name: scratch, mountPath: /tmp, subPath: tmp}
          volumes:
            - name: config
              configMap: {name: stateguard}
            - name: scratch
              emptyDir: {}
