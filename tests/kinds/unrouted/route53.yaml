It sets something of a zone, and changes no record:
  [ActivateKeySigningKey, AssociateVPCWithHostedZone, ChangeTagsForResource, CreateHostedZone, CreateKeySigningKey,
   CreateQueryLoggingConfig, CreateReusableDelegationSet, CreateVPCAssociationAuthorization, DeactivateKeySigningKey,
   DeleteKeySigningKey, DeleteQueryLoggingConfig, DeleteReusableDelegationSet, DeleteVPCAssociationAuthorization,
   DisableHostedZoneDNSSEC, DisassociateVPCFromHostedZone, EnableHostedZoneDNSSEC, UpdateHostedZoneComment,
   UpdateHostedZoneFeatures, UpdateHostedZoneTier]
A record names a health check or a CIDR collection by its id, and those are not managed:
  [ChangeCidrCollection, CreateCidrCollection, CreateHealthCheck, CreateHealthCheckSource, DeleteCidrCollection,
   DeleteHealthCheck, DeleteHealthCheckSource, UpdateHealthCheck]
It decides whether a record may be changed, and changes none:
  [CreateResourceRecordSetProtections, DeleteResourceRecordSetProtections]
A traffic policy's records are never written by undrift:
  [CreateTrafficPolicy, CreateTrafficPolicyInstance, CreateTrafficPolicyVersion, DeleteTrafficPolicy,
   DeleteTrafficPolicyInstance, UpdateTrafficPolicyComment, UpdateTrafficPolicyInstance]
