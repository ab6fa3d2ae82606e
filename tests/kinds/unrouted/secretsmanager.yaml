The value and its rotation, which are never compared:
  - CancelRotateSecret
  - RotateSecret
  - UpdateSecretVersionStage
Replication, for which a secret has no field:
  - AssociateCrossAccountReplica
  - DisassociateCrossAccountReplica
  - RemoveRegionsFromReplication
  - ReplicateSecretToRegions
  - StopReplicationToReplica
