Images, which are data:
  [BatchDeleteImage, CompleteLayerUpload, InitiateLayerUpload, PutImage, StartImageScan, StartLifecyclePolicyPreview,
   UpdateImageStorageClass, UploadLayerPart]
Settings of the registry, which no field shows:
  [CreatePullThroughCacheRule, CreateRepositoryCreationTemplate, DeletePullThroughCacheRule, DeleteRegistryPolicy,
   DeleteRepositoryCreationTemplate, DeleteSigningConfiguration, DeregisterPullTimeUpdateExclusion, PutAccountSetting,
   PutRegistryPolicy, PutRegistryScanningConfiguration, PutReplicationConfiguration, PutSigningConfiguration,
   RegisterPullTimeUpdateExclusion, StartReplicationBackfill, StopReplicationBackfill, UpdatePullThroughCacheRule,
   UpdateRepositoryCreationTemplate]
