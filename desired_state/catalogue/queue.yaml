# A queue with its dead-letter queue. Nothing is created until it is claimed.
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: xworkqueues.platform.example.org}
spec:
  group: platform.example.org
  names: {kind: XWorkQueue, plural: xworkqueues}
  claimNames: {kind: WorkQueue, plural: workqueues}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                visibilityTimeout: {type: integer, minimum: 1, maximum: 43200, default: 60, description: In seconds.}
                attempts: {type: integer, minimum: 1, maximum: 100, default: 5, description: Before a message is set aside.}
---
apiVersion: undrift/v1
kind: Composition
metadata: {name: work-queue}
spec:
  for: XWorkQueue
  resources:
    - kind: Queue
      metadata: {name: work}
      spec:
        visibilityTimeout: ${claim.spec.visibilityTimeout}
        sqsManagedSseEnabled: true
        redrivePolicy:
          deadLetterTargetArn: ${Queue.dead.arn}
          maxReceiveCount: ${claim.spec.attempts}
        policy: {}
    - kind: Queue
      metadata: {name: dead}
      spec:
        messageRetentionPeriod: 1209600
        sqsManagedSseEnabled: true
        policy: {}
  outputs:
    url: ${Queue.work.url}
    arn: ${Queue.work.arn}
    deadLetterUrl: ${Queue.dead.url}
