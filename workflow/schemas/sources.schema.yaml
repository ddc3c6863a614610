$schema: https://json-schema.org/draft/2020-12/schema
description: The config's `sources`. See docs/datasets.md and docs/your-own.md.
type: object
propertyNames: { pattern: "^[A-Za-z0-9][A-Za-z0-9_-]*$" }
additionalProperties:
  type: object
  additionalProperties: false
  properties:
    kind: { type: string } # checked against the table of datasets
    title: { type: string }
    credit: { type: string }
    family: { type: string }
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
          urls: { type: array, items: { $ref: "#/$defs/address" } }
          checksum: { $ref: "#/$defs/checksum" }
    labels: { $ref: "#/$defs/file" }
    file: { $ref: "#/$defs/file" }
    parts: { $ref: "#/$defs/name_or_false" }
    groups: { $ref: "#/$defs/name_or_false" }
    grouped_by: { type: string } # what the report calls a group of stored predictions
    splits: { $ref: "#/$defs/file" }
    features: { $ref: "#/$defs/views" }
    distances: { $ref: "#/$defs/views" }
    files: { type: array, minItems: 1, items: { $ref: "#/$defs/file_or_address" } }
    truth: { $ref: "#/$defs/file_or_address" }
    optional: { type: boolean }
    caveat: { type: string }
    # The command line's reading flags.
    layout: { enum: [labels, scores, binary, long] }
    score_type: { enum: [probability, percent, logit, log-probability, loss] }
    id_column: { $ref: "#/$defs/words" }
    model_column: { type: string }
    label_column: { $ref: "#/$defs/words" }
    truth_column: { type: string }
    no_id: { type: boolean }
    header: { type: boolean }
    ignore: { $ref: "#/$defs/words" }
    keep: { $ref: "#/$defs/words" }
    missing: { $ref: "#/$defs/words" }
    classes: { type: array, minItems: 2, items: { type: [string, number] } }
    case: { enum: [ignore, keep] }
    delimiter: { type: string, pattern: "^(.|tab|space)$" }
    encoding: { type: string }
  dependentRequired:
    truth: [files]
    optional: [kind]
    caveat: [files]
    grouped_by: [files]
    features: [kind, labels]
    distances: [kind, labels]
    splits: [kind, labels]
  dependentSchemas:
    optional: { properties: { kind: { enum: [predictions, matrices, table] } } }
    labels: { required: [kind], properties: { kind: { enum: [matrices, table] } } }
    parts: { required: [kind], properties: { kind: { enum: [matrices, table, predictions] } } }
    file: { required: [kind], properties: { kind: { enum: [table] } } }
    features: &of_matrices { properties: { kind: { enum: [matrices] } } }
    distances: *of_matrices
    splits: *of_matrices
    files: { required: [kind], properties: { kind: { enum: [predictions] } } }
  allOf:
    - if: { required: [kind], properties: { kind: { const: predictions } } }
      then: { required: [files] }
    - if: { required: [kind], properties: { kind: { const: folders } } }
      then: { required: [path] }
    - if: { required: [kind], properties: { kind: { const: matrices } } }
      then: { required: [labels] }
    - if: { required: [kind], properties: { kind: { const: table } } }
      then: { required: [file] }

$defs:
  name_or_false: { type: [string, boolean], minLength: 1, not: { const: true } }
  file: { type: string, minLength: 1 }
  address: { type: string, pattern: "^https?://[^/]" }
  checksum: { type: [string, "null"], pattern: "^(sha256|sha1|md5):[0-9A-Fa-f]+$" }
  file_or_address:
    type: [string, object]
    minLength: 1
    additionalProperties: false
    required: [url]
    properties:
      url: { $ref: "#/$defs/address" }
      checksum: { $ref: "#/$defs/checksum" }
      name: { type: string, pattern: "^[^/=]+$" }
  words: { type: [string, number, array], items: { type: [string, number] } }
  views:
    type: object
    propertyNames: { pattern: "^[A-Za-z0-9][A-Za-z0-9_-]*$" }
    additionalProperties: { $ref: "#/$defs/file" }
