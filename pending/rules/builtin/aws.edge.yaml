# Load balancers, DNS, certificates, CloudFront and WAF.
version: 1

rules:
  - type:
      - aws:lb/loadBalancer:LoadBalancer
      - aws:alb/loadBalancer:LoadBalancer
      - aws:elasticloadbalancingv2/loadBalancer:LoadBalancer
      - aws:applicationloadbalancing/loadBalancer:LoadBalancer
    terraform: [aws_lb, aws_alb]
    lookup: aws:lb/getLoadBalancer:getLoadBalancer
    dataSource: aws_lb
    args: {name: '{name}'}
    result: arn
    notFound: LoadBalancerNotFound|Search returned 0 results
    within: [subnets, subnetMappings.subnetId, securityGroups]
    proof: true

  - type:
      - aws:lb/targetGroup:TargetGroup
      - aws:alb/targetGroup:TargetGroup
      - aws:elasticloadbalancingv2/targetGroup:TargetGroup
      - aws:applicationloadbalancing/targetGroup:TargetGroup
    terraform: [aws_lb_target_group, aws_alb_target_group]
    lookup: aws:lb/getTargetGroup:getTargetGroup
    dataSource: aws_lb_target_group
    args: {name: '{name}'}
    result: arn
    notFound: TargetGroupNotFound|Search returned 0 results
    within: vpcId
    proof: true

  - type:
      - aws:lb/listener:Listener
      - aws:alb/listener:Listener
      - aws:elasticloadbalancingv2/listener:Listener
      - aws:applicationloadbalancing/listener:Listener
    terraform: [aws_lb_listener, aws_alb_listener]
    lookup: aws:lb/getListener:getListener
    dataSource: aws_lb_listener
    args: {loadBalancerArn: '{loadBalancerArn}', port: '{port}'}
    result: arn
    notFound: Search returned 0 results|no listener exists
    match: port
    proof: true

  - type:
      - aws:lb/listenerRule:ListenerRule
      - aws:alb/listenerRule:ListenerRule
      - aws:elasticloadbalancingv2/listenerRule:ListenerRule
      - aws:applicationloadbalancing/listenerRule:ListenerRule
    terraform: [aws_lb_listener_rule, aws_alb_listener_rule]
    lookup: aws:lb/getListenerRule:getListenerRule
    dataSource: aws_lb_listener_rule
    args: {listenerArn: '{listenerArn}', priority: '{priority}'}
    result: arn
    match: priority
    proof: true

  - type:
      - aws:lb/listenerCertificate:ListenerCertificate
      - aws:alb/listenerCertificate:ListenerCertificate
      - aws:elasticloadbalancingv2/listenerCertificate:ListenerCertificate
      - aws:applicationloadbalancing/listenerCertificate:ListenerCertificate
    terraform: [aws_lb_listener_certificate, aws_alb_listener_certificate]
    id: '{listenerArn}_{certificateArn}'

  # Most providers cannot import it, and none looks at its ID.
  - type:
      - aws:lb/targetGroupAttachment:TargetGroupAttachment
      - aws:alb/targetGroupAttachment:TargetGroupAttachment
      - aws:elasticloadbalancingv2/targetGroupAttachment:TargetGroupAttachment
      - aws:applicationloadbalancing/targetGroupAttachment:TargetGroupAttachment
    terraform: [aws_lb_target_group_attachment, aws_alb_target_group_attachment]
    id: '{targetGroupArn},{targetId}[,{port}]'
    noImport: true

  - type: [aws:elb/loadBalancer:LoadBalancer, aws:elasticloadbalancing/loadBalancer:LoadBalancer]
    terraform: aws_elb
    id: '{name}'
    within: [subnets, securityGroups]

  - type: [aws:elb/attachment:Attachment, aws:elasticloadbalancing/attachment:Attachment]
    terraform: aws_elb_attachment
    id: '{elb}/{instance}'
    noImport: true

  - type: aws:globalaccelerator/accelerator:Accelerator
    terraform: aws_globalaccelerator_accelerator
    lookup: aws:globalaccelerator/getAccelerator:getAccelerator
    dataSource: aws_globalaccelerator_accelerator
    args: {name: '{name}'}
    result: arn

  - type: aws:acm/certificate:Certificate
    terraform: aws_acm_certificate
    lookup: aws:acm/getCertificate:getCertificate
    dataSource: aws_acm_certificate
    args:
      domain: '{domainName:lower}'
      keyTypes: ["{keyAlgorithm|'RSA_2048'}"]
      statuses: [PENDING_VALIDATION, ISSUED, INACTIVE, FAILED]
    result: arn
    notFound: (?i)no (ACM )?certificate (matching|for) domain
    match: domainName
    stuck: status=FAILED
    hint: if the request has failed, delete the certificate and drop the entry
    proof: true

  - type: aws:acm/certificateValidation:CertificateValidation
    terraform: aws_acm_certificate_validation
    logical: true

  # A private zone joins all its VPCs but one in later calls, so only the search by name is complete.
  - type: aws:route53/zone:Zone
    terraform: aws_route53_zone
    routes:
      - lookup: aws:route53/getZone:getZone
        dataSource: aws_route53_zone
        args: {name: '{name:lower:trim(.)}', privateZone: true, vpcId: '{vpcs.0.vpcId}'}
        result: zoneId
        within: vpcs.vpcId
      - lookup: aws:route53/getZone:getZone
        dataSource: aws_route53_zone
        when: vpcs
        args: {name: '{name:lower:trim(.)}', privateZone: true}
        result: zoneId
        within: vpcs.vpcId
        proof: true
      - lookup: aws:route53/getZone:getZone
        dataSource: aws_route53_zone
        unless: vpcs
        args: {name: '{name:lower:trim(.)}'}
        result: zoneId
        proof: true

  - type: aws:route53/record:Record
    terraform: aws_route53_record
    id: '{zoneId:last}_[{name:lower}]_{type}[_{setIdentifier}]'
    strict: true
    ignore: allowOverwrite
    resend: name

  - {type: 'aws:route53/zoneAssociation:ZoneAssociation', terraform: aws_route53_zone_association, id: '{zoneId}:{vpcId}'}

  - type: aws:route53/resolverEndpoint:ResolverEndpoint
    terraform: aws_route53_resolver_endpoint
    lookup: aws:route53/getResolverEndpoint:getResolverEndpoint
    dataSource: aws_route53_resolver_endpoint
    filters: {Name: '{name}'}
    result: id
    notFound: returned no results|no Route53 Resolver Endpoint matched
    within: [securityGroupIds, ipAddresses.subnetId]
    match: name
    proof: true

  - type: aws:route53/resolverRule:ResolverRule
    terraform: aws_route53_resolver_rule
    lookup: aws:route53/getResolverRule:getResolverRule
    dataSource: aws_route53_resolver_rule
    args: {name: '{name}'}
    result: id
    notFound: no Route53 Resolver Rules matched
    within: resolverEndpointId
    match: name
    proof: true

  # An import wants the VPC and only repeats it, which would pass for a tie.
  - type: aws:servicediscovery/privateDnsNamespace:PrivateDnsNamespace
    terraform: aws_service_discovery_private_dns_namespace
    lookup: aws:servicediscovery/getDnsNamespace:getDnsNamespace
    dataSource: aws_service_discovery_dns_namespace
    args: {name: '{name}', type: DNS_PRIVATE}
    result: id
    noImport: true

  - type: aws:servicediscovery/publicDnsNamespace:PublicDnsNamespace
    terraform: aws_service_discovery_public_dns_namespace
    lookup: aws:servicediscovery/getDnsNamespace:getDnsNamespace
    dataSource: aws_service_discovery_dns_namespace
    args: {name: '{name}', type: DNS_PUBLIC}
    result: id

  - type: aws:servicediscovery/httpNamespace:HttpNamespace
    terraform: aws_service_discovery_http_namespace
    lookup: aws:servicediscovery/getHttpNamespace:getHttpNamespace
    dataSource: aws_service_discovery_http_namespace
    args: {name: '{name}'}
    result: id

  - type: aws:servicediscovery/service:Service
    terraform: aws_service_discovery_service
    lookup: aws:servicediscovery/getService:getService
    dataSource: aws_service_discovery_service
    args: {name: '{name}', namespaceId: '{namespaceId|dnsConfig.namespaceId}'}
    result: id
    proof: true

  - {type: 'aws:cloudfront/function:Function', terraform: aws_cloudfront_function, id: '{name}', ignore: publish}
  - {type: 'aws:cloudfront/keyValueStore:KeyValueStore', terraform: aws_cloudfront_key_value_store, id: '{name}'}

  - type: aws:cloudfront/cachePolicy:CachePolicy
    terraform: aws_cloudfront_cache_policy
    lookup: aws:cloudfront/getCachePolicy:getCachePolicy
    dataSource: aws_cloudfront_cache_policy
    args: {name: '{name}'}
    result: id
    notFound: no matching CloudFront
    proof: true

  - type: aws:cloudfront/originRequestPolicy:OriginRequestPolicy
    terraform: aws_cloudfront_origin_request_policy
    lookup: aws:cloudfront/getOriginRequestPolicy:getOriginRequestPolicy
    dataSource: aws_cloudfront_origin_request_policy
    args: {name: '{name}'}
    result: id
    notFound: no matching CloudFront
    proof: true

  - type: aws:cloudfront/responseHeadersPolicy:ResponseHeadersPolicy
    terraform: aws_cloudfront_response_headers_policy
    lookup: aws:cloudfront/getResponseHeadersPolicy:getResponseHeadersPolicy
    dataSource: aws_cloudfront_response_headers_policy
    args: {name: '{name}'}
    result: id
    notFound: no matching CloudFront
    proof: true

  - type: aws:cloudfront/originAccessIdentity:OriginAccessIdentity
    terraform: aws_cloudfront_origin_access_identity
    lookup: aws:cloudfront/getOriginAccessIdentities:getOriginAccessIdentities
    dataSource: aws_cloudfront_origin_access_identities
    args: {comments: ['{comment}']}
    match: comment
    proof: true

  - type: aws:cloudfront/originAccessControl:OriginAccessControl
    terraform: aws_cloudfront_origin_access_control
    hint: run `aws cloudfront list-origin-access-controls`, and adopt the one of this name by its ID

  - type: aws:wafv2/webAcl:WebAcl
    terraform: aws_wafv2_web_acl
    lookup: aws:wafv2/getWebAcl:getWebAcl
    dataSource: aws_wafv2_web_acl
    args: &wafName {name: '{name}', scope: '{scope}'}
    result: id
    id: &wafID '{$result}/{name}/{scope}'
    notFound: &wafNone WAFv2 .* not found for name
    proof: true

  - type: aws:wafv2/ruleGroup:RuleGroup
    terraform: aws_wafv2_rule_group
    lookup: aws:wafv2/getRuleGroup:getRuleGroup
    dataSource: aws_wafv2_rule_group
    args: *wafName
    result: id
    id: *wafID
    notFound: *wafNone
    proof: true

  - type: aws:wafv2/ipSet:IpSet
    terraform: aws_wafv2_ip_set
    lookup: aws:wafv2/getIpSet:getIpSet
    dataSource: aws_wafv2_ip_set
    args: *wafName
    result: id
    id: *wafID
    notFound: *wafNone
    proof: true

  - type: aws:wafv2/regexPatternSet:RegexPatternSet
    terraform: aws_wafv2_regex_pattern_set
    lookup: aws:wafv2/getRegexPatternSet:getRegexPatternSet
    dataSource: aws_wafv2_regex_pattern_set
    args: *wafName
    result: id
    id: *wafID
    notFound: *wafNone
    proof: true

  - type: aws:wafv2/webAclAssociation:WebAclAssociation
    terraform: aws_wafv2_web_acl_association
    id: '{webAclArn},{resourceArn}'
    strict: true
  - type: aws:wafv2/webAclLoggingConfiguration:WebAclLoggingConfiguration
    terraform: aws_wafv2_web_acl_logging_configuration
    id: '{resourceArn}'
    strict: true
