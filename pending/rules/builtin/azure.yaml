# Most types need no rule: their ID follows the example in the provider's schema. These are the ones with
# a data-plane URL, two IDs joined, or a parent that the example does not fix.
version: 1

packages:
  azure:
    scope:
      subscription:
        config: subscriptionId
        lookup: azure:core/getClientConfig:getClientConfig
        dataSource: azurerm_client_config
        result: subscriptionId
        valid: '^[0-9a-fA-F-]{36}$'
        recorded: id
        pattern: '^/subscriptions/([^/]+)/'

rules:
  - type: azure:core/resourceGroup:ResourceGroup
    terraform: azurerm_resource_group
    id: '/subscriptions/{$subscription}/resourceGroups/{name}'

  - type: azure:containerservice/kubernetesCluster:KubernetesCluster
    terraform: azurerm_kubernetes_cluster
    id: '/subscriptions/{$subscription}/resourceGroups/{resourceGroupName}/providers/Microsoft.ContainerService/managedClusters/{name}'

  - type: azure:storage/container:Container
    terraform: azurerm_storage_container
    routes:
      - id: '{storageAccountId}/blobServices/default/containers/{name}'
      - id: 'https://{storageAccountName}.blob.core.windows.net/{name}'

  - type: azure:storage/blob:Blob
    terraform: azurerm_storage_blob
    routes:
      - id: 'https://{storageAccountName}.blob.core.windows.net/{storageContainerName}/{name}'
      - id: 'https://{storageContainerId:after(/storageAccounts/):before(/)}.blob.core.windows.net/{storageContainerId:last}/{name}'
        when: 'storageContainerId~/storageAccounts/'

  - type: azure:storage/queue:Queue
    terraform: azurerm_storage_queue
    routes:
      - id: '{storageAccountId}/queueServices/default/queues/{name}'
      - id: 'https://{storageAccountName}.queue.core.windows.net/{name}'

  - type: azure:storage/share:Share
    terraform: azurerm_storage_share
    routes:
      - id: '{storageAccountId}/fileServices/default/shares/{name}'
      - id: 'https://{storageAccountName}.file.core.windows.net/{name}'

  - type: azure:storage/table:Table
    terraform: azurerm_storage_table
    id: "https://{storageAccountName}.table.core.windows.net/Tables('{name}')"

  # The IDs of Key Vault objects end in a version that the server assigns.
  - type: azure:keyvault/secret:Secret
    terraform: azurerm_key_vault_secret
    lookup: azure:keyvault/getSecret:getSecret
    dataSource: azurerm_key_vault_secret
    args: {keyVaultId: '{keyVaultId}', name: '{name}'}
    notFound: '(?i)KeyVault Secret .* does not exist'
    proof: true

  - type: azure:keyvault/key:Key
    terraform: azurerm_key_vault_key
    lookup: azure:keyvault/getKey:getKey
    dataSource: azurerm_key_vault_key
    args: {keyVaultId: '{keyVaultId}', name: '{name}'}
    notFound: '(?i)key .* was not found in Key Vault'
    proof: true

  # A certificate that is still being issued has no version yet, so finding none proves nothing.
  - type: azure:keyvault/certificate:Certificate
    terraform: azurerm_key_vault_certificate
    lookup: azure:keyvault/getCertificate:getCertificate
    dataSource: azurerm_key_vault_certificate
    args: {keyVaultId: '{keyVaultId}', name: '{name}'}

  - type: azure:keyvault/accessPolicy:AccessPolicy
    terraform: azurerm_key_vault_access_policy
    id: '{keyVaultId}/objectId/{objectId}[/applicationId/{applicationId}]'

  - type: [azure:authorization/assignment:Assignment, azure:role/assignment:Assignment]
    terraform: azurerm_role_assignment
    routes:
      - id: '/{scope:trim(/)}/providers/Microsoft.Authorization/roleAssignments/{name}'
      - lookup: azure:pim/getRoleAssignments:getRoleAssignments
        dataSource: azurerm_role_assignments
        unless: name
        args: {scope: '{scope}', principalId: '{principalId}'}
        result: roleAssignments.roleAssignmentId
        match: [scope, roleDefinitionName, roleDefinitionId]

  - type: azure:management/lock:Lock
    terraform: azurerm_management_lock
    id: '{scope}/providers/Microsoft.Authorization/locks/{name}'

  - type: azure:eventgrid/eventSubscription:EventSubscription
    terraform: azurerm_eventgrid_event_subscription
    id: '{scope}/providers/Microsoft.EventGrid/eventSubscriptions/{name}'

  - type: azure:monitoring/diagnosticSetting:DiagnosticSetting
    terraform: azurerm_monitor_diagnostic_setting
    id: '{targetResourceId}|{name}'

  - type: azure:apimanagement/api:Api
    terraform: azurerm_api_management_api
    routes:
      - id: '/subscriptions/{$subscription}/resourceGroups/{resourceGroupName}/providers/Microsoft.ApiManagement/service/{apiManagementName}/apis/{name};rev={revision}'
      # Older providers leave the revision out.
      - id: '/subscriptions/{$subscription}/resourceGroups/{resourceGroupName}/providers/Microsoft.ApiManagement/service/{apiManagementName}/apis/{name}'
        match: revision
        proof: false

  - type: azure:appservice/customHostnameBinding:CustomHostnameBinding
    terraform: azurerm_app_service_custom_hostname_binding
    id: '/subscriptions/{$subscription}/resourceGroups/{resourceGroupName}/providers/Microsoft.Web/sites/{appServiceName}/hostNameBindings/{hostname}'

  - type: azure:compute/dataDiskAttachment:DataDiskAttachment
    terraform: azurerm_virtual_machine_data_disk_attachment
    id: '{virtualMachineId}/dataDisks/{managedDiskId:last}'

  - type: azure:network/subnetNetworkSecurityGroupAssociation:SubnetNetworkSecurityGroupAssociation
    terraform: azurerm_subnet_network_security_group_association
    id: '{subnetId}'
    match: networkSecurityGroupId

  - type: azure:network/subnetRouteTableAssociation:SubnetRouteTableAssociation
    terraform: azurerm_subnet_route_table_association
    id: '{subnetId}'
    match: routeTableId

  - type: azure:network/subnetNatGatewayAssociation:SubnetNatGatewayAssociation
    terraform: azurerm_subnet_nat_gateway_association
    id: '{subnetId}'
    match: natGatewayId

  - type: azure:network/networkInterfaceSecurityGroupAssociation:NetworkInterfaceSecurityGroupAssociation
    terraform: azurerm_network_interface_security_group_association
    id: '{networkInterfaceId}|{networkSecurityGroupId}'

  - type: azure:network/networkInterfaceBackendAddressPoolAssociation:NetworkInterfaceBackendAddressPoolAssociation
    terraform: azurerm_network_interface_backend_address_pool_association
    id: '{networkInterfaceId}/ipConfigurations/{ipConfigurationName}|{backendAddressPoolId}'

  - type: azure:network/natGatewayPublicIpAssociation:NatGatewayPublicIpAssociation
    terraform: azurerm_nat_gateway_public_ip_association
    id: '{natGatewayId}|{publicIpAddressId}'
