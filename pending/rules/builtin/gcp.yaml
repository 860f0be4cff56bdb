# Most types need no rule: the provider's schema lists their ID formats. These are the ones where it
# lists none, or names its placeholders differently from the inputs.
version: 1

packages:
  gcp:
    scope:
      project:
        input: project
        config: project
        lookup: gcp:organizations/getClientConfig:getClientConfig
        dataSource: google_client_config
        result: project
        recorded: project
      region:
        input: region
        config: region
        lookup: gcp:organizations/getClientConfig:getClientConfig
        dataSource: google_client_config
        result: region
        recorded: region
      zone:
        input: zone
        config: zone
        lookup: gcp:organizations/getClientConfig:getClientConfig
        dataSource: google_client_config
        result: zone
        recorded: zone
    # An input holds the project's ID, where outputs often hold its number.
    ignore: [project, allowStoppingForUpdate, disableDependentServices, createIgnoreAlreadyExists]

rules:
  - type: gcp:container/cluster:Cluster
    terraform: google_container_cluster
    id: 'projects/{$project}/locations/{location|$zone}/clusters/{name}'
    ignore: [initialNodeCount, removeDefaultNodePool, minMasterVersion, nodeVersion]

  - type: gcp:container/nodePool:NodePool
    terraform: google_container_node_pool
    ignore: [initialNodeCount, version]
    routes:
      - {id: '{cluster}/nodePools/{name}', when: 'cluster~^projects/'}
      - {id: 'projects/{$project}/locations/{location|$zone}/clusters/{cluster}/nodePools/{name}', unless: 'cluster~/'}

  - type: gcp:sql/databaseInstance:DatabaseInstance
    terraform: google_sql_database_instance
    id: 'projects/{$project}/instances/{name}'

  - type: gcp:sql/database:Database
    terraform: google_sql_database
    routes:
      - id: 'projects/{$project}/instances/{instance}/databases/{name}'
      - {id: '{$project}/{instance}/{name}', proof: false}

  - type: gcp:sql/user:User
    terraform: google_sql_user
    id: '{$project}/{instance}/[{host}/]{name}'

  - type: gcp:compute/instance:Instance
    terraform: google_compute_instance
    id: 'projects/{$project}/zones/{$zone}/instances/{name}'
    # The cloud resolves an image family to an image.
    ignore: [bootDisk, metadataStartupScript]

  - type: gcp:compute/instanceGroupManager:InstanceGroupManager
    terraform: google_compute_instance_group_manager
    id: 'projects/{$project}/zones/{$zone}/instanceGroupManagers/{name}'

  - type: gcp:compute/regionInstanceGroupManager:RegionInstanceGroupManager
    terraform: google_compute_region_instance_group_manager
    id: '{$project}/{$region}/{name}'

  - type: gcp:compute/networkPeering:NetworkPeering
    terraform: google_compute_network_peering
    id: '{network:after(projects/):before(/)}/{network:last}/{name}'
    when: 'network~projects/'

  - type: gcp:servicenetworking/connection:Connection
    terraform: google_service_networking_connection
    id: '{network}:{service}'
    strict: true
    proof: false

  - type: gcp:dns/recordSet:RecordSet
    terraform: google_dns_record_set
    routes:
      - id: 'projects/{$project}/managedZones/{managedZone:last}/rrsets/{name}/{type}'
      - {id: '{$project}/{managedZone:last}/{name}/{type}', proof: false}

  - type: gcp:storage/bucket:Bucket
    terraform: google_storage_bucket
    id: '[{project}/]{name}'

  - type: gcp:storage/bucketObject:BucketObject
    terraform: google_storage_bucket_object
    id: '{bucket}-{name}'
    noImport: true

  - type: gcp:bigquery/table:Table
    terraform: google_bigquery_table
    id: 'projects/{$project}/datasets/{datasetId}/tables/{tableId}'

  - type: gcp:bigquery/datasetAccess:DatasetAccess
    terraform: google_bigquery_dataset_access
    id: 'projects/{$project}/datasets/{datasetId}'
    noImport: true

  - type: gcp:logging/metric:Metric
    terraform: google_logging_metric
    id: '{$project} {name}'

  - type: gcp:secretmanager/secretVersion:SecretVersion
    terraform: google_secret_manager_secret_version
    lookup: gcp:secretmanager/getSecretVersion:getSecretVersion
    dataSource: google_secret_manager_secret_version
    args: {secret: '{secret}'}
    result: name
    match: secretData

  - type: gcp:organizations/project:Project
    terraform: google_project
    id: '{projectId}'

  - type: gcp:organizations/folder:Folder
    terraform: google_folder
    lookup: gcp:organizations/getActiveFolder:getActiveFolder
    dataSource: google_active_folder
    args: {parent: '{parent}', displayName: '{displayName}'}
    result: name

  - type: gcp:projects/service:Service
    terraform: google_project_service
    id: '{$project:last}/{service}'

  - type: gcp:projects/iAMCustomRole:IAMCustomRole
    terraform: google_project_iam_custom_role
    id: 'projects/{$project}/roles/{roleId}'
    present: '!deleted'

  - type: [gcp:serviceaccount/account:Account, gcp:serviceAccount/account:Account]
    terraform: google_service_account
    id: 'projects/{$project}/serviceAccounts/{accountId}@{$project}.iam.gserviceaccount.com'
    unless: '$project~:'

  - type: [gcp:serviceaccount/key:Key, gcp:serviceAccount/key:Key]
    terraform: google_service_account_key
    opaque: true
    hint: list the service account's keys, delete one made at the time of the deployment, and drop the entry; its private key is lost

  # IAM members and bindings whose documentation has no formats. A binding that nobody holds reads as empty.
  - &iam
    type: [gcp:projects/iAMMember:IAMMember, gcp:projects/iAMBinding:IAMBinding]
    terraform: [google_project_iam_member, google_project_iam_binding]
    id: '{$project} {role}[ {member}][ {condition.title}]'
    present: member|members
    notFound: '(?i)cannot find binding'
    strict: true

  - <<: *iam
    type: [gcp:organizations/iAMMember:IAMMember, gcp:organizations/iAMBinding:IAMBinding]
    terraform: [google_organization_iam_member, google_organization_iam_binding]
    id: '{orgId} {role}[ {member}][ {condition.title}]'

  - <<: *iam
    type: [gcp:folder/iAMMember:IAMMember, gcp:folder/iAMBinding:IAMBinding]
    terraform: [google_folder_iam_member, google_folder_iam_binding]
    id: '{folder} {role}[ {member}][ {condition.title}]'

  - <<: *iam
    type:
      - gcp:serviceaccount/iAMMember:IAMMember
      - gcp:serviceaccount/iAMBinding:IAMBinding
      - gcp:serviceAccount/iAMMember:IAMMember
      - gcp:serviceAccount/iAMBinding:IAMBinding
    terraform: [google_service_account_iam_member, google_service_account_iam_binding]
    id: '{serviceAccountId} {role}[ {member}][ {condition.title}]'

  - <<: *iam
    type: [gcp:storage/bucketIAMMember:BucketIAMMember, gcp:storage/bucketIAMBinding:BucketIAMBinding]
    terraform: [google_storage_bucket_iam_member, google_storage_bucket_iam_binding]
    id: '{bucket} {role}[ {member}][ {condition.title}]'

  - <<: *iam
    type: [gcp:kms/cryptoKeyIAMMember:CryptoKeyIAMMember, gcp:kms/cryptoKeyIAMBinding:CryptoKeyIAMBinding]
    terraform: [google_kms_crypto_key_iam_member, google_kms_crypto_key_iam_binding]
    id: '{cryptoKeyId} {role}[ {member}][ {condition.title}]'

  - <<: *iam
    type: [gcp:kms/keyRingIAMMember:KeyRingIAMMember, gcp:kms/keyRingIAMBinding:KeyRingIAMBinding]
    terraform: [google_kms_key_ring_iam_member, google_kms_key_ring_iam_binding]
    id: '{keyRingId} {role}[ {member}][ {condition.title}]'

  - <<: *iam
    type: [gcp:bigquery/datasetIamMember:DatasetIamMember, gcp:bigquery/datasetIamBinding:DatasetIamBinding]
    terraform: [google_bigquery_dataset_iam_member, google_bigquery_dataset_iam_binding]
    id: '{$project}/{datasetId} {role}[ {member}][ {condition.title}]'
    unless: 'datasetId~/'

  - <<: *iam
    type: [gcp:pubsub/subscriptionIAMMember:SubscriptionIAMMember, gcp:pubsub/subscriptionIAMBinding:SubscriptionIAMBinding]
    terraform: [google_pubsub_subscription_iam_member, google_pubsub_subscription_iam_binding]
    id: '[projects/{project}/subscriptions/]{subscription} {role}[ {member}][ {condition.title}]'
