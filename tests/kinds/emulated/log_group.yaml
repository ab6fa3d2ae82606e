kmsKeyId: Run only against the sandbox's own addition to moto.
logGroupClass: Run only against the sandbox's own addition to moto.
deletionProtectionEnabled: Run only against the sandbox's own addition to moto.
events: No recorded event of any call but those on subscription filters was at hand, so their shapes follow the API's.
