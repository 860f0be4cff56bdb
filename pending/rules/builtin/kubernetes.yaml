version: 1

rules:
  # A patch owns no object, and applying it again gives the same result.
  - type: 'kubernetes:*Patch'
    logical: true

  - type: kubernetes:helm.sh/v3:Release
    id: "{namespace|$namespace}/{name}"
    ready: status.status=deployed
    # Helm refuses to upgrade such a release, and a replacement would collide with its objects.
    stuck: status.status~^pending
    hint: if `helm list --all` still shows it pending once the deployment has ended, `helm uninstall` it and repair again
    # A release keeps neither where its chart came from nor how it was to be installed.
    ignore: [chart, version, repositoryOpts, valueYamlFiles, resourceNames, description, timeout, keyring]

  - type: 'kubernetes:*'
    storedId: '[{metadata.namespace}/]{metadata.name}'
    ignore: [apiVersion, stringData, status]
    routes:
      - id: '[{metadata.namespace}/]{metadata.name}'
      # The ID of a cluster-scoped object has no namespace, even if its manifest names one.
      - id: '{metadata.name}'
        when: [metadata.namespace, 'kind~^Cluster|Class$|^CustomResourceDefinition$|WebhookConfiguration$|^APIService$|^PersistentVolume$|^PodSecurityPolicy$|^Namespace$|^CSIDriver$']
        match: metadata.namespace
        proof: false
      - list: true
        unless: metadata.name
        contains: '{metadata.generateName}'
        match: [metadata.generateName, metadata.namespace]

packages:
  kubernetes:
    scope:
      namespace: {config: namespace, default: default}
