# What all AWS types share. The rules are in the aws.TOPIC.yaml files.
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
