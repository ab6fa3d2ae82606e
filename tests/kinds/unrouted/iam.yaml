The default version cannot be deleted, so the policy in force stays as it was:
  [DeletePolicyVersion]
A group's own policies are not managed, and only an empty group can be deleted:
  [AttachGroupPolicy, CreateGroup, DeleteGroup, DeleteGroupPolicy, DetachGroupPolicy, PutGroupPolicy]
Instance profiles are not managed, and an Instance declares only which one it has:
  [AddRoleToInstanceProfile, CreateInstanceProfile, DeleteInstanceProfile, RemoveRoleFromInstanceProfile,
   TagInstanceProfile, UntagInstanceProfile]
Credentials are never managed:
  [ChangePassword, CreateAccessKey, CreateLoginProfile, CreateServiceSpecificCredential, CreateVirtualMFADevice,
   DeactivateMFADevice, DeleteAccessKey, DeleteLoginProfile, DeleteSSHPublicKey, DeleteServiceSpecificCredential,
   DeleteSigningCertificate, DeleteVirtualMFADevice, EnableMFADevice, ResetServiceSpecificCredential, ResyncMFADevice,
   TagMFADevice, UntagMFADevice, UpdateAccessKey, UpdateLoginProfile, UpdateSSHPublicKey,
   UpdateServiceSpecificCredential, UpdateSigningCertificate, UploadSSHPublicKey, UploadSigningCertificate]
Identity providers, certificates and delegation are not managed:
  [AcceptDelegationRequest, AddClientIDToOpenIDConnectProvider, AssociateDelegationRequest, CreateDelegationRequest,
   CreateOpenIDConnectProvider, CreateSAMLProvider, CreateWorkloadIdentityProvider,
   CreateWorkloadIdentityProviderOutboundSigner, CreateWorkloadIdentityTemplate, DeleteOpenIDConnectProvider,
   DeleteSAMLProvider, DeleteServerCertificate, DeleteWorkloadIdentityProvider,
   DeleteWorkloadIdentityProviderOutboundSigner, DeleteWorkloadIdentityProviderResourcePolicy,
   DeleteWorkloadIdentityTemplate, DeleteWorkloadIdentityTemplateAttestationPolicy,
   DisableWorkloadIdentityProviderOutboundSigner, EnableWorkloadIdentityProviderOutboundSigner,
   PutWorkloadIdentityProviderResourcePolicy, PutWorkloadIdentityTemplateAttestationPolicy, RejectDelegationRequest,
   RemoveClientIDFromOpenIDConnectProvider, SendDelegationToken, TagOpenIDConnectProvider, TagSAMLProvider,
   TagServerCertificate, TagWorkloadIdentityProvider, TagWorkloadIdentityTemplate, UntagOpenIDConnectProvider,
   UntagSAMLProvider, UntagServerCertificate, UntagWorkloadIdentityProvider, UntagWorkloadIdentityTemplate,
   UpdateDelegationRequest, UpdateOpenIDConnectProvider, UpdateOpenIDConnectProviderThumbprint, UpdateSAMLProvider,
   UpdateServerCertificate, UpdateWorkloadIdentityProviderOutboundSigner, UploadServerCertificate]
It only makes a report:
  [GenerateCredentialReport, GenerateOrganizationsAccessReport, GenerateServiceLastAccessedDetails]
It sets something of the account or organisation that no field declares:
  [CreateAccountAlias, DeleteAccountAlias, DisableOrganizationLevelResources,
   DisableOrganizationsRootCredentialsManagement, DisableOrganizationsRootSessions,
   DisableOutboundWebIdentityFederation, EnableOrganizationLevelResources,
   EnableOrganizationsRootCredentialsManagement, EnableOrganizationsRootSessions, EnableOutboundWebIdentityFederation,
   PutAccountProperties, SetSecurityTokenServicePreferences]
