$schema: https://json-schema.org/draft/2020-12/schema
description: The config's `sources`. See docs/datasets.md and docs/your-data.md.
type: object
propertyNames: { pattern: "^[A-Za-z0-9][A-Za-z0-9_-]*$" }
additionalProperties:
  type: object
  additionalProperties: false
  properties:
    kind: { type: string } # checked against the table of datasets
    title: { type: string }
    path: { $ref: "#/$defs/file" }
    train_share: { type: number, exclusiveMinimum: 0, exclusiveMaximum: 1 }
    pretrain_share: { type: number, minimum: 0, exclusiveMaximum: 1 }
    shards: { type: integer, minimum: 1 }
    items: { type: integer, minimum: 1 }
    archives:
      type: object
      additionalProperties:
        type: object
        additionalProperties: false
        properties:
          urls: { type: array, items: { type: string, pattern: "^https?://[^/]" } }
          checksum: { type: [string, "null"], pattern: "^(sha256|sha1|md5):[0-9A-Fa-f]+$" }
    labels: { $ref: "#/$defs/file" }
    parts: { $ref: "#/$defs/file" }
    splits: { $ref: "#/$defs/file" }
    features: { $ref: "#/$defs/views" }
    distances: { $ref: "#/$defs/views" }
  dependentRequired:
    features: [kind, labels]
    distances: [kind, labels]
    parts: [kind, labels]
    splits: [kind, labels]
  dependentSchemas:
    labels: { required: [kind], properties: { kind: { enum: [matrices] } } }
  allOf:
    - if: { required: [kind], properties: { kind: { const: folders } } }
      then: { required: [path] }
    - if: { required: [kind], properties: { kind: { const: matrices } } }
      then: { required: [labels] }

$defs:
  file: { type: string, minLength: 1 }
  views:
    type: object
    propertyNames: { pattern: "^[A-Za-z0-9][A-Za-z0-9_-]*$" }
    additionalProperties: { $ref: "#/$defs/file" }
