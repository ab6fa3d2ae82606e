An older name, recorded as the same event as PutBucketLifecycleConfiguration:
  [PutBucketLifecycle]
Objects, which are data:
  [AbortMultipartUpload, CompleteMultipartUpload, CopyObject, CreateMultipartUpload, CreateSession, DeleteObject,
   DeleteObjectAnnotation, DeleteObjectTagging, DeleteObjects, PutObject, PutObjectAcl, PutObjectAnnotation,
   PutObjectLegalHold, PutObjectRetention, PutObjectTagging, RenameObject, RestoreObject, SelectObjectContent,
   UpdateObjectEncryption, UploadPart, UploadPartCopy, WriteGetObjectResponse]
Settings of a bucket that are not fields:
  [CreateBucketMetadataConfiguration, CreateBucketMetadataTableConfiguration, DeleteBucketAnalyticsConfiguration,
   DeleteBucketIntelligentTieringConfiguration, DeleteBucketInventoryConfiguration, DeleteBucketMetadataConfiguration,
   DeleteBucketMetadataTableConfiguration, DeleteBucketMetricsConfiguration, DeleteBucketReplication,
   DeleteBucketWebsite, PutBucketAbac, PutBucketAccelerateConfiguration, PutBucketAnalyticsConfiguration,
   PutBucketDefaultStorageClass, PutBucketIntelligentTieringConfiguration, PutBucketInventoryConfiguration,
   PutBucketMetricsConfiguration, PutBucketNotification, PutBucketNotificationConfiguration, PutBucketReplication,
   PutBucketRequestPayment, PutBucketWebsite, PutObjectLockConfiguration,
   UpdateBucketMetadataAnnotationTableConfiguration, UpdateBucketMetadataInventoryTableConfiguration,
   UpdateBucketMetadataJournalTableConfiguration]
