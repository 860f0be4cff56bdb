# EKS, ECS and ECR.
version: 1

rules:
  - type: aws:eks/cluster:Cluster
    terraform: aws_eks_cluster
    id: '{name}'
    within: [vpcConfig.subnetIds, vpcConfig.securityGroupIds]
    stuck: status=FAILED
    hint: &failed if its create has failed, delete it and drop the entry
    ignore: [bootstrapSelfManagedAddons, defaultAddonsToRemoves]

  - type: aws:eks/nodeGroup:NodeGroup
    terraform: aws_eks_node_group
    stuck: status=CREATE_FAILED
    hint: *failed
    routes:
      - id: '{clusterName}:{nodeGroupName}'
      - lookup: aws:eks/getNodeGroups:getNodeGroups
        dataSource: aws_eks_node_groups
        unless: nodeGroupName
        args: {clusterName: '{clusterName}'}
        result: names
        contains: '[{nodeGroupNamePrefix}]'
        id: '{clusterName}:{$result}'
        present: 'nodeGroupName~[0-9a-f]{26}$'
        proof: true

  - type: aws:eks/addon:Addon
    terraform: aws_eks_addon
    id: '{clusterName}:{addonName}'
    ignore: [preserve, resolveConflicts*]

  - {type: 'aws:eks/fargateProfile:FargateProfile', terraform: aws_eks_fargate_profile, id: '{clusterName}:{fargateProfileName}'}
  - {type: 'aws:eks/accessEntry:AccessEntry', terraform: aws_eks_access_entry, id: '{clusterName}:{principalArn}'}
  - type: aws:eks/accessPolicyAssociation:AccessPolicyAssociation
    terraform: aws_eks_access_policy_association
    id: '{clusterName}#{principalArn}#{policyArn}'
  - type: aws:eks/identityProviderConfig:IdentityProviderConfig
    terraform: aws_eks_identity_provider_config
    id: '{clusterName}:{oidc.identityProviderConfigName}'

  - {type: 'aws:ecs/cluster:Cluster', terraform: aws_ecs_cluster, id: '{name}'}

  # A read waits two minutes for a missing service to appear, so the lookup goes first.
  - type: aws:ecs/service:Service
    terraform: aws_ecs_service
    lookup: aws:ecs/getService:getService
    dataSource: aws_ecs_service
    args: {clusterArn: "{cluster|'default'}", serviceName: '{name}'}
    result: id
    notFound: service with name .* not found
    lingers: true
    proof: true
    id: "{cluster|'default':last}/{name}"
    ignore: [cluster, triggers, sigintRollback]

  # The lookup gives the family's newest active revision.
  - type: aws:ecs/taskDefinition:TaskDefinition
    terraform: aws_ecs_task_definition
    lookup: aws:ecs/getTaskDefinition:getTaskDefinition
    dataSource: aws_ecs_task_definition
    args: {taskDefinition: '{family}'}
    result: arn
    notFound: Unable to describe task definition
    match: family
    ignore: trackLatest
    proof: true

  # Older providers import it by name, newer ones by ARN.
  - type: aws:ecs/capacityProvider:CapacityProvider
    terraform: aws_ecs_capacity_provider
    routes:
      - id: 'arn:{$partition}:ecs:{$region}:{$account}:capacity-provider/{name}'
        within: autoScalingGroupProvider.autoScalingGroupArn
      - id: '{name}'
        notFound: 'as ARN|arn: invalid prefix'
        within: autoScalingGroupProvider.autoScalingGroupArn

  - type: aws:ecs/clusterCapacityProviders:ClusterCapacityProviders
    terraform: aws_ecs_cluster_capacity_providers
    id: '{clusterName}'
    present: capacityProviders
    strict: true

  - {type: 'aws:ecr/repository:Repository', terraform: aws_ecr_repository, id: '{name}'}
  - {type: 'aws:ecr/lifecyclePolicy:LifecyclePolicy', terraform: aws_ecr_lifecycle_policy, id: '{repository}', strict: true}
  - {type: 'aws:ecr/repositoryPolicy:RepositoryPolicy', terraform: aws_ecr_repository_policy, id: '{repository}', strict: true}
  - {type: 'aws:ecr/pullThroughCacheRule:PullThroughCacheRule', terraform: aws_ecr_pull_through_cache_rule, id: '{ecrRepositoryPrefix}'}
  - {type: 'aws:ecrpublic/repository:Repository', terraform: aws_ecrpublic_repository, id: '{repositoryName}'}
