Settings of a cluster that are not compared:
  [ActivateCertificateAuthority, AssociateEncryptionConfig, CancelUpdate, CreateCertificateAuthority,
   DeleteCertificateAuthority, StartInsightsRefresh, UpdateClusterVersion]
What runs in a cluster or signs in to it, which are not kinds:
  [AssociateAccessPolicy, AssociateIdentityProviderConfig, CreateAccessEntry, CreateAddon, CreateCapability,
   CreateFargateProfile, CreateNodegroup, CreatePodIdentityAssociation, DeleteAccessEntry, DeleteAddon,
   DeleteCapability, DeleteFargateProfile, DeleteNodegroup, DeletePodIdentityAssociation, DisassociateAccessPolicy,
   DisassociateIdentityProviderConfig, UpdateAccessEntry, UpdateAddon, UpdateCapability, UpdateNodegroupConfig,
   UpdateNodegroupVersion, UpdatePodIdentityAssociation]
Clusters outside AWS:
  [CreateEksAnywhereSubscription, DeleteEksAnywhereSubscription, DeregisterCluster, RegisterCluster,
   UpdateEksAnywhereSubscription]
