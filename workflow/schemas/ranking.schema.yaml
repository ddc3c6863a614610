$schema: https://json-schema.org/draft/2020-12/schema
description: A suite's runs of the ranking experiment. docs/ranking.md gives the defaults.
type: array
items:
  type: object
  additionalProperties: false
  required: [name, dataset, views]
  properties:
    name: { $ref: "config.schema.yaml#/$defs/name" }
    title: { type: string }
    like_papers: { type: boolean }
    dataset: { type: string }
    views: { type: array, minItems: 1, uniqueItems: true, items: { type: string } }
    repeats: { type: integer, minimum: 1 }
    train_share: { type: number, exclusiveMinimum: 0, exclusiveMaximum: 1 }
    # Grids, searched on the validation items. lam and gamma are on RLF's relative scale.
    cost: { type: array, minItems: 1, items: { type: number, exclusiveMinimum: 0 } }
    lam: { type: array, minItems: 1, items: { type: number, exclusiveMinimum: 1 } }
    gamma: { type: array, minItems: 1, items: { type: number, minimum: 0 } }
    like_views:
      type: object
      additionalProperties: false
      required: [count, level]
      properties:
        count: { type: integer, minimum: 1 }
        level: { type: number, minimum: 0, maximum: 1 }
