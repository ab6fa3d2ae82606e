Buckets on Outposts, which are another service's:
  [CreateBucket, DeleteBucket, DeleteBucketLifecycleConfiguration, DeleteBucketPolicy, DeleteBucketReplication,
   DeleteBucketTagging, PutBucketLifecycleConfiguration, PutBucketPolicy, PutBucketReplication, PutBucketTagging,
   PutBucketVersioning]
Access points, access grants, jobs and Storage Lens, which are not kinds:
  [AssociateAccessGrantsIdentityCenter, CreateAccessGrant, CreateAccessGrantsInstance, CreateAccessGrantsLocation,
   CreateAccessPoint, CreateAccessPointForObjectLambda, CreateJob, CreateMultiRegionAccessPoint, CreateStorageLensGroup,
   DeleteAccessGrant, DeleteAccessGrantsInstance, DeleteAccessGrantsInstanceResourcePolicy, DeleteAccessGrantsLocation,
   DeleteAccessPoint, DeleteAccessPointForObjectLambda, DeleteAccessPointPolicy, DeleteAccessPointPolicyForObjectLambda,
   DeleteAccessPointScope, DeleteJobTagging, DeleteMultiRegionAccessPoint, DeleteStorageLensConfiguration,
   DeleteStorageLensConfigurationTagging, DeleteStorageLensGroup, DissociateAccessGrantsIdentityCenter,
   PutAccessGrantsInstanceResourcePolicy, PutAccessPointConfigurationForObjectLambda, PutAccessPointPolicy,
   PutAccessPointPolicyForObjectLambda, PutAccessPointScope, PutJobTagging, PutMultiRegionAccessPointPolicy,
   PutStorageLensConfiguration, PutStorageLensConfigurationTagging, SubmitMultiRegionAccessPointRoutes,
   UpdateAccessGrantsLocation, UpdateJobPriority, UpdateJobStatus, UpdateStorageLensGroup]
