Settings of a trail that are not fields:
  [PutEventConfiguration, PutInsightSelectors]
CloudTrail Lake and channels:
  [CancelQuery, CreateChannel, CreateDashboard, CreateEventDataStore, DeleteChannel, DeleteDashboard,
   DeleteEventDataStore, DeleteResourcePolicy, DisableFederation, EnableFederation, GenerateQuery, PutResourcePolicy,
   RestoreEventDataStore, StartDashboardRefresh, StartEventDataStoreIngestion, StartImport, StartQuery,
   StopEventDataStoreIngestion, StopImport, UpdateChannel, UpdateDashboard, UpdateEventDataStore]
The organisation's administrator:
  [DeregisterOrganizationDelegatedAdmin, RegisterOrganizationDelegatedAdmin]
