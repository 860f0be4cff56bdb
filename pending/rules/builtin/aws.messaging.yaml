# Queues, topics, streams, events and mail.
version: 1

rules:
  # The lookup gives the URL as a create records it, also behind another endpoint, where an import refuses it.
  # It also says at once that a queue is missing, where a read waits 40 seconds.
  - type: aws:sqs/queue:Queue
    terraform: aws_sqs_queue
    lookup: aws:sqs/getQueue:getQueue
    dataSource: aws_sqs_queue
    args: {name: '{name}'}
    result: id
    notFound: NonExistentQueue|QueueDoesNotExist
    noImport: true
    proof: true

  - type: aws:sqs/queuePolicy:QueuePolicy
    terraform: aws_sqs_queue_policy
    id: '{queueUrl}'
    noImport: true
    present: policy

  - type: aws:sqs/redrivePolicy:RedrivePolicy
    terraform: aws_sqs_queue_redrive_policy
    id: '{queueUrl}'
    noImport: true
    present: redrivePolicy

  - type: aws:sqs/redriveAllowPolicy:RedriveAllowPolicy
    terraform: aws_sqs_queue_redrive_allow_policy
    id: '{queueUrl}'
    noImport: true
    present: redriveAllowPolicy

  - {type: 'aws:sns/topic:Topic', terraform: aws_sns_topic, id: 'arn:{$partition}:sns:{$region}:{$account}:{name}'}

  # Every topic starts with a default policy, whose statement some programs copy.
  - type: aws:sns/topicPolicy:TopicPolicy
    terraform: aws_sns_topic_policy
    routes:
      - {id: '{arn}', unless: policy~__default_statement_ID, present: policy!~__default_statement_ID, strict: true}
      - {id: '{arn}', when: policy~__default_statement_ID, strict: true}

  - type: aws:sns/topicSubscription:TopicSubscription
    terraform: aws_sns_topic_subscription
    hint: run `aws sns list-subscriptions-by-topic`; subscribing again gives the same subscription, so the entry can be dropped

  # Importing a missing stream fails, in words that vary with the version. A refresh says that it is gone.
  - type: aws:kinesis/stream:Stream
    terraform: aws_kinesis_stream
    id: 'arn:{$partition}:kinesis:{$region}:{$account}:stream/{name}'
    noImport: true
    ignore: enforceConsumerDeletion

  - type: aws:kinesis/streamConsumer:StreamConsumer
    terraform: aws_kinesis_stream_consumer
    lookup: aws:kinesis/getStreamConsumer:getStreamConsumer
    dataSource: aws_kinesis_stream_consumer
    args: {streamArn: '{streamArn}', name: '{name}'}
    result: arn
    proof: true

  - type: aws:kinesis/firehoseDeliveryStream:FirehoseDeliveryStream
    terraform: aws_kinesis_firehose_delivery_stream
    id: 'arn:{$partition}:firehose:{$region}:{$account}:deliverystream/{name}'
  - type: aws:sfn/stateMachine:StateMachine
    terraform: aws_sfn_state_machine
    id: 'arn:{$partition}:states:{$region}:{$account}:stateMachine:{name}'
    ignore: publish
  - {type: 'aws:sfn/activity:Activity', terraform: aws_sfn_activity, id: 'arn:{$partition}:states:{$region}:{$account}:activity:{name}'}
  - {type: 'aws:scheduler/schedule:Schedule', terraform: aws_scheduler_schedule, id: "{groupName|'default'}/{name}"}
  - {type: 'aws:scheduler/scheduleGroup:ScheduleGroup', terraform: aws_scheduler_schedule_group, id: '{name}'}
  - {type: 'aws:pipes/pipe:Pipe', terraform: aws_pipes_pipe, id: '{name}'}

  # On the default bus, the recorded ID has no bus in it.
  - type: aws:cloudwatch/eventRule:EventRule
    terraform: aws_cloudwatch_event_rule
    routes:
      - {id: '[{eventBusName}/]{name}', unless: eventBusName=default}
      - {id: '{name}', when: eventBusName=default}

  - type: aws:cloudwatch/eventPermission:EventPermission
    terraform: aws_cloudwatch_event_permission
    routes:
      - {id: '[{eventBusName}/]{statementId}', unless: eventBusName=default}
      - {id: '{statementId}', when: eventBusName=default}

  - {type: 'aws:cloudwatch/eventTarget:EventTarget', terraform: aws_cloudwatch_event_target, id: '[{eventBusName}/]{rule}/{targetId}'}
  - {type: 'aws:cloudwatch/eventBus:EventBus', terraform: aws_cloudwatch_event_bus, id: '{name}'}
  - type: aws:cloudwatch/eventBusPolicy:EventBusPolicy
    terraform: aws_cloudwatch_event_bus_policy
    id: "{eventBusName|'default'}"
    present: policy
    strict: true
  - {type: 'aws:cloudwatch/eventArchive:EventArchive', terraform: aws_cloudwatch_event_archive, id: '{name}', within: eventSourceArn}
  - type: aws:cloudwatch/eventConnection:EventConnection
    terraform: aws_cloudwatch_event_connection
    id: '{name}'
    ignore: authParameters
  - type: aws:cloudwatch/eventApiDestination:EventApiDestination
    terraform: aws_cloudwatch_event_api_destination
    id: '{name}'
    within: connectionArn

  - {type: 'aws:ses/domainIdentity:DomainIdentity', terraform: aws_ses_domain_identity, id: '{domain}'}
  - {type: 'aws:ses/domainDkim:DomainDkim', terraform: aws_ses_domain_dkim, id: '{domain}', present: dkimTokens}
  - {type: 'aws:ses/mailFrom:MailFrom', terraform: aws_ses_domain_mail_from, id: '{domain}', present: mailFromDomain, strict: true}
  - {type: 'aws:ses/emailIdentity:EmailIdentity', terraform: aws_ses_email_identity, id: '{email}'}
  - {type: 'aws:ses/configurationSet:ConfigurationSet', terraform: aws_ses_configuration_set, id: '{name}'}
  - {type: 'aws:ses/template:Template', terraform: aws_ses_template, id: '{name}'}
  - {type: 'aws:ses/receiptRuleSet:ReceiptRuleSet', terraform: aws_ses_receipt_rule_set, id: '{ruleSetName}'}
  - {type: 'aws:ses/receiptRule:ReceiptRule', terraform: aws_ses_receipt_rule, id: '{ruleSetName}:{name}', ignore: after}
  - {type: 'aws:sesv2/emailIdentity:EmailIdentity', terraform: aws_sesv2_email_identity, id: '{emailIdentity}'}
  - {type: 'aws:sesv2/configurationSet:ConfigurationSet', terraform: aws_sesv2_configuration_set, id: '{configurationSetName}'}
