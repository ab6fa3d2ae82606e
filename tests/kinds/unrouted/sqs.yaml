Messages, which are data:
  [CancelMessageMoveTask, ChangeMessageVisibility, ChangeMessageVisibilityBatch, DeleteMessage, DeleteMessageBatch,
   PurgeQueue, ReceiveMessage, SendMessage, SendMessageBatch, StartMessageMoveTask]
