# The AWS types that are tried with the real provider, keyed by Terraform name. A second resource of a type
# adds -something to the key. Names are fixed and do not hold the stack's, which is the harder case.
#
#   with     the resource's properties, as the bridge spells them
#   likely   nothing ties it to this stack, so only --adopt-likely adopts it
#   madeUp   a create records a random ID that no read gives again

# Networks
aws_vpc: {likely: true, with: {cidrBlock: 10.1.0.0/16, enableDnsHostnames: true, tags: {Name: main}}}
aws_vpc-peer: {likely: true, with: {cidrBlock: 10.2.0.0/16}}
aws_subnet: {with: {vpcId: '${aws_vpc.id}', cidrBlock: 10.1.1.0/24, availabilityZone: us-east-1a}}
aws_subnet-b: {with: {vpcId: '${aws_vpc.id}', cidrBlock: 10.1.2.0/24, availabilityZone: us-east-1b, tags: {Name: b}}}
aws_internet_gateway: {with: {vpcId: '${aws_vpc.id}', tags: {Name: out}}}
aws_eip: {likely: true, with: {domain: vpc, tags: {Name: nat}}}
aws_nat_gateway: {with: {subnetId: '${aws_subnet.id}', allocationId: '${aws_eip.id}'}}
aws_route_table: {with: {vpcId: '${aws_vpc.id}'}}
aws_route_table-tagged: {with: {vpcId: '${aws_vpc-peer.id}', tags: {Name: private}}}
aws_route: {with: {routeTableId: '${aws_route_table.id}', destinationCidrBlock: 0.0.0.0/0, gatewayId: '${aws_internet_gateway.id}'}}
aws_route_table_association: {with: {routeTableId: '${aws_route_table.id}', subnetId: '${aws_subnet.id}'}}
aws_security_group: {with: {name: web, vpcId: '${aws_vpc.id}'}}
aws_security_group-db: {with: {name: db, vpcId: '${aws_vpc.id}'}}
aws_security_group_rule: {with: {securityGroupId: '${aws_security_group.id}', type: ingress, protocol: TCP, fromPort: 443, toPort: 443, cidrBlocks: [10.0.0.0/8, 192.168.0.0/16]}}
aws_security_group_rule-self: {with: {securityGroupId: '${aws_security_group.id}', type: egress, protocol: all, fromPort: 0, toPort: 0, self: true}}
aws_vpc_security_group_ingress_rule: {with: {securityGroupId: '${aws_security_group-db.id}', ipProtocol: tcp, fromPort: 5432, toPort: 5432, cidrIpv4: 10.1.0.0/16}}
aws_vpc_security_group_egress_rule: {with: {securityGroupId: '${aws_security_group-db.id}', ipProtocol: '-1', cidrIpv4: 0.0.0.0/0}}
aws_network_acl: {with: {vpcId: '${aws_vpc.id}'}}
aws_network_acl_rule: {with: {networkAclId: '${aws_network_acl.id}', ruleNumber: 100, protocol: tcp, ruleAction: allow, cidrBlock: 0.0.0.0/0, fromPort: 22, toPort: 22}}
aws_network_interface: {with: {subnetId: '${aws_subnet-b.id}', description: spare}}
aws_network_interface_sg_attachment: {with: {networkInterfaceId: '${aws_network_interface.id}', securityGroupId: '${aws_security_group.id}'}}
aws_vpc_endpoint: {with: {vpcId: '${aws_vpc.id}', serviceName: com.amazonaws.us-east-1.s3}}
aws_vpc_endpoint_route_table_association: {with: {vpcEndpointId: '${aws_vpc_endpoint.id}', routeTableId: '${aws_route_table.id}'}}
aws_vpc_peering_connection: {with: {vpcId: '${aws_vpc.id}', peerVpcId: '${aws_vpc-peer.id}', autoAccept: true}}
aws_vpc_dhcp_options: {likely: true, with: {domainName: example.internal}}
aws_vpc_dhcp_options_association: {with: {vpcId: '${aws_vpc-peer.id}', dhcpOptionsId: '${aws_vpc_dhcp_options.id}'}}
aws_customer_gateway: {likely: true, with: {type: ipsec.1, ipAddress: 192.0.2.1, bgpAsn: '65000'}}
aws_vpn_gateway: {with: {vpcId: '${aws_vpc-peer.id}', tags: {Name: vpn}}}
aws_ec2_transit_gateway: {likely: true, with: {description: hub, tags: {Name: hub}}}
aws_ec2_transit_gateway_route_table: {with: {transitGatewayId: '${aws_ec2_transit_gateway.id}'}}
aws_ec2_transit_gateway_vpc_attachment: {with: {transitGatewayId: '${aws_ec2_transit_gateway.id}', vpcId: '${aws_vpc.id}', subnetIds: ['${aws_subnet.id}']}}
aws_ec2_tag: {with: {resourceId: '${aws_security_group-db.id}', key: team, value: core}}

# Load balancers, DNS and the edge
aws_lb: {with: {name: front, subnets: ['${aws_subnet.id}', '${aws_subnet-b.id}']}}
aws_lb_target_group: {with: {name: pool, port: 80, protocol: HTTP, targetType: ip, vpcId: '${aws_vpc.id}'}}
aws_lb_target_group_attachment: {with: {targetGroupArn: '${aws_lb_target_group.arn}', targetId: 10.1.1.9, port: 8080}}
aws_lb_listener: {with: {loadBalancerArn: '${aws_lb.arn}', port: 80, protocol: HTTP, defaultActions: [{type: forward, targetGroupArn: '${aws_lb_target_group.arn}'}]}}
aws_lb_listener_rule: {with: {listenerArn: '${aws_lb_listener.arn}', priority: 10, actions: [{type: forward, targetGroupArn: '${aws_lb_target_group.arn}'}], conditions: [{pathPattern: {values: [/api]}}]}}
aws_acm_certificate: {likely: true, with: {domainName: www.example.com, validationMethod: DNS}}
aws_route53_zone: {likely: true, with: {name: example.com}}
aws_route53_zone-private: {with: {name: example.internal, vpcs: [{vpcId: '${aws_vpc.id}'}]}}
aws_route53_record: {with: {zoneId: '${aws_route53_zone.id}', name: _check.Example.com, type: TXT, ttl: 60, records: [hello]}}
aws_route53_record-dot: {with: {zoneId: '${aws_route53_zone.id}', name: www.example.com., type: CNAME, ttl: 60, records: [example.net.]}}
aws_route53_resolver_endpoint: {with: {name: inbound, direction: INBOUND, securityGroupIds: ['${aws_security_group.id}'], ipAddresses: [{subnetId: '${aws_subnet.id}'}, {subnetId: '${aws_subnet-b.id}'}]}}
aws_wafv2_ip_set: {likely: true, with: {name: blocked, scope: REGIONAL, ipAddressVersion: IPV4, addresses: [192.0.2.0/24]}}
aws_wafv2_regex_pattern_set: {likely: true, with: {name: bots, scope: REGIONAL, regularExpressions: [{regexString: bot}]}}
aws_wafv2_web_acl: {likely: true, with: {name: guard, scope: REGIONAL, defaultAction: {allow: {}}, visibilityConfig: &unmeasured {cloudwatchMetricsEnabled: false, metricName: none, sampledRequestsEnabled: false}}}
aws_wafv2_rule_group: {likely: true, with: {name: rules, scope: REGIONAL, capacity: 2, visibilityConfig: *unmeasured}}

# Databases
aws_db_subnet_group: {with: {name: data, subnetIds: &subnets ['${aws_subnet.id}', '${aws_subnet-b.id}']}}
aws_db_parameter_group: {likely: true, with: {name: tuned, family: postgres16}}
aws_db_option_group: {likely: true, with: {name: options, engineName: mysql, majorEngineVersion: '8.0'}}
aws_rds_cluster_parameter_group: {likely: true, with: {name: aurora, family: aurora-postgresql16}}
aws_rds_cluster: {with: {clusterIdentifierPrefix: ledger-, engine: aurora-postgresql, masterUsername: app, masterPassword: not-a-real-one, dbSubnetGroupName: '${aws_db_subnet_group.name}', skipFinalSnapshot: true}}
aws_rds_cluster_instance: {with: {identifier: ledger-1, clusterIdentifier: '${aws_rds_cluster.id}', engine: aurora-postgresql, instanceClass: db.t3.medium}}
aws_docdb_subnet_group: {with: {name: documents, subnetIds: *subnets}}
aws_neptune_cluster: {likely: true, with: {clusterIdentifier: graph, skipFinalSnapshot: true}}
aws_redshift_subnet_group: {with: {name: warehouse, subnetIds: *subnets}}
aws_elasticache_subnet_group: {with: {name: cache, subnetIds: *subnets}}
aws_elasticache_cluster: {likely: true, with: {clusterId: sessions, engine: memcached, nodeType: cache.t3.micro, numCacheNodes: 1}}
aws_elasticache_user: {likely: true, with: {userId: app, userName: app, engine: redis, accessString: 'on ~* +@all', noPasswordRequired: true}}
aws_memorydb_subnet_group: {with: {name: memory, subnetIds: *subnets}}
aws_dynamodb_table: {likely: true, with: {name: items, hashKey: key, billingMode: PAY_PER_REQUEST, attributes: [{name: key, type: S}]}}
aws_mq_broker: {likely: true, with: {brokerName: jobs, engineType: ActiveMQ, engineVersion: 5.17.6, hostInstanceType: mq.t3.micro, users: [{username: app, password: not-a-real-one}]}}

# Compute and containers
aws_instance: {with: {ami: '${image}', instanceType: t3.micro, subnetId: '${aws_subnet.id}', userData: echo hello, tags: {Name: bastion}}}
aws_key_pair: {likely: true, with: {keyName: admin, publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f}}
aws_ebs_volume: {with: {availabilityZone: us-east-1a, size: 10, tags: {Name: data}}}
aws_ebs_snapshot: {with: {volumeId: '${aws_ebs_volume.id}', description: nightly, tags: {Name: nightly}}}
aws_launch_template: {likely: true, with: {name: worker, imageId: '${image}', instanceType: t3.micro}}
aws_launch_configuration: {likely: true, with: {name: legacy, imageId: '${image}', instanceType: t3.micro}}
aws_autoscaling_group: {with: {name: workers, minSize: 0, maxSize: 1, vpcZoneIdentifiers: *subnets, launchTemplate: {id: '${aws_launch_template.id}'}}}
aws_autoscaling_policy: {with: {name: grow, autoscalingGroupName: '${aws_autoscaling_group.name}', adjustmentType: ChangeInCapacity, scalingAdjustment: 1}}
aws_autoscaling_schedule: {with: {scheduledActionName: night, autoscalingGroupName: '${aws_autoscaling_group.name}', minSize: 0, maxSize: 1, desiredCapacity: 0, recurrence: 0 0 * * *}}
aws_autoscaling_lifecycle_hook: {with: {name: drain, autoscalingGroupName: '${aws_autoscaling_group.name}', lifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING'}}
aws_autoscaling_attachment: {madeUp: true, with: {autoscalingGroupName: '${aws_autoscaling_group.name}', lbTargetGroupArn: '${aws_lb_target_group.arn}'}}
aws_eks_cluster: {with: {name: apps, roleArn: &role '${aws_iam_role.arn}', vpcConfig: {subnetIds: *subnets}}}
aws_eks_node_group: {with: {clusterName: '${aws_eks_cluster.name}', nodeGroupName: general, nodeRoleArn: *role, subnetIds: *subnets, remoteAccess: {ec2SshKey: admin}, scalingConfig: {desiredSize: 1, minSize: 1, maxSize: 1}}}
aws_eks_fargate_profile: {with: {clusterName: '${aws_eks_cluster.name}', fargateProfileName: jobs, podExecutionRoleArn: *role, selectors: [{namespace: jobs}]}}
aws_ecs_cluster: {likely: true, with: {name: services}}
aws_ecs_task_definition: {likely: true, with: {family: web, containerDefinitions: '[{"name":"web","image":"web:1","memory":128,"essential":true}]'}}
aws_ecs_service: {with: {name: web, cluster: '${aws_ecs_cluster.name}', taskDefinition: '${aws_ecs_task_definition.arn}', networkConfiguration: {subnets: *subnets, securityGroups: ['${aws_security_group.id}']}}}
aws_ecs_capacity_provider: {with: {name: workers, autoScalingGroupProvider: {autoScalingGroupArn: '${aws_autoscaling_group.arn}'}}}
aws_ecs_cluster_capacity_providers: {with: {clusterName: '${aws_ecs_cluster.name}', capacityProviders: [FARGATE]}}
aws_ecr_repository: {likely: true, with: {name: web}}
aws_ecr_repository_policy: {with: {repository: '${aws_ecr_repository.name}', policy: '{"Version":"2012-10-17","Statement":[{"Sid":"Pull","Effect":"Allow","Principal":"*","Action":"ecr:BatchGetImage"}]}'}}
aws_ecr_lifecycle_policy: {with: {repository: '${aws_ecr_repository.name}', policy: '{"rules":[{"rulePriority":1,"selection":{"tagStatus":"any","countType":"imageCountMoreThan","countNumber":9},"action":{"type":"expire"}}]}'}}
aws_lambda_function: {likely: true, with: {functionName: handler, role: *role, runtime: python3.12, handler: main.run, filename: code.zip}}
aws_lambda_permission: {with: {functionName: '${aws_lambda_function.arn}', statementId: events, action: 'lambda:InvokeFunction', principal: events.amazonaws.com}}
aws_lambda_alias: {with: {functionName: '${aws_lambda_function.functionName}', name: live, functionVersion: $$LATEST}}
aws_lambda_function_url: {with: {functionName: '${aws_lambda_function.functionName}', authorizationType: AWS_IAM}}
aws_lambda_function_event_invoke_config: {with: {functionName: '${aws_lambda_function.functionName}', maximumRetryAttempts: 1}}
aws_lambda_layer_version: {with: {layerName: shared, filename: code.zip}}
aws_batch_compute_environment: {likely: true, with: {name: batch, type: UNMANAGED, serviceRole: *role}}
aws_batch_job_queue: {likely: true, with: {name: nightly, priority: 1, state: ENABLED, computeEnvironmentOrders: [{order: 1, computeEnvironment: '${aws_batch_compute_environment.arn}'}]}}

# APIs and sign-in
aws_api_gateway_rest_api: {with: {name: catalog}}
aws_api_gateway_rest_api-defined: {with: {name: defined, body: '{"openapi":"3.0.1","info":{"title":"Defined API","version":"1"},"paths":{}}'}}
aws_api_gateway_method: {with: {restApiId: &api '${aws_api_gateway_rest_api.id}', resourceId: &root '${aws_api_gateway_rest_api.rootResourceId}', httpMethod: GET, authorization: NONE}}
aws_api_gateway_integration: {with: {restApiId: *api, resourceId: *root, httpMethod: '${aws_api_gateway_method.httpMethod}', type: MOCK}}
aws_api_gateway_integration_response: {with: {restApiId: *api, resourceId: *root, httpMethod: '${aws_api_gateway_integration.httpMethod}', statusCode: '200'}}
aws_api_gateway_authorizer: {with: {restApiId: *api, name: members, type: COGNITO_USER_POOLS, providerArns: ['${aws_cognito_user_pool.arn}']}}
aws_api_gateway_model: {with: {restApiId: *api, name: Item, contentType: application/json, schema: '{"type":"object"}'}}
aws_api_gateway_api_key: {with: {name: partner}}
aws_apigatewayv2_api: {likely: true, with: {name: hooks, protocolType: HTTP}}
aws_apigatewayv2_stage: {with: {apiId: '${aws_apigatewayv2_api.id}', name: live}}
aws_cognito_user_pool: {with: {name: members}}
aws_cognito_user_pool_client: {with: {userPoolId: &pool '${aws_cognito_user_pool.id}', name: web, generateSecret: true}}
aws_cognito_user_pool_domain: {with: {userPoolId: *pool, domain: members}}
aws_cognito_user_group: {with: {userPoolId: *pool, name: staff}}
aws_cognito_user: {with: {userPoolId: *pool, username: robot}}
aws_cognito_user_in_group: {with: {userPoolId: *pool, username: '${aws_cognito_user.username}', groupName: '${aws_cognito_user_group.name}'}}
aws_cognito_resource_server: {with: {userPoolId: *pool, name: catalog, identifier: 'https://example.com'}}
aws_cognito_identity_pool: {likely: true, with: {identityPoolName: guests}}

# IAM, keys and secrets
aws_iam_role: {with: {name: runner, assumeRolePolicy: '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"lambda.amazonaws.com"},"Action":"sts:AssumeRole"}]}'}}
aws_iam_policy: {likely: true, with: {name: reader, path: /team/, policy: &allow '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"*"}]}'}}
aws_iam_policy-shared: {likely: true, with: {name: shared, policy: *allow}}
aws_iam_role_policy: {with: {role: '${aws_iam_role.name}', name: inline, policy: *allow}}
aws_iam_role_policy_attachment: {with: {role: '${aws_iam_role.name}', policyArn: '${aws_iam_policy.arn}'}}
aws_iam_policy_attachment: {with: {name: everywhere, roles: ['${aws_iam_role.name}'], policyArn: '${aws_iam_policy-shared.arn}'}}
aws_iam_instance_profile: {with: {name: runner, role: '${aws_iam_role.name}'}}
aws_iam_user: {likely: true, with: {name: robot}}
aws_iam_user_policy: {with: {user: '${aws_iam_user.name}', name: inline, policy: *allow}}
aws_iam_user_policy_attachment: {with: {user: '${aws_iam_user.name}', policyArn: '${aws_iam_policy.arn}'}}
aws_iam_group: {likely: true, with: {name: staff}}
aws_iam_group-audit: {likely: true, with: {name: audit}}
aws_iam_group_policy: {with: {group: '${aws_iam_group.name}', name: inline, policy: *allow}}
aws_iam_group_policy_attachment: {madeUp: true, with: {group: '${aws_iam_group.name}', policyArn: '${aws_iam_policy.arn}'}}
aws_iam_group_membership: {with: {name: auditors, group: '${aws_iam_group-audit.name}', users: ['${aws_iam_user.name}']}}
aws_iam_user_group_membership: {madeUp: true, with: {user: '${aws_iam_user.name}', groups: ['${aws_iam_group.name}']}}
aws_iam_openid_connect_provider: {likely: true, with: {url: 'https://id.example.com/ci', clientIdLists: [sts.amazonaws.com], thumbprintLists: ['0123456789012345678901234567890123456789']}}
aws_secretsmanager_secret: {likely: true, with: {name: token, recoveryWindowInDays: 0}}
aws_secretsmanager_secret_version: {with: {secretId: '${aws_secretsmanager_secret.id}', secretString: not-a-real-one}}
aws_secretsmanager_secret_policy: {with: {secretArn: '${aws_secretsmanager_secret.arn}', policy: '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":"*","Action":"secretsmanager:DescribeSecret","Resource":"*"}]}'}}
aws_ssm_parameter: {likely: true, with: {name: /app/colour, type: SecureString, value: not-a-real-one}}
aws_ssm_maintenance_window: {likely: true, with: {name: patching, schedule: 'cron(0 16 ? * TUE *)', duration: 3, cutoff: 1}}

# Storage
aws_s3_bucket: {likely: true, with: {bucket: awstypes-assets}}
aws_s3_object: {with: {bucket: &bucket '${aws_s3_bucket.bucket}', key: site/index.html, content: hello}}
aws_s3_bucket_policy: {with: {bucket: *bucket, policy: '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":"*","Action":"s3:*","Resource":["${aws_s3_bucket.arn}","${aws_s3_bucket.arn}/*"]}]}'}}
aws_s3_bucket_acl: {with: {bucket: *bucket, acl: public-read}}
aws_s3_bucket_versioning: {with: {bucket: *bucket, versioningConfiguration: {status: Enabled}}}
aws_s3_bucket_public_access_block: {with: {bucket: *bucket, restrictPublicBuckets: true}}
aws_s3_bucket_ownership_controls: {with: {bucket: *bucket, rule: {objectOwnership: BucketOwnerPreferred}}}
aws_s3_bucket_server_side_encryption_configuration: {with: {bucket: *bucket, rules: [{applyServerSideEncryptionByDefault: {sseAlgorithm: 'aws:kms'}}]}}
aws_s3_bucket_website_configuration: {with: {bucket: *bucket, indexDocument: {suffix: index.html}}}
aws_s3_bucket_cors_configuration: {with: {bucket: *bucket, corsRules: [{allowedMethods: [GET], allowedOrigins: ['*']}]}}
aws_s3_bucket_lifecycle_configuration: {with: {bucket: *bucket, rules: [{id: old, status: Enabled, filters: [{prefix: logs/}], expirations: [{days: 30}]}]}}
aws_s3_bucket_notification: {with: {bucket: *bucket, topics: [{topicArn: '${aws_sns_topic.arn}', events: ['s3:ObjectRemoved:*']}]}}
aws_s3_bucket_accelerate_configuration: {with: {bucket: *bucket, status: Enabled}}
aws_efs_file_system: {likely: true, with: {creationToken: shared}}
aws_efs_mount_target: {with: {fileSystemId: &files '${aws_efs_file_system.id}', subnetId: '${aws_subnet.id}'}}
aws_efs_access_point: {with: {fileSystemId: *files, rootDirectory: {path: /app}}}
aws_efs_file_system_policy: {with: {fileSystemId: *files, policy: '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"AWS":"*"},"Action":"elasticfilesystem:ClientMount","Resource":"*"}]}'}}
aws_backup_vault: {likely: true, with: {name: vault}}

# Messaging
aws_sqs_queue: {likely: true, with: {name: orders}}
aws_sqs_queue_policy: {with: {queueUrl: '${aws_sqs_queue.url}', policy: '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":"*","Action":"sqs:SendMessage","Resource":"*"}]}'}}
aws_sns_topic: {likely: true, with: {name: alerts}}
aws_sns_topic_policy: {with: {arn: '${aws_sns_topic.arn}', policy: '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":"*","Action":"sns:Publish","Resource":"*"}]}'}}
aws_kinesis_stream: {likely: true, with: {name: clicks, shardCount: 1}}
aws_kinesis_firehose_delivery_stream: {likely: true, with: {name: archive, destination: extended_s3, extendedS3Configuration: {roleArn: *role, bucketArn: '${aws_s3_bucket.arn}'}}}
aws_sfn_activity: {with: {name: approve}}
aws_scheduler_schedule_group: {with: {name: nightly}}
aws_scheduler_schedule: {likely: true, with: {name: report, scheduleExpression: rate(1 day), flexibleTimeWindow: {mode: 'OFF'}, target: {arn: '${aws_sns_topic.arn}', roleArn: *role}}}
aws_cloudwatch_event_bus: {likely: true, with: {name: business}}
aws_cloudwatch_event_rule: {likely: true, with: {name: hourly, scheduleExpression: rate(1 hour)}}
aws_cloudwatch_event_rule-bus: {with: {name: sales, eventBusName: '${aws_cloudwatch_event_bus.name}', eventPattern: '{"source":["till"]}'}}
aws_cloudwatch_event_target: {with: {rule: '${aws_cloudwatch_event_rule.name}', targetId: notify, arn: '${aws_sns_topic.arn}'}}
aws_cloudwatch_event_archive: {with: {name: history, eventSourceArn: '${aws_cloudwatch_event_bus.arn}'}}
aws_ses_domain_identity: {likely: true, with: {domain: example.com}}
aws_ses_email_identity: {likely: true, with: {email: mail@example.com}}
aws_ses_configuration_set: {likely: true, with: {name: mail}}
aws_ses_template: {likely: true, with: {name: welcome, subject: Hello, text: Hello}}
aws_ses_receipt_rule_set: {likely: true, with: {ruleSetName: inbox}}

# Operations and analytics
aws_cloudwatch_log_group: {likely: true, with: {name: /app/web, retentionInDays: 7}}
aws_cloudwatch_log_stream: {with: {logGroupName: &logs '${aws_cloudwatch_log_group.name}', name: first}}
aws_cloudwatch_log_metric_filter: {with: {logGroupName: *logs, name: errors, pattern: ERROR, metricTransformation: {name: Errors, namespace: App, value: '1'}}}
aws_cloudwatch_log_subscription_filter: {with: {logGroupName: *logs, name: forward, filterPattern: ERROR, destinationArn: '${aws_lambda_function.arn}'}}
aws_cloudwatch_log_resource_policy: {likely: true, with: {policyName: writers, policyDocument: *allow}}
aws_cloudformation_stack: {likely: true, with: {name: legacy, templateBody: '{"Resources":{"Topic":{"Type":"AWS::SNS::Topic"}}}'}}
aws_codebuild_project: {likely: true, with: {name: build, serviceRole: *role, artifacts: {type: NO_ARTIFACTS}, source: {type: S3, location: awstypes-assets/source.zip}, environment: {computeType: BUILD_GENERAL1_SMALL, image: 'build:1', type: LINUX_CONTAINER}}}
aws_glue_catalog_database: {likely: true, with: {name: lake}}
aws_glue_catalog_table: {with: {name: clicks, databaseName: '${aws_glue_catalog_database.name}'}}
aws_glue_job: {likely: true, with: {name: load, roleArn: *role, command: {scriptLocation: 's3://awstypes-assets/load.py'}}}
aws_prometheus_workspace: {likely: true, with: {alias: metrics}}
aws_resourcegroups_group: {likely: true, with: {name: everything, resourceQuery: {query: '{"ResourceTypeFilters":["AWS::AllSupported"],"TagFilters":[{"Key":"team","Values":["core"]}]}'}}}
