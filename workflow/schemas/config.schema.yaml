$schema: https://json-schema.org/draft/2020-12/schema
description: config.yaml merged over workflow/networks.yaml
type: object
additionalProperties: false
required: [results_dir, seed, svm, sources, suites]
properties:
  data_dir: { type: [string, "null"] }
  results_dir: { type: string, minLength: 1 }
  datasets: { type: [string, array, "null"], items: { type: string } }
  publish: { type: string }
  failed: { type: object, additionalProperties: { type: string } } # set by the run that follows a failure
  seed: { type: integer, minimum: 0 }
  skip_unreadable: { type: boolean }
  device: { enum: [auto, cpu, cuda] }
  mixed_precision: { type: boolean }
  gpu: { type: boolean }
  cluster:
    type: object
    additionalProperties: false
    properties:
      time_margin: { type: number, exclusiveMinimum: 0 }
      memory_margin: { type: number, exclusiveMinimum: 0 }
      max_hours: { type: [number, "null"], exclusiveMinimum: 0 }
      max_mem_mb: { type: [integer, "null"], minimum: 1 }
  svm:
    type: object
    additionalProperties: false
    properties:
      cost: { $ref: "#/$defs/cost" }
      folds: { type: integer, minimum: 2 }
  sources: { $ref: sources.schema.yaml }
  networks: { $ref: "networks.schema.yaml#/properties/networks" }
  views: { $ref: "networks.schema.yaml#/properties/views" }
  view_sets: { $ref: "networks.schema.yaml#/properties/view_sets" }
  view_titles: { type: object, additionalProperties: { type: string } }
  methods:
    type: object
    propertyNames: { $ref: "#/$defs/name" }
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        method: { type: string }
        title: { type: string }
        reads: { enum: [scores, features, pooled, logits, probabilities] }
        options: { type: object }
        search_folds: { type: integer, minimum: 1 }
  suites:
    type: object
    propertyNames: { $ref: "#/$defs/name" }
    additionalProperties: { $ref: "#/$defs/suite" }

$defs:
  name: { type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_-]*$" }
  names: { type: array, uniqueItems: true, items: { type: string } }
  cost: { type: [number, array], exclusiveMinimum: 0, minItems: 1, items: { type: number, exclusiveMinimum: 0 } }
  views_by_dataset: { type: object, additionalProperties: { $ref: "#/$defs/names" } }
  share: { type: number, exclusiveMinimum: 0, exclusiveMaximum: 1 }
  # Each experiment adds its own keys: see src/latefusion/pipeline/experiments/.
  suite:
    type: object
    additionalProperties: false
    properties:
      title: { type: string }
      notice: { type: string }
      departures: { $ref: "#/$defs/names" }
      caveats: { $ref: "#/$defs/names" }
      datasets: { $ref: "#/$defs/names" }
      views: { $ref: "#/$defs/views_by_dataset" }
      methods: { $ref: "#/$defs/names" }
      svm: { type: object, additionalProperties: false, properties: { cost: { $ref: "#/$defs/cost" } } }
      classifier:
        type: object
        additionalProperties: false
        required: [method]
        properties:
          method: { type: string, pattern: '^[\w.]+:\w+$' }
          options: { type: object }
      experiment_methods: { $ref: "#/$defs/names" }
      reference: { type: string }
      metrics: { $ref: "#/$defs/names", minItems: 1 }
      repeats: { type: integer, minimum: 1 }
      options: { type: object, additionalProperties: { type: object } }
      most_repeats: { type: object, additionalProperties: { type: integer, minimum: 1 } }
      stands_for: { type: object, additionalProperties: { type: string } }
      like_papers: { $ref: "#/$defs/names" }
      pooled:
        type: object
        propertyNames: { $ref: "#/$defs/name" }
        additionalProperties:
          type: object
          additionalProperties: false
          required: [sources]
          properties: { title: { type: string }, sources: { $ref: "#/$defs/names" } }
