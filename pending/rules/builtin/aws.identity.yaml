# IAM, keys, secrets and parameters.
version: 1

rules:
  - type: aws:iam/role:Role
    terraform: aws_iam_role
    routes:
      - id: '{name}'
      # Without a name, the provider adds 26 characters to a prefix.
      - lookup: aws:iam/getRoles:getRoles
        dataSource: aws_iam_roles
        unless: name
        args: {nameRegex: '[0-9a-f]\{26\}$'}
        result: names
        contains: "{namePrefix|'terraform-'}"
        proof: true

  - type: aws:iam/rolePolicy:RolePolicy
    terraform: aws_iam_role_policy
    routes:
      - id: '{role:last}:{name}'
      - lookup: aws:iam/getRolePolicies:getRolePolicies
        dataSource: aws_iam_role_policies
        unless: name
        args: {roleName: '{role:last}'}
        result: policyNames
        contains: '[{namePrefix}]'
        id: '{role:last}:{$result}'
        present: 'name~[0-9a-f]{26}$'
        proof: true

  - {type: 'aws:iam/policy:Policy', terraform: aws_iam_policy, id: "arn:{$partition}:iam::{$account}:policy{path|'/'}{name}"}
  - {type: 'aws:iam/rolePolicyAttachment:RolePolicyAttachment', terraform: aws_iam_role_policy_attachment, id: '{role}/{policyArn}'}
  - {type: 'aws:iam/instanceProfile:InstanceProfile', terraform: aws_iam_instance_profile, id: '{name}'}
  - {type: 'aws:iam/user:User', terraform: aws_iam_user, id: '{name}'}
  - {type: 'aws:iam/userPolicy:UserPolicy', terraform: aws_iam_user_policy, id: '{user}:{name}'}
  - {type: 'aws:iam/userPolicyAttachment:UserPolicyAttachment', terraform: aws_iam_user_policy_attachment, id: '{user}/{policyArn}'}
  - type: aws:iam/userGroupMembership:UserGroupMembership
    terraform: aws_iam_user_group_membership
    id: '{user}/{groups:join(/)}'
    present: groups
    strict: true
  - {type: 'aws:iam/group:Group', terraform: aws_iam_group, id: '{name}'}
  - {type: 'aws:iam/groupPolicy:GroupPolicy', terraform: aws_iam_group_policy, id: '{group}:{name}'}
  - {type: 'aws:iam/groupPolicyAttachment:GroupPolicyAttachment', terraform: aws_iam_group_policy_attachment, id: '{group}/{policyArn}'}
  - type: aws:iam/groupMembership:GroupMembership
    terraform: aws_iam_group_membership
    id: '{name}'
    noImport: true
    present: 'users={users}'
    within: group
  - type: aws:iam/openIdConnectProvider:OpenIdConnectProvider
    terraform: aws_iam_openid_connect_provider
    id: 'arn:{$partition}:iam::{$account}:oidc-provider/{url:after(://)}'
  - type: aws:iam/samlProvider:SamlProvider
    terraform: aws_iam_saml_provider
    id: 'arn:{$partition}:iam::{$account}:saml-provider/{name}'
  - type: aws:iam/serverCertificate:ServerCertificate
    terraform: aws_iam_server_certificate
    id: '{name}'
    created: uploadDate
    ignore: privateKey

  # It reads as everything that the policy is attached to, so one of its own targets must be among that.
  - type: aws:iam/policyAttachment:PolicyAttachment
    terraform: aws_iam_policy_attachment
    routes:
      - {id: '{name}', noImport: true, when: roles, present: 'roles={roles}', within: roles, strict: true}
      - {id: '{name}', noImport: true, when: users, present: 'users={users}', within: users, strict: true}
      - {id: '{name}', noImport: true, when: groups, present: 'groups={groups}', within: groups, strict: true}

  - type: aws:iam/serviceLinkedRole:ServiceLinkedRole
    terraform: aws_iam_service_linked_role
    lookup: aws:iam/getRoles:getRoles
    dataSource: aws_iam_roles
    args: {pathPrefix: '/aws-service-role/{awsServiceName}/'}
    result: arns
    match: customSuffix

  - type: aws:iam/accessKey:AccessKey
    terraform: aws_iam_access_key
    lookup: aws:iam/getAccessKeys:getAccessKeys
    dataSource: aws_iam_access_keys
    args: {user: '{user}'}
    result: accessKeys.accessKeyId
    replace: true
    proof: true

  # Its password cannot be read back, and a replacement would collide with it.
  - type: aws:iam/userLoginProfile:UserLoginProfile
    terraform: aws_iam_user_login_profile
    opaque: true
    hint: delete the user's login profile if there is one, and drop the entry

  - {type: 'aws:kms/alias:Alias', terraform: aws_kms_alias, id: '{name}', within: targetKeyId, ignore: targetKeyId}

  # Every key has a policy, so finding one proves nothing unless it is this one.
  - type: aws:kms/keyPolicy:KeyPolicy
    terraform: aws_kms_key_policy
    id: '{keyId}'
    strict: true
    ignore: bypassPolicyLockoutSafetyCheck

  - type: aws:secretsmanager/secret:Secret
    terraform: aws_secretsmanager_secret
    ignore: recoveryWindowInDays
    routes:
      - lookup: aws:secretsmanager/getSecret:getSecret
        dataSource: aws_secretsmanager_secret
        args: {name: '{name}'}
        result: arn
        notFound: ResourceNotFoundException|Secrets Manager Secret .* not found
        proof: true
      # The listing can lag by minutes.
      - lookup: aws:secretsmanager/getSecrets:getSecrets
        dataSource: aws_secretsmanager_secrets
        unless: name
        filters: {name: '{namePrefix}'}
        result: arns
        match: namePrefix

  # A new version becomes the current one unless it is given stages of its own.
  - type: aws:secretsmanager/secretVersion:SecretVersion
    terraform: aws_secretsmanager_secret_version
    lookup: aws:secretsmanager/getSecretVersion:getSecretVersion
    dataSource: aws_secretsmanager_secret_version
    unless: versionStages
    args: {secretId: '{secretId}'}
    result: versionId
    id: '{secretId}|{$result}'
    notFound: ResourceNotFoundException|Secrets Manager Secret .* not found
    strict: true
    proof: true

  - type: aws:secretsmanager/secretPolicy:SecretPolicy
    terraform: aws_secretsmanager_secret_policy
    id: '{secretArn}'
    present: policy
    strict: true
    ignore: blockPublicPolicy
  - type: aws:secretsmanager/secretRotation:SecretRotation
    terraform: aws_secretsmanager_secret_rotation
    id: '{secretId}'
    present: rotationEnabled
    strict: true
    ignore: rotateImmediately

  - {type: 'aws:ssm/parameter:Parameter', terraform: aws_ssm_parameter, id: '{name}', ignore: [overwrite, tier, keyId]}
  - {type: 'aws:ssm/document:Document', terraform: aws_ssm_document, id: '{name}'}

  - type: aws:ssm/maintenanceWindow:MaintenanceWindow
    terraform: aws_ssm_maintenance_window
    lookup: aws:ssm/getMaintenanceWindows:getMaintenanceWindows
    dataSource: aws_ssm_maintenance_windows
    filters: {Name: '{name}'}
    match: name
    proof: true

  - type: aws:guardduty/detector:Detector
    terraform: aws_guardduty_detector
    lookup: aws:guardduty/getDetector:getDetector
    dataSource: aws_guardduty_detector
    result: id

  - type: aws:organizations/organizationalUnit:OrganizationalUnit
    terraform: aws_organizations_organizational_unit
    lookup: aws:organizations/getOrganizationalUnits:getOrganizationalUnits
    dataSource: aws_organizations_organizational_units
    args: {parentId: '{parentId}'}
    result: children.id|childrens.id
    where: name={name}
    match: name
    proof: true

  - type: aws:organizations/policyAttachment:PolicyAttachment
    terraform: aws_organizations_policy_attachment
    id: '{targetId}:{policyId}'
  - type: aws:ssoadmin/accountAssignment:AccountAssignment
    terraform: aws_ssoadmin_account_assignment
    id: '{principalId},{principalType},{targetId},{targetType},{permissionSetArn},{instanceArn}'
  - type: aws:ssoadmin/managedPolicyAttachment:ManagedPolicyAttachment
    terraform: aws_ssoadmin_managed_policy_attachment
    id: '{managedPolicyArn},{permissionSetArn},{instanceArn}'
