# The least that passes through every stage from images to the accuracy table, with shards.
sources:
  digits: { shards: 2 }
suites:
  check:
    title: A small suite, to compare ways of running the workflow
    datasets: [digits]
    views: { digits: [digits_sresnet5.pool, digits_sresnet5.logits] }
    methods: [vote, asf, hcmf]
    repeats: 2
