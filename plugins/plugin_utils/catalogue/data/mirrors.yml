---
# What `gpufleet_mirrors: NAME` stands for. Each key is a variable without its gpufleet_.
presets:
  - name: china
    pypi_index: [https://mirrors.tuna.tsinghua.edu.cn/pypi/web/simple, https://mirrors.aliyun.com/pypi/simple, default]
    pytorch_index: [https://mirror.nju.edu.cn/pytorch/whl, https://mirror.sjtu.edu.cn/pytorch-wheels, default]
    conda_channel: [https://mirrors.tuna.tsinghua.edu.cn/anaconda/cloud/conda-forge, default]
    nvidia_url: [https://developer.download.nvidia.cn/compute, default]
    apt_mirror: [http://mirrors.tuna.tsinghua.edu.cn, http://mirrors.ustc.edu.cn, default]
    dnf_mirror: [https://mirrors.ustc.edu.cn, default]
    hf_endpoint: https://hf-mirror.com
    source: the addresses as public projects use them
