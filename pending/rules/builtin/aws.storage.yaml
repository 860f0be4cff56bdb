# S3, EFS and Backup. A bucket's settings are read by the bucket's name, and some read as a default when
# nobody has set them. Those rules say what must show.
version: 1

rules:
  - type: [aws:s3/bucket:Bucket, aws:s3/bucketV2:BucketV2]
    terraform: aws_s3_bucket
    id: '{bucket}'
    ignore: acl

  - type: [aws:s3/bucketObjectv2:BucketObjectv2, aws:s3/bucketObject:BucketObject]
    terraform: [aws_s3_object, aws_s3_bucket_object]
    id: '{bucket}/{key}'
    ignore: [acl, key, sourceHash, overrideProvider]
    # A read cannot tell this content from what had the key before.
    resend: [content, contentBase64, source]

  - {type: 'aws:s3/bucketPolicy:BucketPolicy', terraform: aws_s3_bucket_policy, id: '{bucket}', present: policy, strict: true}
  - {type: 'aws:s3/bucketMetric:BucketMetric', terraform: aws_s3_bucket_metric, id: '{bucket}:{name}'}
  - {type: 'aws:s3/inventory:Inventory', terraform: aws_s3_bucket_inventory, id: '{bucket}:{name}'}
  - type: aws:s3/bucketIntelligentTieringConfiguration:BucketIntelligentTieringConfiguration
    terraform: aws_s3_bucket_intelligent_tiering_configuration
    id: '{bucket}:{name}'
  - type: aws:s3/bucketReplicationConfig:BucketReplicationConfig
    terraform: aws_s3_bucket_replication_configuration
    id: '{bucket}'
    strict: true
    ignore: token
  - type: aws:s3/accessPoint:AccessPoint
    terraform: aws_s3_access_point
    id: '{accountId|$account}:{name}'
    within: bucket
    unless: 'bucket~^arn:|--x-s3$'

  # The read repeats the canned ACL in the ID, so only the grants are evidence.
  - type: [aws:s3/bucketAcl:BucketAcl, aws:s3/bucketAclV2:BucketAclV2]
    terraform: aws_s3_bucket_acl
    routes:
      - id: &cannedACL '{bucket}[,{expectedBucketOwner}],{acl}'
        when: acl=private
        present: '!accessControlPolicy.grants.grantee.uri'
      - id: *cannedACL
        when: acl=public-read
        present: [accessControlPolicy.grants.grantee.uri~AllUsers, accessControlPolicy.grants.permission!=WRITE]
      - id: *cannedACL
        when: acl=log-delivery-write
        present: accessControlPolicy.grants.grantee.uri~LogDelivery
      - id: &bucket '{bucket}[,{expectedBucketOwner}]'
        unless: acl
        strict: true

  - type: [aws:s3/bucketVersioning:BucketVersioning, aws:s3/bucketVersioningV2:BucketVersioningV2]
    terraform: aws_s3_bucket_versioning
    id: *bucket
    present: versioningConfiguration.status={versioningConfiguration.status}
    ignore: mfa

  - type: aws:s3/bucketPublicAccessBlock:BucketPublicAccessBlock
    terraform: aws_s3_bucket_public_access_block
    id: '{bucket}'
    present:
      - blockPublicAcls={blockPublicAcls|'false'}
      - blockPublicPolicy={blockPublicPolicy|'false'}
      - ignorePublicAcls={ignorePublicAcls|'false'}
      - restrictPublicBuckets={restrictPublicBuckets|'false'}

  - type: aws:s3/bucketOwnershipControls:BucketOwnershipControls
    terraform: aws_s3_bucket_ownership_controls
    id: '{bucket}'
    present: rule.objectOwnership={rule.objectOwnership}

  - type: [aws:s3/bucketServerSideEncryptionConfiguration:BucketServerSideEncryptionConfiguration, aws:s3/bucketServerSideEncryptionConfigurationV2:BucketServerSideEncryptionConfigurationV2]
    terraform: aws_s3_bucket_server_side_encryption_configuration
    id: *bucket
    present: rules.applyServerSideEncryptionByDefault.sseAlgorithm=[{rules.applyServerSideEncryptionByDefault.sseAlgorithm}]
    strict: true

  - type: aws:s3/bucketNotification:BucketNotification
    terraform: aws_s3_bucket_notification
    id: '{bucket}'
    present: lambdaFunctions|queues|topics|eventbridge
    strict: true

  - type: [aws:s3/bucketLogging:BucketLogging, aws:s3/bucketLoggingV2:BucketLoggingV2]
    terraform: aws_s3_bucket_logging
    id: *bucket
    present: targetBucket
    strict: true

  - type: [aws:s3/bucketAccelerateConfiguration:BucketAccelerateConfiguration, aws:s3/bucketAccelerateConfigurationV2:BucketAccelerateConfigurationV2]
    terraform: aws_s3_bucket_accelerate_configuration
    id: *bucket
    present: status={status}

  - type: [aws:s3/bucketRequestPaymentConfiguration:BucketRequestPaymentConfiguration, aws:s3/bucketRequestPaymentConfigurationV2:BucketRequestPaymentConfigurationV2]
    terraform: aws_s3_bucket_request_payment_configuration
    id: *bucket
    present: payer={payer}

  - type: [aws:s3/bucketWebsiteConfiguration:BucketWebsiteConfiguration, aws:s3/bucketWebsiteConfigurationV2:BucketWebsiteConfigurationV2]
    terraform: aws_s3_bucket_website_configuration
    id: *bucket
    strict: true

  - type: [aws:s3/bucketCorsConfiguration:BucketCorsConfiguration, aws:s3/bucketCorsConfigurationV2:BucketCorsConfigurationV2]
    terraform: aws_s3_bucket_cors_configuration
    id: *bucket
    strict: true

  - type: [aws:s3/bucketLifecycleConfiguration:BucketLifecycleConfiguration, aws:s3/bucketLifecycleConfigurationV2:BucketLifecycleConfigurationV2]
    terraform: aws_s3_bucket_lifecycle_configuration
    id: *bucket
    strict: true

  - type: [aws:s3/bucketObjectLockConfiguration:BucketObjectLockConfiguration, aws:s3/bucketObjectLockConfigurationV2:BucketObjectLockConfigurationV2]
    terraform: aws_s3_bucket_object_lock_configuration
    id: *bucket
    strict: true
    ignore: token

  - type: aws:efs/fileSystem:FileSystem
    terraform: aws_efs_file_system
    routes:
      - lookup: aws:efs/getFileSystem:getFileSystem
        dataSource: aws_efs_file_system
        args: {creationToken: '{creationToken}'}
        result: id
        notFound: &noEFSResult Search returned 0 results
        proof: true
      - lookup: aws:efs/getFileSystem:getFileSystem
        dataSource: aws_efs_file_system
        unless: creationToken
        args: {tags: '{tags}'}
        result: id
        notFound: *noEFSResult
        proof: true

  # Its own lookup fails once a file system has several. Each has a network interface that names it.
  - type: aws:efs/mountTarget:MountTarget
    terraform: aws_efs_mount_target
    routes:
      - lookup: aws:ec2/getNetworkInterface:getNetworkInterface
        dataSource: aws_network_interface
        filters: {subnet-id: '{subnetId}', description: '*{fileSystemId}*'}
        result: description
        id: '{$result:find(fsmt-[0-9a-f]+)}'
        match: [fileSystemId, subnetId]
      - lookup: aws:efs/getMountTarget:getMountTarget
        dataSource: aws_efs_mount_target
        args: {fileSystemId: '{fileSystemId}'}
        result: id
        notFound: *noEFSResult
        match: subnetId
        proof: true

  - type: aws:efs/accessPoint:AccessPoint
    terraform: aws_efs_access_point
    lookup: aws:efs/getAccessPoints:getAccessPoints
    dataSource: aws_efs_access_points
    args: {fileSystemId: '{fileSystemId}'}
    notFound: no matching EFS Access Points
    match: [rootDirectory.path, posixUser.uid]
    proof: true

  - type: aws:efs/fileSystemPolicy:FileSystemPolicy
    terraform: aws_efs_file_system_policy
    id: '{fileSystemId}'
    strict: true
    ignore: bypassPolicyLockoutSafetyCheck
  - type: aws:efs/backupPolicy:BackupPolicy
    terraform: aws_efs_backup_policy
    id: '{fileSystemId}'
    present: 'backupPolicy.status={backupPolicy.status}'
  - {type: 'aws:backup/vault:Vault', terraform: aws_backup_vault, id: '{name}'}
