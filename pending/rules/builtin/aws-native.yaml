# A type's ID is its primary identifier, which the provider's schema gives as the arguments of its get
# function. The commonest types are listed so that the schema need not be loaded, beside those whose
# identifier is an ARN or a URL that follows from the name.
version: 1

packages:
  aws-native:
    scope:
      account:
        lookup: aws-native:index:getAccountId
        result: accountId
        valid: '^\d{12}$'
        recorded: arn
        pattern: '^arn:[\w-]+:[\w-]+:[\w-]*:(\d{12}):'
        always: true
        identity: true
      region:
        config: region
        lookup: aws-native:index:getRegion
        result: region
        recorded: arn
        pattern: '^arn:[\w-]+:[\w-]+:([a-z]+(?:-[a-z]+)+-\d+):'
        always: true
      partition:
        lookup: aws-native:index:getPartition
        result: partition
      dnsSuffix:
        lookup: aws-native:index:getPartition
        result: dnsSuffix

rules:
  - {type: 'aws-native:autoscaling:AutoScalingGroup', id: '{autoScalingGroupName}'}
  - {type: 'aws-native:cloudwatch:Alarm', id: '{alarmName}'}
  - {type: 'aws-native:dynamodb:Table', id: '{tableName}'}
  - {type: 'aws-native:ecr:Repository', id: '{repositoryName}'}
  - {type: 'aws-native:ecs:Cluster', id: '{clusterName}'}
  - {type: 'aws-native:eks:Cluster', id: '{name}'}
  - {type: 'aws-native:events:EventBus', id: '{name}'}
  - {type: 'aws-native:iam:Group', id: '{groupName}'}
  - {type: 'aws-native:iam:InstanceProfile', id: '{instanceProfileName}'}
  - {type: 'aws-native:iam:Role', id: '{roleName}'}
  - {type: 'aws-native:iam:User', id: '{userName}'}
  - {type: 'aws-native:kinesis:Stream', id: '{name}'}
  - {type: 'aws-native:kms:Alias', id: '{aliasName}'}
  - {type: 'aws-native:lambda:Function', id: '{functionName}'}
  - {type: 'aws-native:logs:LogGroup', id: '{logGroupName}'}
  - {type: 'aws-native:opensearchservice:Domain', id: '{domainName}'}
  - {type: 'aws-native:rds:DbCluster', id: '{dbClusterIdentifier}'}
  - {type: 'aws-native:rds:DbInstance', id: '{dbInstanceIdentifier}'}
  - {type: 'aws-native:rds:DbSubnetGroup', id: '{dbSubnetGroupName}'}
  - {type: 'aws-native:s3:Bucket', id: '{bucketName}'}
  - {type: 'aws-native:ssm:Parameter', id: '{name}'}
  - {type: 'aws-native:s3:BucketPolicy', id: '{bucket}', present: policyDocument, strict: true}
  - {type: 'aws-native:iam:ManagedPolicy', id: "arn:{$partition}:iam::{$account}:policy{path|'/'}{managedPolicyName}"}
  - {type: 'aws-native:sns:Topic', id: 'arn:{$partition}:sns:{$region}:{$account}:{topicName}'}
  - {type: 'aws-native:sqs:Queue', id: 'https://sqs.{$region}.{$dnsSuffix}/{$account}/{queueName}'}
  - {type: 'aws-native:stepfunctions:StateMachine', id: 'arn:{$partition}:states:{$region}:{$account}:stateMachine:{stateMachineName}'}
