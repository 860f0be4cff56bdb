# Logs, alarms, audit, delivery pipelines and analytics.
version: 1

rules:
  - type: aws:cloudwatch/logGroup:LogGroup
    terraform: aws_cloudwatch_log_group
    routes:
      - id: '{name}'
      # Without a name, the provider adds 26 characters to a prefix.
      - lookup: aws:cloudwatch/getLogGroups:getLogGroups
        dataSource: aws_cloudwatch_log_groups
        unless: name
        args: {logGroupNamePrefix: '{namePrefix}'}
        result: logGroupNames
        present: 'name~[0-9a-f]{26}$'
        proof: true

  - {type: 'aws:cloudwatch/logStream:LogStream', terraform: aws_cloudwatch_log_stream, id: '{logGroupName}:{name}'}
  - {type: 'aws:cloudwatch/logMetricFilter:LogMetricFilter', terraform: aws_cloudwatch_log_metric_filter, id: '{logGroupName}:{name}'}
  - type: aws:cloudwatch/logSubscriptionFilter:LogSubscriptionFilter
    terraform: aws_cloudwatch_log_subscription_filter
    id: '{logGroup|logGroupName}|{name}'
  - type: aws:cloudwatch/logResourcePolicy:LogResourcePolicy
    terraform: aws_cloudwatch_log_resource_policy
    id: '{policyName|resourceArn}'
    strict: true
  - {type: 'aws:cloudwatch/metricAlarm:MetricAlarm', terraform: aws_cloudwatch_metric_alarm, id: '{name|alarmName}'}
  - {type: 'aws:cloudwatch/compositeAlarm:CompositeAlarm', terraform: aws_cloudwatch_composite_alarm, id: '{alarmName}'}
  - {type: 'aws:cloudwatch/dashboard:Dashboard', terraform: aws_cloudwatch_dashboard, id: '{dashboardName}'}
  - {type: 'aws:cloudwatch/metricStream:MetricStream', terraform: aws_cloudwatch_metric_stream, id: '{name}'}

  # Older providers record and import a trail by name, newer ones by ARN.
  - type: aws:cloudtrail/trail:Trail
    terraform: aws_cloudtrail
    routes:
      - id: 'arn:{$partition}:cloudtrail:{$region}:{$account}:trail/{name}'
      - id: '{name}'
        notFound: 'as ARN|arn: invalid prefix'

  # An import by name would record the name, where a create records the stack's ARN.
  - type: aws:cloudformation/stack:Stack
    terraform: aws_cloudformation_stack
    lookup: aws:cloudformation/getStack:getStack
    dataSource: aws_cloudformation_stack
    args: {name: '{name}'}
    result: id
    notFound: Stack with id \S+ does not exist
    ignore: [template*, policy*, onFailure, parameters]
    proof: true

  - type: aws:cloudformation/stackSet:StackSet
    terraform: aws_cloudformation_stack_set
    id: '{name}'
    unless: callAs=DELEGATED_ADMIN
    ignore: ['template*', operationPreferences]
  - {type: 'aws:cfg/rule:Rule', terraform: aws_config_config_rule, id: '{name}'}
  - {type: 'aws:cfg/recorder:Recorder', terraform: aws_config_configuration_recorder, id: '{name}'}
  - {type: 'aws:cfg/deliveryChannel:DeliveryChannel', terraform: aws_config_delivery_channel, id: '{name}'}
  - {type: 'aws:budgets/budget:Budget', terraform: aws_budgets_budget, id: '{accountId|$account}:{name}'}
  - {type: 'aws:resourcegroups/group:Group', terraform: aws_resourcegroups_group, id: '{name}'}
  - type: aws:synthetics/canary:Canary
    terraform: aws_synthetics_canary
    id: '{name}'
    ignore: [zipFile, 's3*', startCanary, deleteLambda]

  - type: aws:appconfig/application:Application
    terraform: aws_appconfig_application
    lookup: aws:appconfig/getApplication:getApplication
    dataSource: aws_appconfig_application
    args: {name: '{name}'}
    result: id

  - type: aws:amp/workspace:Workspace
    terraform: aws_prometheus_workspace
    lookup: aws:amp/getWorkspaces:getWorkspaces
    dataSource: aws_prometheus_workspaces
    args: {aliasPrefix: '{alias}'}
    result: workspaceIds
    match: alias
    proof: true

  # An import by name would record the name, where a create records the ARN.
  - type: aws:codebuild/project:Project
    terraform: aws_codebuild_project
    id: 'arn:{$partition}:codebuild:{$region}:{$account}:project/{name}'
  - {type: 'aws:codepipeline/pipeline:Pipeline', terraform: aws_codepipeline, id: '{name}'}
  - {type: 'aws:codecommit/repository:Repository', terraform: aws_codecommit_repository, id: '{repositoryName}'}
  - type: aws:codedeploy/application:Application
    terraform: aws_codedeploy_app
    id: '{name}'
    notFound: "couldn't find resource|ApplicationDoesNotExist"
  - type: aws:codedeploy/deploymentGroup:DeploymentGroup
    terraform: aws_codedeploy_deployment_group
    id: '{appName}:{deploymentGroupName}'
    notFound: "couldn't find resource|DeploymentGroupDoesNotExist"

  - {type: 'aws:glue/catalogDatabase:CatalogDatabase', terraform: aws_glue_catalog_database, id: '{catalogId|$account}:{name}'}
  - {type: 'aws:glue/catalogTable:CatalogTable', terraform: aws_glue_catalog_table, id: '{catalogId|$account}:{databaseName}:{name}'}
  - {type: 'aws:glue/connection:Connection', terraform: aws_glue_connection, id: '{catalogId|$account}:{name}'}
  - {type: 'aws:glue/job:Job', terraform: aws_glue_job, id: '{name}'}
  - {type: 'aws:glue/crawler:Crawler', terraform: aws_glue_crawler, id: '{name}', within: databaseName}
  - {type: 'aws:glue/trigger:Trigger', terraform: aws_glue_trigger, id: '{name}', within: workflowName}
  - {type: 'aws:glue/workflow:Workflow', terraform: aws_glue_workflow, id: '{name}'}
  - {type: 'aws:athena/workgroup:Workgroup', terraform: aws_athena_workgroup, id: '{name}'}
  - type: aws:athena/database:Database
    terraform: aws_athena_database
    id: '{name}'
    ignore: [bucket, aclConfiguration, encryptionConfiguration, expectedBucketOwner]
  - {type: 'aws:mwaa/environment:Environment', terraform: aws_mwaa_environment, id: '{name}', within: networkConfiguration.subnetIds}
