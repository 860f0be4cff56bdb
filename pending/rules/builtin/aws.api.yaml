# API Gateway, AppSync, Amplify and Cognito. The bridge spells restApi as restApiId.
version: 1

rules:
  # A definition is sent in a second call, and renames the API to its title until a third call restores the name.
  - type: aws:apigateway/restApi:RestApi
    terraform: aws_api_gateway_rest_api
    resend: body
    ignore: [putRestApiMode, parameters, failOnWarnings]
    routes:
      - lookup: aws:apigateway/getRestApi:getRestApi
        dataSource: aws_api_gateway_rest_api
        args: {name: '{name}'}
        result: id
        notFound: &noRestAPI no REST APIs with name
        proof: true
      - lookup: aws:apigateway/getRestApi:getRestApi
        dataSource: aws_api_gateway_rest_api
        args: {name: &title "{body:after(info):after(title):before(\n):trim(\"': \r):before(\")}"}
        result: id
        notFound: *noRestAPI
        proof: true

  # The lookup wants the whole path, which the inputs give only for a child of the root.
  - type: aws:apigateway/resource:Resource
    terraform: aws_api_gateway_resource
    lookup: aws:apigateway/getResource:getResource
    dataSource: aws_api_gateway_resource
    args: {restApiId: '{restApi|restApiId}', path: '/{pathPart}'}
    result: id
    id: '{restApi|restApiId}/{$result}'
    match: parentId

  - {type: 'aws:apigateway/method:Method', terraform: aws_api_gateway_method, id: '{restApi|restApiId}/{resourceId}/{httpMethod}'}
  - type: aws:apigateway/methodResponse:MethodResponse
    terraform: aws_api_gateway_method_response
    id: '{restApi|restApiId}/{resourceId}/{httpMethod}/{statusCode}'
  - type: aws:apigateway/integration:Integration
    terraform: aws_api_gateway_integration
    id: '{restApi|restApiId}/{resourceId}/{httpMethod}'
    present: type
  - type: aws:apigateway/integrationResponse:IntegrationResponse
    terraform: aws_api_gateway_integration_response
    id: '{restApi|restApiId}/{resourceId}/{httpMethod}/{statusCode}'
  - {type: 'aws:apigateway/stage:Stage', terraform: aws_api_gateway_stage, id: '{restApi|restApiId}/{stageName}'}
  - type: aws:apigateway/methodSettings:MethodSettings
    terraform: aws_api_gateway_method_settings
    id: '{restApi|restApiId}/{stageName}/{methodPath}'
    strict: true
  - type: aws:apigateway/restApiPolicy:RestApiPolicy
    terraform: aws_api_gateway_rest_api_policy
    id: '{restApiId}'
    present: policy
    strict: true
  - {type: 'aws:apigateway/usagePlanKey:UsagePlanKey', terraform: aws_api_gateway_usage_plan_key, id: '{usagePlanId}/{keyId}'}
  - type: aws:apigateway/domainName:DomainName
    terraform: aws_api_gateway_domain_name
    id: '{domainName}'
    unless: endpointConfiguration.types=PRIVATE
  - type: aws:apigateway/basePathMapping:BasePathMapping
    terraform: aws_api_gateway_base_path_mapping
    id: '{domainName}/[{basePath}][/{domainNameId}]'
    strict: true

  - type: aws:apigateway/model:Model
    terraform: aws_api_gateway_model
    id: '{restApi|restApiId}/{name}'
    notFound: "couldn't find resource|NotFoundException"

  - type: aws:apigateway/deployment:Deployment
    terraform: aws_api_gateway_deployment
    hint: run `aws apigateway get-deployments`; one that no stage uses does nothing, so the entry can be dropped

  - type: aws:apigateway/authorizer:Authorizer
    terraform: aws_api_gateway_authorizer
    lookup: aws:apigateway/getAuthorizers:getAuthorizers
    dataSource: aws_api_gateway_authorizers
    args: {restApiId: '{restApi|restApiId}'}
    id: '{restApi|restApiId}/{$result}'
    match: name
    proof: true

  - type: aws:apigateway/apiKey:ApiKey
    terraform: aws_api_gateway_api_key
    lookup: aws:apigateway/getApiKeys:getApiKeys
    dataSource: aws_api_gateway_api_keys
    # The answer has no items at all when the region has no keys.
    result: items.id|id
    where: name={name}
    match: name
    proof: true

  - type: aws:apigateway/vpcLink:VpcLink
    terraform: aws_api_gateway_vpc_link
    lookup: aws:apigateway/getVpcLink:getVpcLink
    dataSource: aws_api_gateway_vpc_link
    args: {name: '{name}'}
    result: id
    notFound: no API Gateway VPC link with name
    proof: true

  - type: aws:apigateway/account:Account
    terraform: aws_api_gateway_account
    hint: it only sets the account's logging role, so the entry can be dropped

  - type: aws:apigatewayv2/api:Api
    terraform: aws_apigatewayv2_api
    resend: body
    ignore: [target, routeKey, credentialsArn, failOnWarnings]
    routes:
      - lookup: aws:apigatewayv2/getApis:getApis
        dataSource: aws_apigatewayv2_apis
        args: {name: '{name}'}
        proof: true
      - lookup: aws:apigatewayv2/getApis:getApis
        dataSource: aws_apigatewayv2_apis
        args: {name: *title}
        proof: true

  - type: aws:apigatewayv2/stage:Stage
    terraform: aws_apigatewayv2_stage
    id: '{apiId}/{name}'
    notFound: "couldn't find resource|NotFoundException"
  - {type: 'aws:apigatewayv2/domainName:DomainName', terraform: aws_apigatewayv2_domain_name, id: '{domainName}'}

  - type: aws:apigatewayv2/route:Route
    terraform: aws_apigatewayv2_route
    hint: run `aws apigatewayv2 get-routes`, and adopt the one with this route key as API_ID/ROUTE_ID

  - type: aws:apigatewayv2/integration:Integration
    terraform: aws_apigatewayv2_integration
    hint: run `aws apigatewayv2 get-integrations`, and adopt one that no route uses as API_ID/INTEGRATION_ID

  - type: aws:apigatewayv2/authorizer:Authorizer
    terraform: aws_apigatewayv2_authorizer
    hint: run `aws apigatewayv2 get-authorizers`, and adopt the one of this name as API_ID/AUTHORIZER_ID

  - type: aws:apigatewayv2/apiMapping:ApiMapping
    terraform: aws_apigatewayv2_api_mapping
    hint: run `aws apigatewayv2 get-api-mappings`, and adopt the one for this stage as MAPPING_ID/DOMAIN

  - type: aws:apigatewayv2/deployment:Deployment
    terraform: aws_apigatewayv2_deployment
    hint: run `aws apigatewayv2 get-deployments`; one that no stage uses does nothing, so the entry can be dropped

  - {type: 'aws:appsync/dataSource:DataSource', terraform: aws_appsync_datasource, id: '{apiId}-{name}'}
  - {type: 'aws:appsync/resolver:Resolver', terraform: aws_appsync_resolver, id: '{apiId}-{type}-{field}'}
  - {type: 'aws:amplify/branch:Branch', terraform: aws_amplify_branch, id: '{appId}/{branchName}'}

  - type: aws:cognito/userPool:UserPool
    terraform: aws_cognito_user_pool
    lookup: aws:cognito/getUserPools:getUserPools
    dataSource: aws_cognito_user_pools
    args: {name: '{name}'}
    proof: true

  - type: aws:cognito/userPoolClient:UserPoolClient
    terraform: aws_cognito_user_pool_client
    lookup: aws:cognito/getUserPoolClients:getUserPoolClients
    dataSource: aws_cognito_user_pool_clients
    args: {userPoolId: '{userPoolId}'}
    result: clientIds
    id: '{userPoolId}/{$result}'
    match: name
    ignore: generateSecret
    proof: true

  - {type: 'aws:cognito/userPoolDomain:UserPoolDomain', terraform: aws_cognito_user_pool_domain, id: '{domain}', within: userPoolId}
  - {type: 'aws:cognito/userGroup:UserGroup', terraform: aws_cognito_user_group, id: '{userPoolId}/{name}'}
  - type: aws:cognito/user:User
    terraform: aws_cognito_user
    id: '{userPoolId}/{username}'
    ignore: ['*assword', messageAction, desiredDeliveryMediums, clientMetadata, validationData]
  - type: aws:cognito/userInGroup:UserInGroup
    terraform: aws_cognito_user_in_group
    id: '{userPoolId},{groupName},{username}'
    noImport: true
  - {type: 'aws:cognito/resourceServer:ResourceServer', terraform: aws_cognito_resource_server, id: '{userPoolId}|{identifier}'}
  - {type: 'aws:cognito/identityProvider:IdentityProvider', terraform: aws_cognito_identity_provider, id: '{userPoolId}:{providerName}'}

  - type: aws:cognito/identityPool:IdentityPool
    terraform: aws_cognito_identity_pool
    lookup: aws:cognito/getIdentityPool:getIdentityPool
    dataSource: aws_cognito_identity_pool
    args: {identityPoolName: '{identityPoolName}'}
    result: id
    notFound: no identity pool found with name
    proof: true

  - type: aws:cognito/identityPoolRoleAttachment:IdentityPoolRoleAttachment
    terraform: aws_cognito_identity_pool_roles_attachment
    id: '{identityPoolId}'
    present: roles
    strict: true
