encryptionConfiguration: moto makes no grant on the key.
events: No recorded event of any call but CreateRepository was at hand, so their shapes follow the API's.
