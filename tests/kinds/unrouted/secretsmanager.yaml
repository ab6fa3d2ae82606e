Rotation, for which a secret has no field:
  - CancelRotateSecret
  - RotateSecret
Replication, for which a secret has no field:
  - AssociateCrossAccountReplica
  - DisassociateCrossAccountReplica
  - RemoveRegionsFromReplication
  - ReplicateSecretToRegions
  - StopReplicationToReplica
