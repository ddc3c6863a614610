$schema: "https://json-schema.org/draft/2020-12/schema"
description: Networks, views and sets of views. See docs/networks.md.
type: object
properties:
  networks:
    type: object
    propertyNames: {pattern: "^[\\w-]+$"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [model]
      properties:
        model: {type: string, pattern: "^(timm|torchvision|pytorchcv|cifar|hf)/."}
        options: {type: object, description: Arguments of the model's constructor}
        weights: {type: [string, "null"], description: "An address, a file or a folder; the library's own by default"}
        checksum: {type: [string, "null"], pattern: "^(md5|sha1|sha256):[0-9a-f]{8,}$"}
        layers: {type: array, minItems: 1, uniqueItems: true, items: &layer {type: string, pattern: "^[\\w.-]+$"}}
        mean: {type: array, minItems: 3, maxItems: 3, items: {type: number}}
        std: {type: array, minItems: 3, maxItems: 3, items: {type: number, exclusiveMinimum: 0}}
        size: {type: integer, minimum: 1, description: Side of the centre crop}
        resize: {type: integer, minimum: 1, description: Shorter side before the crop}
        interpolation: {enum: [nearest, bilinear, bicubic, lanczos, box, hamming]}
        clip: {type: integer, minimum: 2, description: Frames that a video network takes at once}
        samples: {type: integer, minimum: 1, description: Frames or clips taken from each video}
        gflops: {type: number, exclusiveMinimum: 0, description: "Arithmetic for one image or clip, which sizes cluster requests"}
        stands_for: {type: string, description: A sentence for the report}
        train:
          type: object
          additionalProperties: false
          properties:
            steps: {type: integer, minimum: 1}
            batch: {type: integer, minimum: 2}
            rate: {type: number, exclusiveMinimum: 0}
            shift: {type: integer, minimum: 0}
            mirror: {type: boolean}
  views:
    type: object
    propertyNames: {pattern: "^[\\w-]+$"}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        network: {type: string}
        layer: *layer
        descriptor: {type: string}
        size: {type: integer, minimum: 16, description: "Side of the square that a descriptor reads, or the columns of `words`"}
        column: {type: string, minLength: 1, description: The column of a table that a network or a descriptor reads}
        columns: {type: array, minItems: 1, uniqueItems: true, items: {type: string}, description: Columns of numbers}
        matrix: {type: string}
  view_sets:
    type: object
    additionalProperties: {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
