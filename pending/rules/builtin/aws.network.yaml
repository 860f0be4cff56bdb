# VPCs and what is in them. The server assigns most IDs, so most routes are searches.
# A search by tags is proof only for types whose create call carries the tags, as it has since 2020.
version: 1

rules:
  - type: aws:ec2/vpc:Vpc
    terraform: aws_vpc
    lookup: aws:ec2/getVpcs:getVpcs
    dataSource: aws_vpcs
    filters: {cidr: '[{cidrBlock}]', 'tag:*': '[{tags}]', is-default: 'false'}
    match: cidrBlock
    proof: true

  - type: aws:ec2/subnet:Subnet
    terraform: aws_subnet
    routes:
      - lookup: aws:ec2/getSubnets:getSubnets
        dataSource: aws_subnets
        filters: {vpc-id: '{vpcId}', cidr-block: '{cidrBlock}'}
        match: cidrBlock
        proof: true
      - lookup: aws:ec2/getSubnets:getSubnets
        dataSource: aws_subnets
        unless: cidrBlock
        filters: {vpc-id: '{vpcId}', ipv6-cidr-block-association.ipv6-cidr-block: '{ipv6CidrBlock}'}
        match: ipv6CidrBlock
        proof: true

  # It is attached in a second call, so only the search without the VPC is complete.
  - type: aws:ec2/internetGateway:InternetGateway
    terraform: aws_internet_gateway
    routes:
      - lookup: aws:ec2/getInternetGateway:getInternetGateway
        dataSource: aws_internet_gateway
        filters: {attachment.vpc-id: '{vpcId}'}
        result: id
        match: vpcId
      - lookup: aws:ec2/getInternetGateway:getInternetGateway
        dataSource: aws_internet_gateway
        filters: {'tag:*': '[{tags}]'}
        result: id
        match: vpcId
        proof: true

  - type: aws:ec2/internetGatewayAttachment:InternetGatewayAttachment
    terraform: aws_internet_gateway_attachment
    id: '{internetGatewayId}:{vpcId}'

  - type: aws:ec2/natGateway:NatGateway
    terraform: aws_nat_gateway
    lookup: aws:ec2/getNatGateways:getNatGateways
    dataSource: aws_nat_gateways
    filters: {subnet-id: '[{subnetId}]', vpc-id: '[{vpcId}]', state: [pending, available]}
    match: connectivityType
    ready: networkInterfaceId|routeTableId
    proof: true

  # Before version 6, which added both inputs, the provider could leave an address without its tags.
  - type: aws:ec2/eip:Eip
    terraform: aws_eip
    routes:
      - lookup: aws:ec2/getEips:getEips
        dataSource: aws_eips
        when: tagsAll|domain
        filters: {'tag:*': '[{tags}]'}
        result: allocationIds
        within: [instance, networkInterface]
        proof: true
      - lookup: aws:ec2/getEips:getEips
        dataSource: aws_eips
        unless: tagsAll|domain
        result: allocationIds
        within: [instance, networkInterface]
        proof: true

  - type: aws:ec2/eipAssociation:EipAssociation
    terraform: aws_eip_association
    lookup: aws:ec2/getElasticIp:getElasticIp
    dataSource: aws_eip
    filters: {allocation-id: '{allocationId}'}
    result: associationId
    match: [instanceId, networkInterfaceId]
    ignore: allowReassociation

  # The main route table comes with the VPC, and reads just like a new one.
  - type: aws:ec2/routeTable:RouteTable
    terraform: aws_route_table
    lookup: aws:ec2/getRouteTables:getRouteTables
    dataSource: aws_route_tables
    filters: {vpc-id: '{vpcId}', 'tag:*': '[{tags}]'}
    excluding: {lookup: 'aws:ec2/getVpc:getVpc', dataSource: aws_vpc, args: {id: '{vpcId}'}, result: mainRouteTableId}
    proof: true

  - type: aws:ec2/route:Route
    terraform: aws_route
    id: '{routeTableId}_{destinationCidrBlock|destinationIpv6CidrBlock|destinationPrefixListId}'
    strict: true

  - type: aws:ec2/routeTableAssociation:RouteTableAssociation
    terraform: aws_route_table_association
    id: '{subnetId|gatewayId}/{routeTableId}'
    notFound: (?i)no association found

  - type: aws:ec2/mainRouteTableAssociation:MainRouteTableAssociation
    terraform: aws_main_route_table_association
    hint: check the VPC's main route table; if it is the new one, the original can no longer be recorded

  - type: aws:ec2/securityGroup:SecurityGroup
    terraform: aws_security_group
    ignore: revokeRulesOnDelete
    routes:
      - lookup: aws:ec2/getSecurityGroups:getSecurityGroups
        dataSource: aws_security_groups
        filters: {group-name: '{name}', vpc-id: '[{vpcId}]'}
        notFound: returned no results
        proof: true
      # Without a name, the provider adds 26 characters to a prefix.
      - lookup: aws:ec2/getSecurityGroups:getSecurityGroups
        dataSource: aws_security_groups
        unless: name
        filters: {vpc-id: '[{vpcId}]'}
        present: 'name~[0-9a-f]{26}$'
        match: [namePrefix, description]
        proof: true

  # The ID holds the protocol and the ports, which come back in another form ("all" as -1).
  - type: aws:ec2/securityGroupRule:SecurityGroupRule
    terraform: aws_security_group_rule
    ignore: [protocol, fromPort, toPort]
    routes:
      - id: '{securityGroupId}_{type}_{protocol:lower}_{fromPort}_{toPort}[_{cidrBlocks:join(_)}][_{ipv6CidrBlocks:join(_)}][_{prefixListIds:join(_)}][_{sourceSecurityGroupId}]'
        unless: self
      - id: '{securityGroupId}_{type}_{protocol:lower}_{fromPort}_{toPort}[_{prefixListIds:join(_)}]_self'
        when: self

  # The lookup lists both directions, and a rule of the other one reads as gone.
  - type: aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule
    terraform: aws_vpc_security_group_ingress_rule
    routes: &groupRule
      - lookup: aws:vpc/getSecurityGroupRules:getSecurityGroupRules
        dataSource: aws_vpc_security_group_rules
        when: 'ipProtocol~^(tcp|udp|icmp|icmpv6|-1)$'
        filters: {group-id: '{securityGroupId}'}
        lingers: true
        present: ['cidrIpv4=[{cidrIpv4}]', 'cidrIpv6=[{cidrIpv6}]', 'prefixListId=[{prefixListId}]']
        match: [ipProtocol, fromPort, toPort, referencedSecurityGroupId]
        proof: true

  - type: aws:vpc/securityGroupEgressRule:SecurityGroupEgressRule
    terraform: aws_vpc_security_group_egress_rule
    routes: *groupRule

  - type: aws:ec2/networkAcl:NetworkAcl
    terraform: aws_network_acl
    lookup: aws:ec2/getNetworkAcls:getNetworkAcls
    dataSource: aws_network_acls
    filters: {vpc-id: '{vpcId}', default: 'false', 'tag:*': '[{tags}]'}
    proof: true

  - type: aws:ec2/networkAclRule:NetworkAclRule
    terraform: aws_network_acl_rule
    id: "{networkAclId}:{ruleNumber}:{protocol}:{egress|'false'}"
    ignore: protocol

  # Only a loose interface can be told from those that instances and services bring along.
  - type: aws:ec2/networkInterface:NetworkInterface
    terraform: aws_network_interface
    lookup: aws:ec2/getNetworkInterfaces:getNetworkInterfaces
    dataSource: aws_network_interfaces
    unless: attachments
    filters: {subnet-id: '{subnetId}', status: available, description: '[{description}]'}
    match: privateIps
    proof: true

  - type: aws:ec2/networkInterfaceSecurityGroupAttachment:NetworkInterfaceSecurityGroupAttachment
    terraform: aws_network_interface_sg_attachment
    id: '{networkInterfaceId}_{securityGroupId}'
    notFound: is not attached

  - type: aws:ec2/vpcEndpoint:VpcEndpoint
    terraform: aws_vpc_endpoint
    lookup: aws:ec2/getVpcEndpoint:getVpcEndpoint
    dataSource: aws_vpc_endpoint
    args: {vpcId: '{vpcId}', serviceName: '{serviceName}'}
    filters: {vpc-endpoint-type: "{vpcEndpointType|'Gateway'}"}
    result: id
    lingers: true
    ignore: autoAccept
    proof: true

  - type: aws:ec2/vpcEndpointRouteTableAssociation:VpcEndpointRouteTableAssociation
    terraform: aws_vpc_endpoint_route_table_association
    id: '{vpcEndpointId}/{routeTableId}'
  - type: aws:ec2/vpcEndpointSubnetAssociation:VpcEndpointSubnetAssociation
    terraform: aws_vpc_endpoint_subnet_association
    id: '{vpcEndpointId}/{subnetId}'

  - type: aws:ec2/vpcPeeringConnection:VpcPeeringConnection
    terraform: aws_vpc_peering_connection
    lookup: aws:ec2/getVpcPeeringConnections:getVpcPeeringConnections
    dataSource: aws_vpc_peering_connections
    filters:
      requester-vpc-info.vpc-id: '{vpcId}'
      accepter-vpc-info.vpc-id: '{peerVpcId}'
      status-code: [initiating-request, pending-acceptance, provisioning, active]
    ready: acceptStatus=active
    ignore: autoAccept
    proof: true

  - type: aws:ec2/vpcPeeringConnectionAccepter:VpcPeeringConnectionAccepter
    terraform: aws_vpc_peering_connection_accepter
    id: '{vpcPeeringConnectionId}'
    present: acceptStatus!=pending-acceptance
    ignore: autoAccept

  - type: aws:ec2/vpcDhcpOptions:VpcDhcpOptions
    terraform: aws_vpc_dhcp_options
    routes:
      - &options
        lookup: aws:ec2/getVpcDhcpOptions:getVpcDhcpOptions
        dataSource: aws_vpc_dhcp_options
        filters: {'tag:*': '{tags}'}
        result: id
      - {<<: *options, filters: {value: '{domainName}'}, proof: true}

  # Every VPC has an association, with the default options at first.
  - type: aws:ec2/vpcDhcpOptionsAssociation:VpcDhcpOptionsAssociation
    terraform: aws_vpc_dhcp_options_association
    id: '{vpcId}'
    present: dhcpOptionsId={dhcpOptionsId}

  - type: aws:ec2/vpcIpv4CidrBlockAssociation:VpcIpv4CidrBlockAssociation
    terraform: aws_vpc_ipv4_cidr_block_association
    lookup: aws:ec2/getVpc:getVpc
    dataSource: aws_vpc
    args: {id: '{vpcId}'}
    result: cidrBlockAssociations.associationId
    where: ['cidrBlock={cidrBlock}', 'state~^associat']

  # Not proof: the name filter misses existing lists on moto, and has not been tried on AWS.
  - type: aws:ec2/managedPrefixList:ManagedPrefixList
    terraform: aws_ec2_managed_prefix_list
    lookup: aws:ec2/getManagedPrefixLists:getManagedPrefixLists
    dataSource: aws_ec2_managed_prefix_lists
    filters: {prefix-list-name: '{name}'}
    match: name
    lingers: true

  - type: aws:ec2/managedPrefixListEntry:ManagedPrefixListEntry
    terraform: aws_ec2_managed_prefix_list_entry
    id: '{prefixListId},{cidr}'

  - type: aws:ec2/customerGateway:CustomerGateway
    terraform: aws_customer_gateway
    lookup: aws:ec2/getCustomerGateway:getCustomerGateway
    dataSource: aws_customer_gateway
    filters: {ip-address: '{ipAddress}', state: [pending, available]}
    result: id
    match: bgpAsn
    proof: true

  - type: aws:ec2/vpnGateway:VpnGateway
    terraform: aws_vpn_gateway
    lookup: aws:ec2/getVpnGateway:getVpnGateway
    dataSource: aws_vpn_gateway
    filters: {'tag:*': '[{tags}]', state: [pending, available]}
    result: id
    match: vpcId
    proof: true

  - type: aws:ec2/vpnConnection:VpnConnection
    terraform: aws_vpn_connection
    lookup: aws:vpn/getConnection:getConnection
    dataSource: aws_vpn_connection
    filters:
      customer-gateway-id: '{customerGatewayId}'
      vpn-gateway-id: '[{vpnGatewayId}]'
      transit-gateway-id: '[{transitGatewayId}]'
      state: [pending, available]
    result: vpnConnectionId
    proof: true

  - type: aws:ec2transitgateway/transitGateway:TransitGateway
    terraform: aws_ec2_transit_gateway
    lookup: aws:ec2transitgateway/getTransitGateway:getTransitGateway
    dataSource: aws_ec2_transit_gateway
    filters: {'tag:*': '[{tags}]', state: [pending, available, modifying]}
    result: id
    proof: true

  - type: aws:ec2transitgateway/vpcAttachment:VpcAttachment
    terraform: aws_ec2_transit_gateway_vpc_attachment
    lookup: aws:ec2transitgateway/getVpcAttachments:getVpcAttachments
    dataSource: aws_ec2_transit_gateway_vpc_attachments
    filters:
      transit-gateway-id: '{transitGatewayId}'
      vpc-id: '{vpcId}'
      state: [initiating, initiatingRequest, pendingAcceptance, pending, available, modifying]
    match: vpcId
    proof: true

  - type: aws:ec2transitgateway/routeTable:RouteTable
    terraform: aws_ec2_transit_gateway_route_table
    lookup: aws:ec2/getTransitGatewayRouteTables:getTransitGatewayRouteTables
    dataSource: aws_ec2_transit_gateway_route_tables
    filters: {transit-gateway-id: '{transitGatewayId}', 'tag:*': '[{tags}]'}
    present: '!defaultAssociationRouteTable|defaultPropagationRouteTable'
    lingers: true
    proof: true

  - type: aws:ec2transitgateway/route:Route
    terraform: aws_ec2_transit_gateway_route
    id: '{transitGatewayRouteTableId}_{destinationCidrBlock}'
    strict: true
  - type: aws:ec2transitgateway/routeTableAssociation:RouteTableAssociation
    terraform: aws_ec2_transit_gateway_route_table_association
    id: '{transitGatewayRouteTableId}_{transitGatewayAttachmentId}'
    ignore: replaceExistingAssociation
  - type: aws:ec2transitgateway/routeTablePropagation:RouteTablePropagation
    terraform: aws_ec2_transit_gateway_route_table_propagation
    id: '{transitGatewayRouteTableId}_{transitGatewayAttachmentId}'

  - type: aws:networkfirewall/firewall:Firewall
    terraform: aws_networkfirewall_firewall
    id: 'arn:{$partition}:network-firewall:{$region}:{$account}:firewall/{name}'
    within: vpcId
  - type: aws:networkfirewall/firewallPolicy:FirewallPolicy
    terraform: aws_networkfirewall_firewall_policy
    id: 'arn:{$partition}:network-firewall:{$region}:{$account}:firewall-policy/{name}'
  - type: aws:networkfirewall/ruleGroup:RuleGroup
    terraform: aws_networkfirewall_rule_group
    id: 'arn:{$partition}:network-firewall:{$region}:{$account}:{type:lower}-rulegroup/{name}'

  # These take over what AWS made. A resource that does not yet show the inputs stays unknown.
  - type: aws:ec2/defaultVpc:DefaultVpc
    terraform: aws_default_vpc
    lookup: aws:ec2/getVpc:getVpc
    dataSource: aws_vpc
    args: {default: true}
    result: id
    strict: true

  - type: aws:ec2/defaultSubnet:DefaultSubnet
    terraform: aws_default_subnet
    lookup: aws:ec2/getSubnets:getSubnets
    dataSource: aws_subnets
    filters: {availability-zone: '{availabilityZone}', default-for-az: 'true'}
    strict: true

  - type: aws:ec2/defaultSecurityGroup:DefaultSecurityGroup
    terraform: aws_default_security_group
    lookup: aws:ec2/getSecurityGroups:getSecurityGroups
    dataSource: aws_security_groups
    filters: {vpc-id: '{vpcId}', group-name: default}
    strict: true
    ignore: revokeRulesOnDelete

  - {type: 'aws:ec2/defaultNetworkAcl:DefaultNetworkAcl', terraform: aws_default_network_acl, id: '{defaultNetworkAclId}', strict: true}
