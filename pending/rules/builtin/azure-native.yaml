# The provider's schema gives nearly every type's path. These have a path that starts with another
# resource's, or that the schema shows for one example only.
version: 1

packages:
  azure-native:
    scope:
      subscription:
        config: subscriptionId
        lookup: azure-native:authorization:getClientConfig
        result: subscriptionId
        valid: '^[0-9a-fA-F-]{36}$'
        recorded: id
        pattern: '^/subscriptions/([^/]+)/'
    ignore: azureApiVersion

rules:
  - type: azure-native:resources:ResourceGroup
    id: '/subscriptions/{$subscription}/resourceGroups/{resourceGroupName}'

  - type: azure-native:authorization:RoleAssignment
    id: '/{scope:trim(/)}/providers/Microsoft.Authorization/roleAssignments/{roleAssignmentName}'

  - type: [azure-native:dns:RecordSet, azure-native:network:RecordSet]
    id: '/subscriptions/{$subscription}/resourceGroups/{resourceGroupName}/providers/Microsoft.Network/dnsZones/{zoneName}/{recordType}/{relativeRecordSetName}'

  - type: [azure-native:privatedns:PrivateRecordSet, azure-native:network:PrivateRecordSet]
    id: '/subscriptions/{$subscription}/resourceGroups/{resourceGroupName}/providers/Microsoft.Network/privateDnsZones/{privateZoneName}/{recordType}/{relativeRecordSetName}'
