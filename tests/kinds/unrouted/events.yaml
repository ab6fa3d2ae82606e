Events, which are data:
  [PutEvents, PutPartnerEvents]
A bus and its policy. A bus cannot be deleted while it has rules:
  [CreateEventBus, DeleteEventBus, PutPermission, RemovePermission, UpdateEventBus]
Resources that are not kinds:
  [ActivateEventSource, CancelReplay, CreateApiDestination, CreateArchive, CreateConnection, CreateEndpoint,
   CreatePartnerEventSource, DeactivateEventSource, DeauthorizeConnection, DeleteApiDestination, DeleteArchive,
   DeleteConnection, DeleteEndpoint, DeletePartnerEventSource, StartReplay, UpdateApiDestination, UpdateArchive,
   UpdateConnection, UpdateEndpoint]
