Messages, which are data:
  [Publish, PublishBatch]
Mobile push and text messaging, which belong to no topic:
  [CreatePlatformApplication, CreatePlatformEndpoint, CreateSMSSandboxPhoneNumber, DeleteEndpoint,
   DeletePlatformApplication, DeleteSMSSandboxPhoneNumber, OptInPhoneNumber, SetEndpointAttributes,
   SetPlatformApplicationAttributes, SetSMSAttributes, VerifySMSSandboxPhoneNumber]
A setting of a topic that is not a field:
  [PutDataProtectionPolicy]
