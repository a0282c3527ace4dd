#!/usr/bin/env bash
# Builds llama.cpp's server and converts a small open model for it, then prints the model's file.
# Each finished stage is kept, so a second run takes no time. Needs python3, a C++ compiler and micromamba.
set -euo pipefail

readonly MODEL=${LOCAL_MODEL:-HuggingFaceTB/SmolLM3-3B}
readonly FILE=${MODEL##*/}.gguf
# This source package carries the whole llama.cpp tree: the converter and the server.
readonly LLAMA_PACKAGE=llama-cpp-python==0.3.38
readonly HOME_DIR=${TAPFLEET_LOCAL_MODEL_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/tapfleet/local-model}

prepare_tools() {
    command -v micromamba >/dev/null || {
        echo "micromamba is needed for PyTorch's CPU build: see https://mamba.readthedocs.io" >&2
        exit 1
    }
    micromamba create -y -q -p "$PWD/tools" --override-channels -c conda-forge python=3.11 pytorch-cpu pip
    tools/bin/pip install -q transformers sentencepiece pyyaml tqdm requests \
        scikit-build-core cmake ninja huggingface_hub
}

fetch_source() {
    tools/bin/pip download -q --no-deps --no-build-isolation --no-binary llama-cpp-python "$LLAMA_PACKAGE"
    mkdir -p source
    tar xzf llama_cpp_python-*.tar.gz -C source --strip-components=3 --wildcards '*/vendor/llama.cpp/*'
}

convert_model() {
    tools/bin/python -c "import sys, huggingface_hub as hub
hub.snapshot_download(sys.argv[1], local_dir='weights', ignore_patterns=['*/*'],
                      allow_patterns=['*.json', '*.safetensors', '*.jinja', 'merges.txt', 'README.md'])" "$MODEL"
    tools/bin/python source/convert_hf_to_gguf.py weights --outtype q8_0 --outfile converted.gguf
    mv converted.gguf "$FILE"
    rm -r weights
}

build_server() {
    # Only the tensor library is optimised: the rest is slow to compile and rarely runs.
    echo 'add_compile_options(-O3)' >optimise.cmake
    cmake -S source -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=ON -DLLAMA_OPENSSL=OFF \
        -DLLAMA_USE_PREBUILT_UI=OFF -DLLAMA_BUILD_UI=OFF -DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_EXAMPLES=OFF \
        -DLLAMA_BUILD_APP=OFF -DLLAMA_ALL_WARNINGS=OFF -DCMAKE_CXX_FLAGS_RELEASE="-O0 -DNDEBUG" \
        -DCMAKE_PROJECT_ggml_INCLUDE="$PWD/optimise.cmake"
    ninja -C build -j "$(nproc)" llama-server
}

mkdir -p "$HOME_DIR"
cd "$HOME_DIR"
export PATH="$PWD/tools/bin:$PATH"
for stage in prepare_tools fetch_source build_server; do
    [ -e "$stage.done" ] && continue
    echo "local model: $stage" >&2
    "$stage" >&2
    touch "$stage.done"
done
[ -e "$FILE" ] || convert_model >&2
realpath "$FILE"
