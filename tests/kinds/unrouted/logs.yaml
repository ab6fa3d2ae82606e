Log events, streams and queries, which are data:
  [CancelExportTask, CancelImportTask, CreateExportTask, CreateImportTask, CreateLogStream, DeleteLogStream,
   PutLogEvents, StartLiveTail, StartQuery, StopQuery]
Settings of a group that are not fields:
  [DeleteDataProtectionPolicy, DeleteIndexPolicy, DeleteMetricFilter, DeleteResourcePolicy, DeleteSyslogConfiguration,
   DeleteTransformer, PutBearerTokenAuthentication, PutDataProtectionPolicy, PutIndexPolicy, PutMetricFilter,
   PutResourcePolicy, PutSyslogConfiguration, PutTransformer]
Settings of the account, which no field shows:
  [DeleteAccountPolicy, PutAccountPolicy, PutStorageTierPolicy]
Resources that are not kinds:
  [AssociateSourceToS3TableIntegration, CreateDelivery, CreateLogAnomalyDetector, CreateLookupTable,
   CreateScheduledQuery, DeleteDelivery, DeleteDeliveryDestination, DeleteDeliveryDestinationPolicy,
   DeleteDeliverySource, DeleteDestination, DeleteIntegration, DeleteLogAnomalyDetector, DeleteLookupTable,
   DeleteQueryDefinition, DeleteScheduledQuery, DisassociateSourceFromS3TableIntegration, PutDeliveryDestination,
   PutDeliveryDestinationPolicy, PutDeliverySource, PutDestination, PutDestinationPolicy, PutIntegration,
   PutQueryDefinition, UpdateAnomaly, UpdateDeliveryConfiguration, UpdateLogAnomalyDetector, UpdateLookupTable,
   UpdateScheduledQuery]
