# With `--sdm conda`, jobs that have a process of their own run in this environment, and are given
# the installed beliefprobe. A test holds these versions to those of requirements.txt.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - accelerate==1.16.0
      - huggingface-hub==2.9.0
      - jaxtyping==0.3.11
      - jinja2==3.1.6
      - latex2sympy2-extended==1.11.0
      - math-verify==0.9.0
      - matplotlib==3.11.2
      - numpy==2.4.6
      - pandas==3.1.2
      - peft==0.22.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-calamine==0.12.0
      - pyyaml==6.0.5
      - safetensors==0.8.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - sympy==1.14.0
      - threadpoolctl==3.8.0
      - torch==2.13.0
      - tqdm==4.70.2
      - transformers==5.27.1
      - xgboost==3.2.0; sys_platform != "linux"
      - xgboost-cu13==3.2.0; sys_platform == "linux"
      - zarr==3.1.6
