# Checked against workflow/schemas/config.schema.yaml. Networks and views are in workflow/networks.yaml;
# your own can go here, under the same keys. Override a key with `--config KEY=VALUE`, or many with
# `--configfile FILE`. Mappings merge with these and lists replace them.

data_dir: null # searched for archives and unpacked folders before any download; never written to
results_dir: results
datasets: null # narrows a suite: a list, or names joined by commas
publish: compact # the suite that the `publish` target copies

seed: 0 # behind every split, fold and trained network
skip_unreadable: false # true drops unreadable images from every view, and the report says so
device: auto # auto, cpu or cuda
mixed_precision: false # on CUDA
gpu: false # true makes the rules that run networks ask the cluster for a GPU, and stop without one

# A job asks for its measured needs times a margin, and for twice as much on each retry, up to these caps.
cluster:
  time_margin: 3
  memory_margin: 1.5
  max_hours: 24 # your partition's time limit, or null for none
  max_mem_mb: null

svm:
  cost: 1.0 # LIBLINEAR's -c, with -s 2. A list is a grid, searched on training folds
  folds: 5 # for the out-of-fold scores that supervised methods learn from

# Datasets. `train_share` applies where there is no official split. Each of the `shards` is one
# extraction job. docs/your-own.md shows how to add your own.
sources:
  digits: { train_share: 0.07, pretrain_share: 0.15 }
  flowers17: { shards: 2 }
  pascal_sentence: { shards: 2 }
  wikipedia: { shards: 2 }
  cifar10: { shards: 4 }
  cifar100: { shards: 4 }
  pets: { shards: 4 }
  voc2007: { shards: 4 }
  ucf101: { shards: 32 }
  ccv: {}
  pascal_captions: { shards: 2 }
  spoken_digits: { shards: 2 }
  # These have no download address here. A suite uses them when data_dir has their files.
  cifar100_networks:
    kind: predictions
    title: CIFAR-100 (network outputs)
    files: [predictions/cifar100_cnn4.npz]
    optional: true
    credit: Krizhevsky, Nair and Hinton. Stored outputs by Gupta and Ramdas (AIgen/df-posthoc-calibration, MIT).
    caveat: Four networks' stored outputs on the official test images stand for SVM scores. Each split tests on half.
  ucf101_split1: &ucf101_streams
    kind: predictions
    title: UCF-101, split 1 (network outputs)
    files: [predictions/ucf101_split1_streams5.npz]
    score_type: logit
    grouped_by: source video
    items: 3783
    optional: true
    credit: >-
      Soomro, Zamir and Shah. Stored outputs by Shou et al. (DMC-Net) and Wu et al. (CoViAR), from
      facebookresearch/dmc-net (MIT).
    caveat: >-
      These are five video networks' stored outputs on the official test clips, and not our SVMs' scores. Each
      repeat tests on half of the source videos.
  ucf101_split2:
    <<: *ucf101_streams
    title: UCF-101, split 2 (network outputs)
    files: [predictions/ucf101_split2_streams5.npz]
  ucf101_split3:
    <<: *ucf101_streams
    title: UCF-101, split 3 (network outputs)
    files: [predictions/ucf101_split3_streams5.npz]
  mfeat:
    kind: matrices
    title: Multiple Features digits
    items: 2000
    labels: views/mfeat.npz:truth
    features:
      profiles: views/mfeat.npz:fac
      fourier: views/mfeat.npz:fou
      karhunen_loeve: views/mfeat.npz:kar
      morphology: views/mfeat.npz:mor
      pixels: views/mfeat.npz:pix
      zernike: views/mfeat.npz:zer
    optional: true
    credit: Duin (UCI), as copied in ChuanbinZhang/Multi-view-datasets.
  scene15:
    kind: matrices
    title: Scene-15
    items: 4485
    labels: views/scene15.npz:truth
    features: { view0: "views/scene15.npz:view0", view1: "views/scene15.npz:view1", view2: "views/scene15.npz:view2" }
    optional: true
    credit: Images by Lazebnik et al. Features from weilyshmtu/Multi-view-DataSets.
  # Public sets of stored predictions.
  crowd__adult: {}
  crowd__cf: {}
  crowd__cf_amt: {}
  crowd__product: {}
  crowd__sp: {}
  crowd__sp_amt: {}
  crowd__trec: {}
  crowd__zc_all: {}
  crowd__zc_in: {}
  crowd__zc_us: {}
  zoo__domain_drift: {}
  zoo__emotion: {}
  zoo__glue_cola: {}
  zoo__glue_mrpc: {}
  zoo__glue_sst2: {}

# Variants of methods, each a row of the tables. Every method of the library, and mkl, can be listed in a
# suite without an entry here. A list among the options is a grid, searched on training folds.
methods:
  hcmf_riemannian: { method: hcmf, title: HCMF (paper's solver), options: { solver: riemannian } }
  hcmf_l2: { method: hcmf, title: HCMF (l2 loss), options: { loss: l2 } }
  rcec: { options: { beta: &betas [0.01, 1, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20] } }
  # mkl and rcec are run as the HCMF paper runs them. These two get what their own authors would give them.
  mkl_fair: { method: mkl, title: MKL (tuned), options: { normalise: true, cost: [0.1, 1, 10] }, search_folds: 1 }
  rcec_fair: { method: rcec, title: RCEC (tuned), options: { beta: *betas, post: [gate, ave, vote] } }
  rlf: { options: { scale: relative, lam: [2, 4, 8, 16] } }
  grlf: { options: { scale: relative, lam: [4, 8, 16], gamma: [0.3, 1, 3, 10] } }
  # Table V fuses what the networks themselves output, with no SVM between.
  joint_bayesian: { reads: pooled }
  pooling_layer: { method: concatenation, title: Pooling layer, reads: pooled }
  probability_layer: { method: concatenation, title: Probability layer, reads: probabilities }
  rcec_networks: { method: rcec, title: RCEC, reads: logits }
  hcmf_networks: { method: hcmf, title: HCMF, reads: logits }
  asf_networks: { method: asf, title: ASF, reads: logits }
  auto_networks: { method: auto, title: Auto, reads: logits }

# Each suite is a target. docs/configuration.md lists the keys.
suites:
  demo:
    title: Demonstration on scikit-learn's digits
    caveats:
      - Neither paper used these digits. The suite shows that every stage works; its verdicts rest on simulations.
    datasets: [digits]
    views: { digits: [digits_small] }
    methods:
      [
        vote, asf, mkl, mkl_fair, rcec, rcec_fair, fwot, lpboost, weighting, rlf, grlf,
        hcmf, hcmf_riemannian, hcmf_l2, dawid_skene, stacking, auto,
      ]
    experiment_methods: [] # ensembles, synthetic cases and ranking show the papers' rows, and users' methods
    repeats: 2
    options:
      mkl_fair: { cost: 10 }
      rcec: { beta: [0.01, 1, 4, 20] }
      rcec_fair: { beta: 0.01 }
      rlf: { lam: [4, 8] }
      grlf: { lam: 6, gamma: [1, 3] }
    synthetic: { draws: 10 }
    scaling: small
    rank_simulation: small
    sensitivity: [digits]
    published_solvers: [digits]
    like_papers: []
    feature_fusion:
      methods:
        &table5_methods [
          joint_bayesian, pooling_layer, probability_layer,
          asf_networks, rcec_networks, hcmf_networks, auto_networks,
        ]
      views: { digits: [digits_small] }
    ensembles:
      - { name: digits, title: Digits, dataset: digits, views: [digits_small], bad: { noisy_copy: 0.2 } }
    ranking:
      - name: digits
        dataset: digits
        views: [digits_small]
        repeats: 2
        train_share: 0.1
        cost: [1, 10]
        lam: [4, 8]
        gamma: [1, 4]

  compact:
    title: Real datasets, with networks small enough for two CPU cores
    departures:
      - >-
        Six ImageNet networks stand for the paper's eight, and on CIFAR-10 four ResNets stand for its 14 networks.
        PASCAL VOC 2007 is absent.
      - >-
        UCF-101 and CIFAR-100 fuse stored outputs of other people's networks, and not our SVMs' scores. They are
        scored on half of the test items, and the other half is for the methods that learn.
      - >-
        The RLF poster's seven distance matrices are replaced by our own views, which err alike. So no result on
        real data here tests its claims.
    caveats:
      - The four CIFAR-10 ResNets are Yerlan Idelbayev's weights (BSD-2).
      - &in_sample >-
        The CIFAR networks were trained on the training items, so even out-of-fold SVM scores of those are
        optimistic. That handicaps every method that learns or is tuned on them.
      - Wikipedia's views are its published SIFT and text features, where the paper ran CNNs on its images.
      - The grids of MKL, RCEC, RLF and GRLF are smaller than the papers'.
      - These are development sets of auto and stacking, which were designed with their test results in view.
      - >-
        The seven like views match the poster's in strength, but not in variety: six are early layers of two
        ResNets. They err alike, so every method of fusion gains less than on the poster's.
    datasets:
      [ucf101_split1, ucf101_split2, ucf101_split3, cifar10, cifar100_networks, pets, flowers17, pascal_sentence, wikipedia]
    pooled:
      ucf101_networks: { title: UCF-101 (network outputs), sources: [ucf101_split1, ucf101_split2, ucf101_split3] }
    views:
      pets: [imagenet_six]
      flowers17: [imagenet_six]
      pascal_sentence: [imagenet_six]
      cifar10: [cifar10_small]
      wikipedia: [sift, lda]
    # RLF and GRLF rank items, and are tried below. As rows here they would be among the slowest.
    methods:
      [
        vote, asf, mkl, mkl_fair, rcec, rcec_fair, fwot, lpboost, weighting,
        hcmf, hcmf_riemannian, hcmf_l2, dawid_skene, ebcc, bwa, greedy, mean, stacking, auto,
      ]
    experiment_methods: []
    repeats: 5
    most_repeats: { ucf101_split1: 2, ucf101_split2: 2, ucf101_split3: 2, cifar100_networks: 2 }
    options:
      mkl_fair: { cost: [1, 10] }
      rcec: { beta: [0.01, 1, 4, 20] }
      rcec_fair: { beta: [0.01, 1, 4, 20] }
    synthetic: { draws: 20 }
    scaling: full
    rank_simulation: full
    sensitivity: [cifar10, pets, flowers17, pascal_sentence, wikipedia]
    published_solvers: [cifar10, flowers17, pascal_sentence]
    weak_views: { flowers17: [hog, colour], pascal_sentence: [hog, colour] }
    # Verdicts rest on these datasets, and on the ensembles and ranking runs that are marked like_papers.
    like_papers: [ucf101_networks, cifar10, cifar100_networks, pets, flowers17, pascal_sentence]
    stands_for: { ucf101_networks: ucf101, cifar100_networks: cifar100 }
    feature_fusion:
      methods: *table5_methods
      views: { cifar10: [cifar10_small] }
    ensembles:
      - name: cifar10_resnets
        title: CIFAR-10, four ResNets
        dataset: cifar10
        views: [cifar10_small]
        like_papers: true
        strongest: [cifar10_resnet56]
        bad: { noisy_copy: 0.2 }
      # Stored predictions, used when data_dir has them.
      - name: cifar10_cnn8
        title: CIFAR-10, eight stored CNNs
        dataset: cifar10
        predictions: predictions/cifar10_cnn8.npz
        optional: true
        credit: Stored outputs by Gupta and Ramdas (AIgen/df-posthoc-calibration, MIT).
        like_papers: true
        strongest: [cifar10_wide_resnet, focal_cifar10_wide_resnet]
        bad: { noisy_copy: 0.2 }
      - name: cifar10_recht30
        title: CIFAR-10, 30 stored models
        dataset: cifar10
        predictions: predictions/cifar10_recht30.npz
        optional: true
        credit: Stored labels by Recht et al. (modestyachts/CIFAR-10.1, MIT).
        like_papers: true
        strongest: [resnext_29_4x64d, resnext_29_8x64d]
        bad: { model: alexnet_tf_ben }
      - name: cifar100_cnn4
        title: CIFAR-100, four stored CNNs
        dataset: cifar100
        predictions: predictions/cifar100_cnn4.npz
        optional: true
        credit: Stored outputs by Gupta and Ramdas (AIgen/df-posthoc-calibration, MIT).
        like_papers: true
        strongest: [cifar100_wide_resnet]
        bad: { noisy_copy: 0.5 }
    ranking:
      - &flowers17_ranking
        name: flowers17_handcrafted
        title: Flowers 17, our hand-crafted views
        dataset: flowers17
        views: [hog, colour, lbp]
        cost: [1, 10, 100]
        lam: [2, 4, 8, 16]
        gamma: [0.3, 1, 3, 10]
      - <<: *flowers17_ranking
        name: flowers17_like
        title: Flowers 17, seven like views
        views: [imagenet_early, hog, colour, lbp]
        like_views: { count: 7, level: 0.7 }
      - <<: *flowers17_ranking
        name: mfeat
        title: Multiple Features digits
        dataset: mfeat
        repeats: 1
        views: [profiles, fourier, karhunen_loeve, morphology, pixels, zernike]
      - <<: *flowers17_ranking
        name: scene15
        title: Scene-15
        dataset: scene15
        repeats: 1
        views: [view0, view1, view2]
        lam: [4, 8]
        gamma: [1, 3]

  paper:
    title: The papers' datasets and networks
    departures:
      - Where a paper's network has no published weights, the nearest that has stands for it. The caveats name each.
      - Nearly all the networks come with published weights, and are not trained by the paper's recipe.
      - FWOT, GRLF and Joint Bayesian are reconstructed without their authors' code.
    caveats: [*in_sample]
    datasets: [ucf101, cifar10, cifar100, pets, voc2007, flowers17, pascal_sentence, wikipedia]
    views:
      ucf101: [ucf101_paper]
      cifar10: [cifar10_paper]
      cifar100: [cifar100_paper]
      pets: [imagenet_paper]
      voc2007: [imagenet_paper]
      flowers17: [imagenet_paper]
      pascal_sentence: [imagenet_paper]
      wikipedia: [imagenet_paper]
    methods:
      [
        vote, asf, mkl, mkl_fair, rcec, rcec_fair, fwot, lpboost, weighting, rlf, grlf,
        hcmf, hcmf_riemannian, hcmf_l2, dawid_skene, ebcc, bwa, greedy, mean, stacking, auto,
      ]
    experiment_methods: []
    repeats: 5
    synthetic: { draws: 20 }
    scaling: full
    rank_simulation: full
    sensitivity: [cifar10, cifar100, pets, flowers17]
    published_solvers: [cifar10, pets, voc2007, flowers17]
    weak_views: { flowers17: [hog, colour], pascal_sentence: [hog, colour] }
    like_papers: [ucf101, cifar10, cifar100, pets, voc2007, flowers17, pascal_sentence, wikipedia]
    feature_fusion:
      methods: *table5_methods
      views: { cifar10: [cifar10_residual] }
    ensembles:
      - name: cifar10
        title: CIFAR-10
        dataset: cifar10
        views: [cifar10_table6, cifar10_resnext29.logits]
        like_papers: true
        strongest: [cifar10_resnext29]
        bad: { model: cifar10_sresnet5 }
      - name: cifar100
        title: CIFAR-100
        dataset: cifar100
        views: [cifar100_table6, cifar100_resnext29.logits]
        like_papers: true
        strongest: [cifar100_resnext29]
        bad: { model: cifar100_sresnet5 }
    ranking:
      - name: flowers17
        dataset: flowers17
        views: [colour_gc, shape_gc, texture_gc, hsv, hog_published, sift_int, sift_bdy]
        like_papers: true

  arena:
    title: Public sets of crowd labels and models' predictions
    notice: >-
      These are development sets of auto and stacking: both were designed with their results in view, so they
      may rank lower on other data.
    caveats:
      - Every method sees the votes on all items. Half of the labelled items are for training, and the rest are scored.
      - All 15 sets hold bare labels, so the methods that need scores, features or graphs are left out.
      - crowd__zc_all is the union of crowd__zc_in and crowd__zc_us, and the two crowd__cf sets share their items.
    datasets:
      [
        crowd__adult, crowd__cf, crowd__cf_amt, crowd__product, crowd__sp, crowd__sp_amt, crowd__trec,
        crowd__zc_all, crowd__zc_in, crowd__zc_us,
        zoo__domain_drift, zoo__emotion, zoo__glue_cola, zoo__glue_mrpc, zoo__glue_sst2,
      ]
    methods: [vote, mean, hcmf, rcec, dawid_skene, bwa, ebcc, auto, weighting, greedy, stacking]
    options:
      rcec: { beta: 1 } # a grid would need true labels
    reference: vote
    repeats: 3
    true_labels: [10, 25, 50, 100]

  # Needs a copy of CCV's feature files in data_dir, so it runs only when asked for.
  ccv:
    title: Columbia Consumer Video
    ranking:
      - { name: ccv, dataset: ccv, views: [sift, stip, mfcc], like_papers: true }

  multimodal:
    title: Images with their captions, and spoken digits
    caveats:
      - Neither paper used these views. The suite shows late fusion across modalities, and tests no claim.
      - Picture is ResNet-18, Sentence is MiniLM, Words are counts, Sound is MFCC, and Speech is Whisper-tiny.
      - The spoken digits have six speakers, so each repeat tests on three, and their intervals are wide.
    datasets: [pascal_captions, spoken_digits]
    views:
      pascal_captions: [picture, sentence, words]
      spoken_digits: [sound, speech]
    methods: [vote, asf, mean, hcmf, auto, weighting, stacking]
    repeats: 5
    like_papers: []
