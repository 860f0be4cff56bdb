# Types that have no lookup but by ID. The Resource Groups tag index finds those that have tags. It lags
# behind, so finding nothing there is no proof.
version: 1

rules:
  # The index of global resources is in us-east-1. Only version 7 and the bridge can ask another region than their own.
  - type: aws:cloudfront/distribution:Distribution
    terraform: aws_cloudfront_distribution
    hint: run `aws cloudfront list-distributions`, and look for one with these origins and aliases
    ready: status=Deployed
    routes:
      - &tagged
        lookup: aws:resourcegroupstaggingapi/getResources:getResources
        dataSource: aws_resourcegroupstaggingapi_resources
        when: tags|tagsAll
        args: {resourceTypeFilters: ['cloudfront:distribution'], region: us-east-1}
        result: resourceTagMappingLists.resourceArn
        where: tags.Name=[{tags.Name}]
        id: '{$result:last}'
        lingers: true
      - {<<: *tagged, args: {resourceTypeFilters: ['cloudfront:distribution']}}

  - type: aws:route53/healthCheck:HealthCheck
    terraform: aws_route53_health_check
    hint: run `aws route53 list-health-checks`, and look for one with this target
    routes:
      - {<<: *tagged, args: {resourceTypeFilters: ['route53:healthcheck'], region: us-east-1}}
      - {<<: *tagged, args: {resourceTypeFilters: ['route53:healthcheck']}}

  - type: aws:kms/key:Key
    terraform: aws_kms_key
    hint: run `aws kms list-keys`, and look for a key without an alias from the time of the deployment
    ignore: [deletionWindowInDays, bypassPolicyLockoutSafetyCheck]
    routes:
      - {<<: *tagged, args: {resourceTypeFilters: ['kms:key']}}

  - type: aws:ec2/flowLog:FlowLog
    terraform: aws_flow_log
    hint: run `aws ec2 describe-flow-logs`, and look for one with this source and destination
    routes:
      - {<<: *tagged, args: {resourceTypeFilters: ['ec2:vpc-flow-log']}, match: [vpcId, subnetId, eniId, trafficType]}

  - type: aws:ec2/egressOnlyInternetGateway:EgressOnlyInternetGateway
    terraform: aws_egress_only_internet_gateway
    hint: run `aws ec2 describe-egress-only-internet-gateways`; a VPC has at most one
    routes:
      - {<<: *tagged, args: {resourceTypeFilters: ['ec2:egress-only-internet-gateway']}, match: vpcId}

  - type: aws:ec2/vpcEndpointService:VpcEndpointService
    terraform: aws_vpc_endpoint_service
    hint: run `aws ec2 describe-vpc-endpoint-service-configurations`, and look for one with these load balancers
    routes:
      - {<<: *tagged, args: {resourceTypeFilters: ['ec2:vpc-endpoint-service']}, within: networkLoadBalancerArns}

  - type: aws:lambda/eventSourceMapping:EventSourceMapping
    terraform: aws_lambda_event_source_mapping
    hint: run `aws lambda list-event-source-mappings` for the function, and adopt the one with this source by its UUID
    routes:
      - {<<: *tagged, args: {resourceTypeFilters: ['lambda:event-source-mapping']}, match: eventSourceArn, within: functionName}

  - type: aws:eks/podIdentityAssociation:PodIdentityAssociation
    terraform: aws_eks_pod_identity_association
    hint: run `aws eks list-pod-identity-associations`, and adopt the one for this service account as CLUSTER,ID
    routes:
      - <<: *tagged
        when: tags
        args: {resourceTypeFilters: ['eks:podidentityassociation']}
        contains: '/{clusterName}/'
        id: '{clusterName},{$result:last}'
        match: [namespace, serviceAccount]

  - type: aws:apprunner/service:Service
    terraform: aws_apprunner_service
    hint: run `aws apprunner list-services`, and adopt the one of this name by its ARN
    routes:
      - {<<: *tagged, args: {resourceTypeFilters: ['apprunner:service']}, contains: '/{serviceName}/', id: '{$result}'}

  - type: aws:emr/cluster:Cluster
    terraform: aws_emr_cluster
    hint: run `aws emr list-clusters --active`, and adopt the one of this name by its ID
    routes:
      - {<<: *tagged, args: {resourceTypeFilters: ['elasticmapreduce:cluster']}, match: name, within: ec2Attributes.subnetId}

  - type: aws:amplify/app:App
    terraform: aws_amplify_app
    hint: run `aws amplify list-apps`, and adopt the one of this name by its ID
    routes:
      - {<<: *tagged, args: {resourceTypeFilters: ['amplify:apps']}, except: /branches/, match: name}

  - type: aws:appsync/graphQLApi:GraphQLApi
    terraform: aws_appsync_graphql_api
    hint: run `aws appsync list-graphql-apis`, and adopt the one of this name by its ID
    resend: schema
    routes:
      - {<<: *tagged, args: {resourceTypeFilters: ['appsync:apis']}, match: name}

  - type: aws:backup/plan:Plan
    terraform: aws_backup_plan
    hint: run `aws backup list-backup-plans`, and adopt the one of this name by its ID
    routes:
      - {<<: *tagged, args: {resourceTypeFilters: ['backup:backup-plan']}, match: name}

  - type: aws:apigateway/usagePlan:UsagePlan
    terraform: aws_api_gateway_usage_plan
    hint: run `aws apigateway get-usage-plans`, and adopt the one of this name by its ID
    routes:
      - {<<: *tagged, args: {resourceTypeFilters: [apigateway]}, contains: /usageplans/, match: name}

  - type: aws:apigatewayv2/vpcLink:VpcLink
    terraform: aws_apigatewayv2_vpc_link
    hint: run `aws apigatewayv2 get-vpc-links`, and adopt the one of this name by its ID
    routes:
      - {<<: *tagged, args: {resourceTypeFilters: [apigateway]}, contains: /vpclinks/, match: name, within: subnetIds}
