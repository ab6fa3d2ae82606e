Items, which undrift does not manage:
  - BatchExecuteStatement
  - BatchWriteItem
  - CancelBulkOperation
  - DeleteItem
  - ExecuteStatement
  - ExecuteTransaction
  - PutItem
  - StartBulkPutItems
  - TransactGetItems
  - TransactWriteItems
  - UpdateItem
Backups and exports, which leave the table as it is:
  - CreateBackup
  - DeleteBackup
  - ExportTableToPointInTime
Settings for which a table has no field:
  - CreateGlobalTable
  - DisableKinesisStreamingDestination
  - EnableKinesisStreamingDestination
  - UpdateContributorInsights
  - UpdateGlobalTable
  - UpdateKinesisStreamingDestination
Capacity that is autoscaled is left alone:
  - UpdateTableReplicaAutoScaling
