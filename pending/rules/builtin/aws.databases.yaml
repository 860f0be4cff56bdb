# Databases, caches, search and brokers. Their names are unique in a region.
version: 1

rules:
  - type: aws:rds/instance:Instance
    terraform: aws_db_instance
    stuck: status~^(failed|incompatible-(create|network|restore))$
    hint: if its create has failed, delete it and drop the entry
    ready: status~^(available|backing-up|storage-optimization)$
    ignore: [password*, snapshotIdentifier, restoreToPointInTime, s3Import, finalSnapshotIdentifier, kmsKeyId]
    routes:
      - id: '{identifier}'
        within: [dbSubnetGroupName, vpcSecurityGroupIds]
      # Without an identifier, the provider adds 26 characters to a prefix.
      - lookup: aws:rds/getInstances:getInstances
        dataSource: aws_db_instances
        unless: identifier
        filters: {engine: '[{engine:lower}]'}
        result: instanceIdentifiers
        contains: '[{identifierPrefix}]'
        present: 'identifier~[0-9a-f]{26}$'
        within: [dbSubnetGroupName, vpcSecurityGroupIds]
        proof: true

  - type: aws:rds/cluster:Cluster
    terraform: aws_rds_cluster
    ready: endpoint
    ignore: [masterPassword*, snapshotIdentifier, restoreToPointInTime, s3Import, finalSnapshotIdentifier, kmsKeyId]
    routes:
      - id: '{clusterIdentifier}'
        within: [dbSubnetGroupName, vpcSecurityGroupIds]
      - &unnamedCluster
        lookup: aws:rds/getClusters:getClusters
        dataSource: aws_rds_clusters
        unless: clusterIdentifier
        filters: {engine: '[{engine}]'}
        result: clusterIdentifiers
        contains: '[{clusterIdentifierPrefix}]'
        present: 'clusterIdentifier~[0-9a-f]{26}$'
        within: [dbSubnetGroupName, vpcSecurityGroupIds]
        proof: true

  - type: aws:rds/clusterInstance:ClusterInstance
    terraform: aws_rds_cluster_instance
    ready: endpoint
    routes: &clusterInstance
      - id: '{identifier}'
        within: clusterIdentifier
      - lookup: aws:rds/getInstances:getInstances
        dataSource: aws_db_instances
        unless: identifier
        filters: {db-cluster-id: '{clusterIdentifier}'}
        result: instanceIdentifiers
        contains: '[{identifierPrefix}]'
        present: 'identifier~[0-9a-f]{26}$'
        proof: true

  # DocumentDB and Neptune share the RDS API, and so its lookups.
  - type: aws:docdb/cluster:Cluster
    terraform: aws_docdb_cluster
    ready: endpoint
    ignore: [masterPassword*, snapshotIdentifier, finalSnapshotIdentifier]
    routes:
      - id: '{clusterIdentifier}'
        within: [dbSubnetGroupName, vpcSecurityGroupIds]
      - <<: *unnamedCluster
        filters: {engine: docdb}

  - type: aws:docdb/clusterInstance:ClusterInstance
    terraform: aws_docdb_cluster_instance
    ready: endpoint
    routes: *clusterInstance

  - type: aws:neptune/cluster:Cluster
    terraform: aws_neptune_cluster
    ready: endpoint
    ignore: [snapshotIdentifier, finalSnapshotIdentifier]
    routes:
      - id: '{clusterIdentifier}'
        within: [neptuneSubnetGroupName, vpcSecurityGroupIds]
      - <<: *unnamedCluster
        filters: {engine: neptune}
        within: [neptuneSubnetGroupName, vpcSecurityGroupIds]

  - type: aws:neptune/clusterInstance:ClusterInstance
    terraform: aws_neptune_cluster_instance
    ready: endpoint
    routes: *clusterInstance

  - {type: 'aws:rds/subnetGroup:SubnetGroup', terraform: aws_db_subnet_group, id: '{name}', within: subnetIds}
  - {type: 'aws:rds/parameterGroup:ParameterGroup', terraform: aws_db_parameter_group, id: '{name}'}
  - {type: 'aws:rds/optionGroup:OptionGroup', terraform: aws_db_option_group, id: '{name}'}
  - {type: 'aws:rds/eventSubscription:EventSubscription', terraform: aws_db_event_subscription, id: '{name}'}
  - {type: 'aws:rds/snapshot:Snapshot', terraform: aws_db_snapshot, id: '{dbSnapshotIdentifier}', within: dbInstanceIdentifier}
  - type: aws:rds/clusterSnapshot:ClusterSnapshot
    terraform: aws_db_cluster_snapshot
    id: '{dbClusterSnapshotIdentifier}'
    within: dbClusterIdentifier
  - {type: 'aws:rds/roleAssociation:RoleAssociation', terraform: aws_db_instance_role_association, id: '{dbInstanceIdentifier},{roleArn}'}
  - {type: 'aws:rds/clusterParameterGroup:ClusterParameterGroup', terraform: aws_rds_cluster_parameter_group, id: '{name}'}
  - type: aws:rds/clusterEndpoint:ClusterEndpoint
    terraform: aws_rds_cluster_endpoint
    id: '{clusterEndpointIdentifier}'
    within: clusterIdentifier
  - type: aws:rds/clusterRoleAssociation:ClusterRoleAssociation
    terraform: aws_rds_cluster_role_association
    id: '{dbClusterIdentifier},{roleArn}'
  - {type: 'aws:rds/globalCluster:GlobalCluster', terraform: aws_rds_global_cluster, id: '{globalClusterIdentifier}'}
  - {type: 'aws:rds/proxy:Proxy', terraform: aws_db_proxy, id: '{name}', within: vpcSubnetIds}
  - {type: 'aws:rds/proxyEndpoint:ProxyEndpoint', terraform: aws_db_proxy_endpoint, id: '{dbProxyName}/{dbProxyEndpointName}'}

  # Every proxy has this group: the create only changes its settings.
  - type: aws:rds/proxyDefaultTargetGroup:ProxyDefaultTargetGroup
    terraform: aws_db_proxy_default_target_group
    id: '{dbProxyName}'
    match: connectionPoolConfig
    strict: true

  - type: aws:rds/proxyTarget:ProxyTarget
    terraform: aws_db_proxy_target
    routes:
      - id: '{dbProxyName}/{targetGroupName}/RDS_INSTANCE/{dbInstanceIdentifier}'
      - id: '{dbProxyName}/{targetGroupName}/TRACKED_CLUSTER/{dbClusterIdentifier}'

  - {type: 'aws:docdb/subnetGroup:SubnetGroup', terraform: aws_docdb_subnet_group, id: '{name}', within: subnetIds}
  - {type: 'aws:docdb/clusterParameterGroup:ClusterParameterGroup', terraform: aws_docdb_cluster_parameter_group, id: '{name}'}
  - {type: 'aws:docdb/globalCluster:GlobalCluster', terraform: aws_docdb_global_cluster, id: '{globalClusterIdentifier}'}
  - {type: 'aws:neptune/subnetGroup:SubnetGroup', terraform: aws_neptune_subnet_group, id: '{name}', within: subnetIds}
  - {type: 'aws:neptune/parameterGroup:ParameterGroup', terraform: aws_neptune_parameter_group, id: '{name}'}
  - {type: 'aws:neptune/clusterParameterGroup:ClusterParameterGroup', terraform: aws_neptune_cluster_parameter_group, id: '{name}'}

  - type: aws:redshift/cluster:Cluster
    terraform: aws_redshift_cluster
    id: '{clusterIdentifier}'
    within: [clusterSubnetGroupName, vpcSecurityGroupIds]
    ready: endpoint
    ignore: [masterPassword*, snapshot*, finalSnapshotIdentifier]

  - {type: 'aws:redshift/subnetGroup:SubnetGroup', terraform: aws_redshift_subnet_group, id: '{name}', within: subnetIds}
  - {type: 'aws:redshift/parameterGroup:ParameterGroup', terraform: aws_redshift_parameter_group, id: '{name}'}
  - {type: 'aws:redshiftserverless/namespace:Namespace', terraform: aws_redshiftserverless_namespace, id: '{namespaceName}'}
  - type: aws:redshiftserverless/workgroup:Workgroup
    terraform: aws_redshiftserverless_workgroup
    id: '{workgroupName}'
    within: namespaceName

  # ElastiCache stores every name in lower case.
  - type: aws:elasticache/cluster:Cluster
    terraform: aws_elasticache_cluster
    id: '{clusterId:lower}'
    within: [subnetGroupName, securityGroupIds, replicationGroupId]
    ready: cacheNodes
    ignore: [snapshotArns, snapshotName, finalSnapshotIdentifier, preferredAvailabilityZones]

  - type: aws:elasticache/replicationGroup:ReplicationGroup
    terraform: aws_elasticache_replication_group
    id: '{replicationGroupId:lower}'
    within: [subnetGroupName, securityGroupIds]
    ready: primaryEndpointAddress|configurationEndpointAddress
    ignore: [authToken*, snapshotArns, snapshotName, finalSnapshotIdentifier, preferredCacheClusterAzs]

  - type: aws:elasticache/serverlessCache:ServerlessCache
    terraform: aws_elasticache_serverless_cache
    id: '{name:lower}'
    within: [subnetIds, securityGroupIds]
  - {type: 'aws:elasticache/subnetGroup:SubnetGroup', terraform: aws_elasticache_subnet_group, id: '{name:lower}', within: subnetIds}
  - {type: 'aws:elasticache/parameterGroup:ParameterGroup', terraform: aws_elasticache_parameter_group, id: '{name:lower}'}

  # A read waits minutes for a missing user to appear, so the lookup goes first.
  - type: aws:elasticache/user:User
    terraform: aws_elasticache_user
    lookup: aws:elasticache/getUser:getUser
    dataSource: aws_elasticache_user
    args: {userId: '{userId:lower}'}
    result: userId
    notFound: Cache Cluster not found|UserNotFound|returned no results
    ignore: [passwords, authenticationMode]
    proof: true

  - {type: 'aws:elasticache/userGroup:UserGroup', terraform: aws_elasticache_user_group, id: '{userGroupId:lower}'}
  - {type: 'aws:memorydb/cluster:Cluster', terraform: aws_memorydb_cluster, id: '{name}', within: [subnetGroupName, securityGroupIds]}
  - {type: 'aws:memorydb/subnetGroup:SubnetGroup', terraform: aws_memorydb_subnet_group, id: '{name}', within: subnetIds}
  - {type: 'aws:memorydb/parameterGroup:ParameterGroup', terraform: aws_memorydb_parameter_group, id: '{name}'}
  - {type: 'aws:memorydb/acl:Acl', terraform: aws_memorydb_acl, id: '{name}'}
  - {type: 'aws:memorydb/user:User', terraform: aws_memorydb_user, id: '{userName}', ignore: authenticationMode}

  # Importing a missing domain fails, in words that vary with the version. A refresh says that it is gone.
  - type: aws:opensearch/domain:Domain
    terraform: aws_opensearch_domain
    ready: endpoint
    routes: &searchDomain
      - id: 'arn:{$partition}:es:{$region}:{$account}:domain/{domainName}'
        noImport: true
        within: [vpcOptions.subnetIds, vpcOptions.securityGroupIds]

  - type: aws:elasticsearch/domain:Domain
    terraform: aws_elasticsearch_domain
    ready: endpoint
    routes: *searchDomain

  - type: aws:opensearch/domainPolicy:DomainPolicy
    terraform: aws_opensearch_domain_policy
    routes: &searchPolicy
      - {id: 'esd-policy-{domainName}', noImport: true, present: accessPolicies, strict: true}

  - type: aws:elasticsearch/domainPolicy:DomainPolicy
    terraform: aws_elasticsearch_domain_policy
    routes: *searchPolicy

  - type: aws:opensearch/serverlessCollection:ServerlessCollection
    terraform: aws_opensearchserverless_collection
    lookup: aws:opensearch/getServerlessCollection:getServerlessCollection
    dataSource: aws_opensearchserverless_collection
    args: {name: '{name}'}
    result: id
    proof: true

  - type: aws:opensearch/serverlessSecurityPolicy:ServerlessSecurityPolicy
    terraform: aws_opensearchserverless_security_policy
    id: '{name}/{type}'
  - type: aws:opensearch/serverlessAccessPolicy:ServerlessAccessPolicy
    terraform: aws_opensearchserverless_access_policy
    id: '{name}/{type}'

  - {type: 'aws:dynamodb/table:Table', terraform: aws_dynamodb_table, id: '{name}'}
  - {type: 'aws:dynamodb/globalTable:GlobalTable', terraform: aws_dynamodb_global_table, id: '{name}'}
  - type: aws:dynamodb/kinesisStreamingDestination:KinesisStreamingDestination
    terraform: aws_dynamodb_kinesis_streaming_destination
    id: '{tableName},{streamArn}'
  - {type: 'aws:dynamodb/resourcePolicy:ResourcePolicy', terraform: aws_dynamodb_resource_policy, id: '{resourceArn}', strict: true}

  - type: aws:dynamodb/tableItem:TableItem
    terraform: aws_dynamodb_table_item
    hint: look in the table for an item with the key of the entry's item

  - type: aws:msk/cluster:Cluster
    terraform: aws_msk_cluster
    lookup: aws:msk/getCluster:getCluster
    dataSource: aws_msk_cluster
    args: {clusterName: '{clusterName}'}
    result: arn
    notFound: returned no results
    hint: the lookup can fail while the cluster is being created; repair again once it is active
    within: brokerNodeGroupInfo.clientSubnets
    ready: zookeeperConnectString|bootstrapBrokers|bootstrapBrokersTls|bootstrapBrokersSaslIam|bootstrapBrokersSaslScram
    proof: true

  - type: aws:msk/configuration:Configuration
    terraform: aws_msk_configuration
    lookup: aws:msk/getConfiguration:getConfiguration
    dataSource: aws_msk_configuration
    args: {name: '{name}'}
    result: arn
    proof: true

  - type: aws:mq/broker:Broker
    terraform: aws_mq_broker
    lookup: aws:mq/getBroker:getBroker
    dataSource: aws_mq_broker
    args: {brokerName: '{brokerName}'}
    result: id
    within: [subnetIds, securityGroups]
    ready: instances
    ignore: users
    proof: true

  - type: aws:dms/replicationInstance:ReplicationInstance
    terraform: aws_dms_replication_instance
    id: '{replicationInstanceId:lower}'
    within: [replicationSubnetGroupId, vpcSecurityGroupIds]
  - type: aws:dms/replicationSubnetGroup:ReplicationSubnetGroup
    terraform: aws_dms_replication_subnet_group
    id: '{replicationSubnetGroupId:lower}'
    within: subnetIds
  - type: aws:dms/replicationTask:ReplicationTask
    terraform: aws_dms_replication_task
    id: '{replicationTaskId:lower}'
    within: replicationInstanceArn
  - {type: 'aws:dms/endpoint:Endpoint', terraform: aws_dms_endpoint, id: '{endpointId:lower}', ignore: password}
