# Instances, scaling, Lambda and other ways to run code.
version: 1

rules:
  # RunInstances carries the tags.
  - type: aws:ec2/instance:Instance
    terraform: aws_instance
    ignore: [securityGroups, userData*, volumeTags, getPasswordData]
    routes:
      - lookup: aws:ec2/getInstances:getInstances
        dataSource: aws_instances
        unless: launchTemplate
        args: &notTerminated {instanceStateNames: [pending, running, stopping, stopped]}
        filters: {image-id: '[{ami:find(^ami-.*)}]', subnet-id: '[{subnetId}]', 'tag:*': '[{tags}]'}
        notFound: returned no results
        present: '!launchTemplate'
        within: vpcSecurityGroupIds
        proof: true
      # Without tags, it could not be told from what a scaling group launches.
      - lookup: aws:ec2/getInstances:getInstances
        dataSource: aws_instances
        when: launchTemplate
        args: *notTerminated
        filters: {subnet-id: '[{subnetId}]', 'tag:*': '{tags}'}
        within: vpcSecurityGroupIds
        proof: true

  - type: aws:ec2/launchTemplate:LaunchTemplate
    terraform: aws_launch_template
    ignore: updateDefaultVersion
    routes:
      - lookup: aws:ec2/getLaunchTemplate:getLaunchTemplate
        dataSource: aws_launch_template
        args: {name: '{name}'}
        result: id
        notFound: InvalidLaunchTemplateName\.NotFound
        proof: true
      - lookup: aws:ec2/getLaunchTemplate:getLaunchTemplate
        dataSource: aws_launch_template
        unless: name
        filters: {launch-template-name: '{namePrefix}*'}
        result: id
        match: namePrefix

  - {type: 'aws:ec2/launchConfiguration:LaunchConfiguration', terraform: aws_launch_configuration, id: '{name}', ignore: userData*}
  - {type: 'aws:ec2/keyPair:KeyPair', terraform: aws_key_pair, id: '{keyName}', ignore: publicKey}
  - {type: 'aws:ec2/placementGroup:PlacementGroup', terraform: aws_placement_group, id: '{name}'}
  - {type: 'aws:ec2/tag:Tag', terraform: aws_ec2_tag, id: '{resourceId},{key}', match: value}

  # CreateVolume carries the tags, and nothing can attach a volume whose ID was never recorded.
  - type: aws:ebs/volume:Volume
    terraform: aws_ebs_volume
    lookup: aws:ebs/getEbsVolumes:getEbsVolumes
    dataSource: aws_ebs_volumes
    filters: {availability-zone: '{availabilityZone}', status: [creating, available], 'tag:*': '[{tags}]'}
    ignore: [finalSnapshot, kmsKeyId]
    proof: true

  - type: aws:ec2/volumeAttachment:VolumeAttachment
    terraform: aws_volume_attachment
    id: '{deviceName}:{volumeId}:{instanceId}'
    ignore: stopInstanceBeforeDetaching

  - type: aws:ebs/snapshot:Snapshot
    terraform: aws_ebs_snapshot
    lookup: aws:ebs/getSnapshotIds:getSnapshotIds
    dataSource: aws_ebs_snapshot_ids
    args: {owners: [self]}
    filters: {volume-id: '{volumeId}', description: '[{description}]', 'tag:*': '{tags}'}
    proof: true

  - type: aws:ec2/ami:Ami
    terraform: aws_ami
    routes:
      - &imageByName
        lookup: aws:ec2/getAmiIds:getAmiIds
        dataSource: aws_ami_ids
        args: {owners: [self]}
        filters: {name: '{name}'}
        proof: true

  - type: aws:ec2/amiCopy:AmiCopy
    terraform: aws_ami_copy
    routes:
      - {<<: *imageByName, noImport: true}

  - type: aws:ec2/amiFromInstance:AmiFromInstance
    terraform: aws_ami_from_instance
    routes:
      - {<<: *imageByName, noImport: true}

  - type: aws:autoscaling/group:Group
    terraform: aws_autoscaling_group
    ignore: [instanceRefresh, initialLifecycleHooks, ignoreFailedScalingActivities, minElbCapacity, desiredCapacity]
    routes:
      - id: '{name}'
        within: vpcZoneIdentifiers
      - lookup: aws:autoscaling/getAmiIds:getAmiIds
        dataSource: aws_autoscaling_groups
        unless: name
        result: names
        contains: '[{namePrefix}]'
        present: 'name~[0-9a-f]{26}$'
        within: vpcZoneIdentifiers
        proof: true

  - {type: 'aws:autoscaling/policy:Policy', terraform: aws_autoscaling_policy, id: '{autoscalingGroupName}/{name}'}
  - {type: 'aws:autoscaling/schedule:Schedule', terraform: aws_autoscaling_schedule, id: '{autoscalingGroupName}/{scheduledActionName}'}
  - {type: 'aws:autoscaling/lifecycleHook:LifecycleHook', terraform: aws_autoscaling_lifecycle_hook, id: '{autoscalingGroupName}/{name}'}
  - {type: 'aws:autoscaling/tag:Tag', terraform: aws_autoscaling_group_tag, id: '{autoscalingGroupName},{tag.key}', match: tag.value}

  # It cannot be imported, and the provider never looks at its ID.
  - type: aws:autoscaling/attachment:Attachment
    terraform: aws_autoscaling_attachment
    id: '{autoscalingGroupName}/{lbTargetGroupArn|elb}'
    noImport: true

  - type: aws:appautoscaling/target:Target
    terraform: aws_appautoscaling_target
    id: '{serviceNamespace}/{resourceId}/{scalableDimension}'
  - type: aws:appautoscaling/policy:Policy
    terraform: aws_appautoscaling_policy
    id: '{serviceNamespace}/{resourceId}/{scalableDimension}/{name}'
  - type: aws:appautoscaling/scheduledAction:ScheduledAction
    terraform: aws_appautoscaling_scheduled_action
    id: '{name}-{serviceNamespace}-{resourceId}'
    noImport: true

  - type: aws:lambda/function:Function
    terraform: aws_lambda_function
    id: '{name|functionName}'
    within: vpcConfig.subnetIds
    ignore: [filename, s3*, sourceCodeHash, publish, replace*]

  # The function may be a name or an ARN, with or without a qualifier. A change of spelling would replace it.
  - type: aws:lambda/permission:Permission
    terraform: aws_lambda_permission
    id: '{function|functionName:after(:function:)}[:{qualifier}]/{statementId}'
    ignore: [function, functionName]

  - {type: 'aws:lambda/alias:Alias', terraform: aws_lambda_alias, id: '{functionName:after(:function:)}/{name}', ignore: functionName}
  - type: aws:lambda/functionUrl:FunctionUrl
    terraform: aws_lambda_function_url
    id: '{functionName}[/{qualifier}]'
    ignore: functionName
  - type: aws:lambda/functionEventInvokeConfig:FunctionEventInvokeConfig
    terraform: aws_lambda_function_event_invoke_config
    id: '{functionName}[:{qualifier}]'
    strict: true

  # Older providers join the parts with a colon.
  - type: aws:lambda/provisionedConcurrencyConfig:ProvisionedConcurrencyConfig
    terraform: aws_lambda_provisioned_concurrency_config
    routes:
      - {id: '{functionName},{qualifier}', notFound: unexpected format}
      - {id: '{functionName}:{qualifier}', notFound: unexpected format}

  # The lookup gives the layer's newest version.
  - type: aws:lambda/layerVersion:LayerVersion
    terraform: aws_lambda_layer_version
    lookup: aws:lambda/getLayerVersion:getLayerVersion
    dataSource: aws_lambda_layer_version
    args: {layerName: '{layerName}'}
    result: arn
    ignore: [filename, s3*, sourceCodeHash]
    proof: true

  - type: aws:lambda/invocation:Invocation
    terraform: aws_lambda_invocation
    opaque: true
    hint: check the function's log for the call, and whether calling it again is harmless

  - type: aws:batch/computeEnvironment:ComputeEnvironment
    terraform: aws_batch_compute_environment
    id: '{name|computeEnvironmentName}'
    within: computeResources.subnets
  - type: aws:batch/jobQueue:JobQueue
    terraform: aws_batch_job_queue
    id: 'arn:{$partition}:batch:{$region}:{$account}:job-queue/{name}'

  # The lookup gives the newest active revision.
  - type: aws:batch/jobDefinition:JobDefinition
    terraform: aws_batch_job_definition
    lookup: aws:batch/getJobDefinition:getJobDefinition
    dataSource: aws_batch_job_definition
    args: {name: '{name}'}
    result: arn

  - {type: 'aws:elasticbeanstalk/application:Application', terraform: aws_elastic_beanstalk_application, id: '{name}'}
  - type: aws:elasticbeanstalk/applicationVersion:ApplicationVersion
    terraform: aws_elastic_beanstalk_application_version
    id: '{name}'
    noImport: true
    within: application

  - type: aws:elasticbeanstalk/environment:Environment
    terraform: aws_elastic_beanstalk_environment
    hint: look for the application's environment of this name; adopt it by its ID, which starts with e-

  - {type: 'aws:sagemaker/model:Model', terraform: aws_sagemaker_model, id: '{name}'}
  - {type: 'aws:sagemaker/endpointConfiguration:EndpointConfiguration', terraform: aws_sagemaker_endpoint_configuration, id: '{name}'}
  - {type: 'aws:sagemaker/endpoint:Endpoint', terraform: aws_sagemaker_endpoint, id: '{name}'}
  - {type: 'aws:sagemaker/notebookInstance:NotebookInstance', terraform: aws_sagemaker_notebook_instance, id: '{name}', within: subnetId}
