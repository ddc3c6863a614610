# Every job's environment under `--software-deployment-method conda`. `latefusion` comes from src/.
# The versions are those of constraints.txt. They come through pip because conda-forge has no LIBLINEAR
# binding, lags behind several of the others, and picks a CPU-only torch on a login node without a GPU.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - cxx-compiler # liblinear-official compiles from source
  - pip:
      - av==18.1.1
      - charset-normalizer==3.5.3
      - click==8.5.1
      - huggingface_hub==2.8.0
      - Jinja2==3.1.6
      - jsonschema==4.26.0
      - liblinear-official==2.50.0
      - matplotlib==3.11.2
      - narwhals==2.31.0
      - numpy==2.4.6
      - pandas==3.1.2
      - pillow==13.0.0
      - pyarrow==27.0.0
      - python-calamine==0.11.0
      - pytorchcv==0.0.74
      - pyyaml
      - requests
      - rich==15.0.0
      - safetensors
      - scikit-image==0.26.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - threadpoolctl==3.8.0
      - tifffile==2026.3.3
      - timm==1.0.32
      - torch==2.14.1
      - torchvision==0.29.1
      - transformers==5.27.1
      - urllib3>=2.6.3
