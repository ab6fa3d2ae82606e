Running a function:
  [CancelDurableExecutionJob, DeleteDurableExecution, Invoke, InvokeAsync, InvokeWithResponseStream,
   PauseDurableExecution, ResumeDurableExecution, SendDurableExecutionCallbackFailure,
   SendDurableExecutionCallbackHeartbeat, SendDurableExecutionCallbackSuccess, StopDurableExecution,
   StopDurableExecutionsByFunction]
Code, versions and aliases, which undrift leaves to the pipeline:
  [CreateAlias, DeleteAlias, DeleteProvisionedConcurrencyConfig, PublishVersion, PutProvisionedConcurrencyConfig,
   UpdateAlias, UpdateFunctionCode]
Layers. A function keeps a version that is deleted or no longer shared:
  [AddLayerVersionPermission, CreateLayer, DeleteLayer, DeleteLayerVersion, PublishLayerVersion,
   RemoveLayerVersionPermission, UpdateLayer]
Settings of a function that are not fields:
  [DeleteFunctionCodeSigningConfig, DeleteFunctionEventInvokeConfig, PutFunctionCodeSigningConfig,
   PutFunctionEventInvokeConfig, PutFunctionRecursionConfig, PutFunctionScalingConfig, PutRuntimeManagementConfig,
   UpdateFunctionEventInvokeConfig]
Resources that are not kinds:
  [CreateCapacityProvider, CreateCodeSigningConfig, CreateEventSourceMapping, DeleteCapacityProvider,
   DeleteCodeSigningConfig, DeleteEventSourceMapping, UpdateCapacityProvider, UpdateCodeSigningConfig,
   UpdateEventSourceMapping]
