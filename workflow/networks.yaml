# Networks, views and sets of views. config.yaml is read after this file, so add or change entries there.
# docs/networks.md explains every key. A network gives `pool` and `logits` unless it lists other `layers`.

networks:
  # Small enough to train in seconds on 8 x 8 digits.
  digits_sresnet5: {model: cifar/sresnet5, size: 8, train: &brief {steps: 120, batch: 32, shift: 1, mirror: false}}
  digits_resnet8: {model: cifar/resnet8, size: 8, train: *brief}
  digits_resnet14: {model: cifar/resnet14, size: 8, train: *brief}

  # ImageNet, all with the papers' geometry, so that they share the decoded images.
  resnet18: {model: timm/resnet18.a1_in1k, <<: &photo {resize: 256, size: 224, interpolation: bilinear},
    gflops: 3.6, checksum: "sha256:80c49dee3da4822c", layers: [layer3, layer4, pool]}
  resnet50: {model: timm/resnet50.a1_in1k, <<: *photo, gflops: 8.2, checksum: "sha256:773525d5821de224",
    layers: [layer3, layer4, pool]}
  vgg16_timm: {model: timm/vgg16.tv_in1k, <<: *photo, gflops: 31, checksum: "sha256:57b026918159a6bf",
    layers: [pre_logits.act1]}
  convnext_tiny: {model: timm/convnext_tiny.fb_in1k, <<: *photo, gflops: 8.9, checksum: "sha256:08b9dc9c3a3a2942"}
  efficientnet_b0: {model: timm/efficientnet_b0.ra_in1k, <<: *photo, gflops: 0.8, checksum: "sha256:d569899762ea9b13"}
  mobilenetv3_small: {model: timm/mobilenetv3_small_100.lamb_in1k, <<: *photo, gflops: 0.12,
    checksum: "sha256:46d2c063b1812588"}
  alexnet: {model: torchvision/alexnet, <<: *photo, gflops: 1.4, layers: [classifier.2],
    weights: "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth"}
  caffenet: {model: pytorchcv/alexnet, <<: *photo, gflops: 2.3, layers: [output.fc1],
    stands_for: "pytorchcv's AlexNet, which has CaffeNet's widths, stands for the paper's CaffeNet."}
  vgg16: {model: torchvision/vgg16, <<: *photo, gflops: 31, layers: [classifier.1],
    weights: "https://download.pytorch.org/models/vgg16-397923af.pth"}
  vgg19: {model: torchvision/vgg19, <<: *photo, gflops: 39, layers: [classifier.1],
    weights: "https://download.pytorch.org/models/vgg19-dcbb9e9d.pth"}
  googlenet: {model: torchvision/googlenet, <<: *photo, gflops: 3,
    weights: "https://download.pytorch.org/models/googlenet-1378be20.pth"}
  resnet50_v1: {model: torchvision/resnet50, <<: *photo, gflops: 8.2,
    weights: "https://download.pytorch.org/models/resnet50-0676ba61.pth"}
  resnet101: {model: torchvision/resnet101, <<: *photo, gflops: 16,
    weights: "https://download.pytorch.org/models/resnet101-63fe2227.pth"}
  resnet152: {model: torchvision/resnet152, <<: *photo, gflops: 23,
    weights: "https://download.pytorch.org/models/resnet152-394f9c45.pth"}

  # Video.
  r3d_18: {model: torchvision/r3d_18, gflops: 81, resize: 128, size: 112, interpolation: bilinear, clip: 16,
    weights: "https://download.pytorch.org/models/r3d_18-b3b3357e.pth",
    stands_for: "R3D-18, trained on Kinetics-400, stands for the paper's C3D."}
  r2plus1d_18: {model: torchvision/r2plus1d_18, gflops: 81, resize: 128, size: 112, interpolation: bilinear, clip: 16,
    weights: "https://download.pytorch.org/models/r2plus1d_18-91a641e6.pth",
    stands_for: "R(2+1)D-18, trained on Kinetics-400 without optical flow, stands for the paper's temporal stream."}
  vgg16_bn: {model: torchvision/vgg16_bn, <<: *photo, gflops: 31, layers: [classifier.1],
    weights: "https://download.pytorch.org/models/vgg16_bn-6c64b313.pth",
    stands_for: "VGG16 with batch norm, trained on ImageNet alone, stands for the paper's spatial stream."}

  # Text and sound. They need the extra `transformers`.
  minilm: {model: hf/sentence-transformers/all-MiniLM-L6-v2, gflops: 1.5, checksum: "sha256:53aa51172d142c89"}
  whisper: {model: hf/openai/whisper-tiny, gflops: 37, checksum: "sha256:7ebd0e69e78190ff"}

  # CIFAR-10: Yerlan Idelbayev's ResNets.
  cifar10_resnet20: {model: cifar/resnet20, size: 32,
    weights: "https://github.com/akamaster/pytorch_resnet_cifar10/raw/d5489e8995e81e91ce6b1d69dcc98ad579b0b153/pretrained_models/resnet20-12fca82f.th"}
  cifar10_resnet32: {model: cifar/resnet32, size: 32,
    weights: "https://github.com/akamaster/pytorch_resnet_cifar10/raw/d5489e8995e81e91ce6b1d69dcc98ad579b0b153/pretrained_models/resnet32-d509ac18.th"}
  cifar10_resnet44: {model: cifar/resnet44, size: 32,
    weights: "https://github.com/akamaster/pytorch_resnet_cifar10/raw/d5489e8995e81e91ce6b1d69dcc98ad579b0b153/pretrained_models/resnet44-014dd654.th"}
  cifar10_resnet56: {model: cifar/resnet56, size: 32,
    weights: "https://github.com/akamaster/pytorch_resnet_cifar10/raw/d5489e8995e81e91ce6b1d69dcc98ad579b0b153/pretrained_models/resnet56-4bfd9763.th"}
  cifar10_resnet110: {model: cifar/resnet110, size: 32,
    weights: "https://github.com/akamaster/pytorch_resnet_cifar10/raw/d5489e8995e81e91ce6b1d69dcc98ad579b0b153/pretrained_models/resnet110-1d1ed7c2.th"}

  # CIFAR-10: pytorchcv's weights. `bn` means bottleneck blocks.
  cifar10_resnet164bn: {model: pytorchcv/resnet164bn_cifar10, size: 32}
  cifar10_preresnet20: {model: pytorchcv/preresnet20_cifar10, size: 32}
  cifar10_preresnet56: {model: pytorchcv/preresnet56_cifar10, size: 32}
  cifar10_preresnet110: {model: pytorchcv/preresnet110_cifar10, size: 32}
  cifar10_preresnet164bn: {model: pytorchcv/preresnet164bn_cifar10, size: 32}
  cifar10_wrn16_10: {model: pytorchcv/wrn16_10_cifar10, gflops: 4.8, size: 32}
  cifar10_wrn28_10: {model: pytorchcv/wrn28_10_cifar10, gflops: 10.5, size: 32}
  cifar10_wrn40_8: {model: pytorchcv/wrn40_8_cifar10, gflops: 10.3, size: 32}
  cifar10_resnext29: {model: pytorchcv/resnext29_16x64d_cifar10, gflops: 21, size: 32}
  cifar10_sepreresnet20: {model: pytorchcv/sepreresnet20_cifar10, size: 32,
    stands_for: "SE-Pre-ResNet-20 stands for the paper's Pre-ResNet-32."}
  cifar10_sepreresnet56: {model: pytorchcv/sepreresnet56_cifar10, size: 32,
    stands_for: "SE-Pre-ResNet-56 stands for the paper's Pre-ResNet-44."}
  cifar10_densenet40: {model: pytorchcv/densenet40_k12_bc_cifar10, size: 32,
    stands_for: "DenseNet-BC-40 (k = 12) stands for the paper's CIFAR-Full."}
  cifar10_nin: {model: pytorchcv/nin_cifar10, size: 32,
    stands_for: "NIN's pooled layer stands for that of the paper's modified VGG16; its logits are the paper's NIN."}
  cifar10_resnext29_32x4d: {model: pytorchcv/resnext29_32x4d_cifar10, gflops: 1.6, size: 32,
    stands_for: "ResNeXt-29 32x4d stands for the paper's modified GoogLeNet."}
  cifar10_resnet110_pcv: {model: pytorchcv/resnet110_cifar10, size: 32,
    stands_for: "pytorchcv's ResNet-110 stands for the paper's ResNet-134."}
  cifar10_ror3_164: {model: pytorchcv/ror3_164_cifar10, size: 32,
    stands_for: "RoR-3-164 stands for the paper's ResNet-164 with basic blocks."}
  cifar10_resnet272bn: {model: pytorchcv/resnet272bn_cifar10, size: 32,
    stands_for: "The bottleneck ResNet-272 stands for the paper's bottleneck ResNet-200."}
  cifar10_wrn20_10: {model: pytorchcv/wrn20_10_32bit_cifar10, gflops: 8, size: 32,
    stands_for: "WRN-20-10 stands for the paper's WRN-22-8."}
  cifar10_wrn20_10_1bit: {model: pytorchcv/wrn20_10_1bit_cifar10, gflops: 8, size: 32,
    stands_for: "WRN-20-10 with one-bit weights stands for the paper's WRN-40-4."}

  # CIFAR-100: pytorchcv's weights.
  cifar100_resnet20: {model: pytorchcv/resnet20_cifar100, size: 32}
  cifar100_resnet56: {model: pytorchcv/resnet56_cifar100, size: 32}
  cifar100_resnet110: {model: pytorchcv/resnet110_cifar100, size: 32}
  cifar100_resnet164bn: {model: pytorchcv/resnet164bn_cifar100, size: 32}
  cifar100_preresnet20: {model: pytorchcv/preresnet20_cifar100, size: 32}
  cifar100_preresnet56: {model: pytorchcv/preresnet56_cifar100, size: 32}
  cifar100_preresnet110: {model: pytorchcv/preresnet110_cifar100, size: 32}
  cifar100_preresnet164bn: {model: pytorchcv/preresnet164bn_cifar100, size: 32}
  cifar100_wrn16_10: {model: pytorchcv/wrn16_10_cifar100, gflops: 4.8, size: 32}
  cifar100_wrn28_10: {model: pytorchcv/wrn28_10_cifar100, gflops: 10.5, size: 32}
  cifar100_nin: {model: pytorchcv/nin_cifar100, size: 32}
  cifar100_resnext29: {model: pytorchcv/resnext29_16x64d_cifar100, gflops: 21, size: 32}
  cifar100_seresnet20: {model: pytorchcv/seresnet20_cifar100, size: 32,
    stands_for: "SE-ResNet-20 stands for the paper's ResNet-32."}
  cifar100_seresnet56: {model: pytorchcv/seresnet56_cifar100, size: 32,
    stands_for: "SE-ResNet-56 stands for the paper's ResNet-44."}
  cifar100_ror3_56: {model: pytorchcv/ror3_56_cifar100, size: 32,
    stands_for: "RoR-3-56 stands for the paper's ResNet-68."}
  cifar100_sepreresnet20: {model: pytorchcv/sepreresnet20_cifar100, size: 32,
    stands_for: "SE-Pre-ResNet-20 stands for the paper's Pre-ResNet-32."}
  cifar100_sepreresnet56: {model: pytorchcv/sepreresnet56_cifar100, size: 32,
    stands_for: "SE-Pre-ResNet-56 stands for the paper's Pre-ResNet-44."}
  cifar100_ror3_164: {model: pytorchcv/ror3_164_cifar100, size: 32,
    stands_for: "RoR-3-164 stands for the paper's ResNet-164 with basic blocks."}
  cifar100_resnet272bn: {model: pytorchcv/resnet272bn_cifar100, size: 32,
    stands_for: "The bottleneck ResNet-272 stands for the paper's bottleneck ResNet-110."}
  cifar100_wrn40_8: {model: pytorchcv/wrn40_8_cifar100, gflops: 10.3, size: 32,
    stands_for: "WRN-40-8 stands for the paper's WRN-40-4."}
  cifar100_wrn20_10: {model: pytorchcv/wrn20_10_32bit_cifar100, gflops: 8, size: 32,
    stands_for: "WRN-20-10 stands for the paper's WRN-22-8."}

  # The paper's bad classifier. `train: {}` is the authors' recipe.
  cifar10_sresnet5: {model: cifar/sresnet5, gflops: 0.01, size: 32, train: {}}
  cifar100_sresnet5: {model: cifar/sresnet5, gflops: 0.01, size: 32, train: {}}

  # The paper's networks that have no published weights. Only the *_exact sets train them: GPU-hours each.
  cifar10_preresnet32: {model: cifar/preresnet32, size: 32, train: {}}
  cifar10_preresnet44: {model: cifar/preresnet44, size: 32, train: {}}
  cifar10_full: {model: cifar/full, size: 32, train: {rate: 0.01}} # it has no batch norm
  cifar10_vgg16: {model: cifar/vgg16, size: 32, train: {}}
  cifar10_googlenet: {model: cifar/googlenet, gflops: 2.9, size: 32, train: {}}
  cifar10_resnet134: {model: cifar/resnet134, size: 32, train: {}}
  cifar10_resnet164: {model: cifar/resnet164, size: 32, train: {}}
  cifar10_resnet200bn: {model: cifar/resnet200bn, size: 32, train: {}}
  cifar10_wrn22_8: {model: cifar/wrn22_8, gflops: 4.9, size: 32, train: {}}
  cifar10_wrn40_4: {model: cifar/wrn40_4, gflops: 2.6, size: 32, train: {}}
  cifar100_resnet32: {model: cifar/resnet32, size: 32, train: {}}
  cifar100_resnet44: {model: cifar/resnet44, size: 32, train: {}}
  cifar100_resnet68: {model: cifar/resnet68, size: 32, train: {}}
  cifar100_resnet164: {model: cifar/resnet164, size: 32, train: {}}
  cifar100_resnet110bn: {model: cifar/resnet110bn, size: 32, train: {}}
  cifar100_preresnet32: {model: cifar/preresnet32, size: 32, train: {}}
  cifar100_preresnet44: {model: cifar/preresnet44, size: 32, train: {}}
  cifar100_wrn22_8: {model: cifar/wrn22_8, gflops: 4.9, size: 32, train: {}}
  cifar100_wrn40_4: {model: cifar/wrn40_4, gflops: 2.6, size: 32, train: {}}

views:
  hog: {descriptor: hog}
  colour: {descriptor: colour}
  lbp: {descriptor: lbp}
  # Caffe's "fc6" is the first dense layer after its ReLU.
  alexnet_fc6: {network: alexnet, layer: classifier.2}
  caffenet_fc6: {network: caffenet, layer: output.fc1}
  vgg16_fc6: {network: vgg16, layer: classifier.1}
  vgg19_fc6: {network: vgg19, layer: classifier.1}
  vgg16_bn_fc6: {network: vgg16_bn, layer: classifier.1}
  vgg16_timm_fc6: {network: vgg16_timm, layer: pre_logits.act1}
  # The columns of the two tables in `multimodal`.
  picture: {column: image, network: resnet18, layer: pool}
  sentence: {column: caption, network: minilm}
  words: {column: caption, descriptor: words}
  sound: {column: audio, descriptor: mfcc}
  speech: {column: audio, network: whisper}

view_sets:
  digits_small: [digits_sresnet5.pool, digits_resnet8.pool, digits_resnet14.pool, hog]
  imagenet_stages: [resnet18.layer3, resnet18.layer4, resnet50.layer3, resnet50.layer4]
  imagenet_early: [resnet18.maxpool, resnet18.layer1.0, resnet18.layer1.1,
    resnet50.maxpool, resnet50.layer1.0, resnet50.layer1.1]
  imagenet_small: [resnet18.layer3, resnet18.layer4, resnet50.layer3, resnet50.layer4, hog, colour]
  imagenet_six: [vgg16_timm_fc6, resnet18.pool, resnet50.pool, convnext_tiny.pool, efficientnet_b0.pool,
    mobilenetv3_small.pool]
  cifar10_small: [cifar10_resnet20.pool, cifar10_resnet32.pool, cifar10_resnet44.pool, cifar10_resnet56.pool]

  # Section V-B of the paper.
  imagenet_paper: [alexnet_fc6, caffenet_fc6, vgg16_fc6, vgg19_fc6, googlenet.pool, resnet50_v1.pool,
    resnet101.pool, resnet152.pool]
  ucf101_paper: [r3d_18.pool, googlenet.pool, resnet152.pool, vgg16_bn_fc6, r2plus1d_18.pool]
  cifar10_paper: [cifar10_resnet20.pool, cifar10_resnet32.pool, cifar10_resnet44.pool, cifar10_resnet56.pool,
    cifar10_resnet110.pool, cifar10_preresnet20.pool, cifar10_sepreresnet20.pool, cifar10_sepreresnet56.pool,
    cifar10_preresnet56.pool, cifar10_preresnet110.pool, cifar10_preresnet164bn.pool, cifar10_densenet40.pool,
    cifar10_nin.pool, cifar10_resnext29_32x4d.pool]
  cifar100_paper: [cifar100_resnet20.pool, cifar100_seresnet20.pool, cifar100_seresnet56.pool,
    cifar100_resnet56.pool, cifar100_ror3_56.pool, cifar100_resnet110.pool, cifar100_preresnet20.pool,
    cifar100_sepreresnet20.pool, cifar100_sepreresnet56.pool, cifar100_preresnet56.pool,
    cifar100_preresnet110.pool, cifar100_preresnet164bn.pool]

  # Table V takes the residual networks alone.
  cifar10_residual: [cifar10_resnet20.pool, cifar10_resnet32.pool, cifar10_resnet44.pool, cifar10_resnet56.pool,
    cifar10_resnet110.pool, cifar10_preresnet20.pool, cifar10_sepreresnet20.pool, cifar10_sepreresnet56.pool,
    cifar10_preresnet56.pool, cifar10_preresnet110.pool, cifar10_preresnet164bn.pool]

  # Table VI, without ResNeXt.
  cifar10_table6: [cifar10_resnet110.logits, cifar10_resnet110_pcv.logits, cifar10_ror3_164.logits,
    cifar10_resnet164bn.logits, cifar10_resnet272bn.logits, cifar10_wrn16_10.logits, cifar10_wrn20_10.logits,
    cifar10_wrn28_10.logits, cifar10_wrn20_10_1bit.logits, cifar10_wrn40_8.logits, cifar10_nin.logits]
  cifar100_table6: [cifar100_resnet56.logits, cifar100_resnet110.logits, cifar100_ror3_164.logits,
    cifar100_resnet272bn.logits, cifar100_resnet164bn.logits, cifar100_wrn16_10.logits,
    cifar100_wrn20_10.logits, cifar100_wrn28_10.logits, cifar100_wrn40_8.logits, cifar100_nin.logits]

  # The same four sets with the paper's exact depths: published weights where they exist, the rest trained.
  cifar10_exact: [cifar10_resnet20.pool, cifar10_resnet32.pool, cifar10_resnet44.pool, cifar10_resnet56.pool,
    cifar10_resnet110.pool, cifar10_preresnet20.pool, cifar10_preresnet32.pool, cifar10_preresnet44.pool,
    cifar10_preresnet56.pool, cifar10_preresnet110.pool, cifar10_preresnet164bn.pool, cifar10_full.pool,
    cifar10_vgg16.pool, cifar10_googlenet.pool]
  cifar100_exact: [cifar100_resnet20.pool, cifar100_resnet32.pool, cifar100_resnet44.pool,
    cifar100_resnet56.pool, cifar100_resnet68.pool, cifar100_resnet110.pool, cifar100_preresnet20.pool,
    cifar100_preresnet32.pool, cifar100_preresnet44.pool, cifar100_preresnet56.pool,
    cifar100_preresnet110.pool, cifar100_preresnet164bn.pool]
  cifar10_table6_exact: [cifar10_resnet110.logits, cifar10_resnet134.logits, cifar10_resnet164.logits,
    cifar10_resnet164bn.logits, cifar10_resnet200bn.logits, cifar10_wrn16_10.logits, cifar10_wrn22_8.logits,
    cifar10_wrn28_10.logits, cifar10_wrn40_4.logits, cifar10_wrn40_8.logits, cifar10_nin.logits]
  cifar100_table6_exact: [cifar100_resnet56.logits, cifar100_resnet110.logits, cifar100_resnet164.logits,
    cifar100_resnet110bn.logits, cifar100_resnet164bn.logits, cifar100_wrn16_10.logits,
    cifar100_wrn22_8.logits, cifar100_wrn28_10.logits, cifar100_wrn40_4.logits, cifar100_nin.logits]

# What tables and figures call a view, a network or a stored model. The rest go by their names.
# A user's view of the same name gets the title too, so a title says no more than its name does.
view_titles: {
  resnet18: ResNet-18, resnet50: ResNet-50, convnext_tiny: ConvNeXt-T, efficientnet_b0: EfficientNet-B0,
  mobilenetv3_small: MobileNetV3-S, vgg16_timm_fc6: VGG16 (fc6), hog: HOG, colour: Colour, lbp: LBP,
  alexnet_fc6: AlexNet (fc6), caffenet_fc6: CaffeNet (fc6), vgg16_fc6: VGG16 (fc6), vgg19_fc6: VGG19 (fc6),
  vgg16_bn_fc6: VGG16-BN (fc6), googlenet: GoogLeNet, resnet50_v1: ResNet-50 (V1), resnet101: ResNet-101,
  resnet152: ResNet-152, r3d_18: R3D-18, r2plus1d_18: R(2+1)D-18,
  digits_sresnet5: S-ResNet-5, digits_resnet8: ResNet-8, digits_resnet14: ResNet-14,
  cifar10_resnet20: ResNet-20, cifar10_resnet32: ResNet-32, cifar10_resnet44: ResNet-44, cifar10_resnet56: ResNet-56,
  cifar100_densenet121: DenseNet-121, cifar100_resnet110: ResNet-110, cifar100_resnet50: ResNet-50,
  cifar100_wide_resnet: Wide ResNet,
  iframe: Key frames, motion_vector: Motion vectors, residual: Residuals, tvl1_flow: Optical flow, dmc: DMC,
  sift: SIFT, lda: LDA, stip: STIP, mfcc: MFCC, karhunen_loeve: Karhunen-Loeve,
  profiles: Profiles, fourier: Fourier, morphology: Morphology, pixels: Pixels, zernike: Zernike,
  view0: View 0, view1: View 1, view2: View 2,
  picture: Picture, sentence: Sentence, words: Words, sound: Sound, speech: Speech,
}
