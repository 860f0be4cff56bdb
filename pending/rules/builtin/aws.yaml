version: 1

packages:
  aws:
    scope:
      account:
        lookup: aws:index/getCallerIdentity:getCallerIdentity
        dataSource: aws_caller_identity
        result: accountId
        valid: '^\d{12}$'
        recorded: arn
        pattern: '^arn:[\w-]+:[\w-]+:[\w-]*:(\d{12}):'
        always: true
        identity: true
      region:
        input: region
        config: region
        lookup: aws:index/getRegion:getRegion
        dataSource: aws_region
        result: region|name
        valid: '^[a-z]+(-[a-z]+)+-\d+$'
        recorded: arn
        pattern: '^arn:[\w-]+:[\w-]+:([a-z]+(?:-[a-z]+)+-\d+):'
        always: true
        suffix: '@'
        since: {pulumi: 7, bridge: 6}
      partition:
        lookup: aws:index/getPartition:getPartition
        dataSource: aws_partition
        result: partition
      dnsSuffix:
        lookup: aws:index/getPartition:getPartition
        dataSource: aws_partition
        result: dnsSuffix
    notFound: "(?i)no matching .* found|couldn't find resource|empty result|query returned no results"

rules:
  - type: [aws:s3/bucket:Bucket, aws:s3/bucketV2:BucketV2]
    terraform: aws_s3_bucket
    id: '{bucket}'
    ignore: acl

  - {type: 'aws:iam/role:Role', terraform: aws_iam_role, id: '{name}'}

  - type: aws:sqs/queue:Queue
    terraform: aws_sqs_queue
    id: 'https://sqs.{$region}.{$dnsSuffix}/{$account}/{name}'

  - type: aws:sns/topic:Topic
    terraform: aws_sns_topic
    id: 'arn:{$partition}:sns:{$region}:{$account}:{name}'

  # CreateVpc carries the tags, so a search by them is complete.
  - type: aws:ec2/vpc:Vpc
    terraform: aws_vpc
    lookup: aws:ec2/getVpcs:getVpcs
    dataSource: aws_vpcs
    filters: {cidr: '[{cidrBlock}]', 'tag:*': '[{tags}]', is-default: 'false'}
    match: cidrBlock
    proof: true

  - type: aws:acm/certificateValidation:CertificateValidation
    terraform: aws_acm_certificate_validation
    logical: true
