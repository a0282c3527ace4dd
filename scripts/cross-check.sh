#!/usr/bin/env bash
# Runs clippy on the program and its drivers for Windows and macOS, from any system. Nothing is linked or run.
# Arguments name the packages to check in their place.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly TARGETS=(x86_64-pc-windows-msvc aarch64-apple-darwin)
packages=("$@")
[ $# -gt 0 ] || packages=(tapfleet tapfleet-platforms tapfleet-local tapfleet-worker)
readonly PACKAGES=("${packages[@]}")
# conda-forge does not have every version for both targets.
readonly CONDA_RUST=1.96.0
readonly CONDA_HOME=${XDG_CACHE_HOME:-$HOME/.cache}/tapfleet/rust-$CONDA_RUST

use_conda_rust() {
    if ! command -v micromamba >/dev/null; then
        echo "Rust's standard library is needed for ${TARGETS[*]}: install rustup, or else micromamba" >&2
        exit 1
    fi
    local packages=(rust "${TARGETS[@]/#/rust-std-}")
    if [ ! -d "$CONDA_HOME/conda-meta" ]; then
        micromamba create --yes --quiet --prefix "$CONDA_HOME" --override-channels --channel conda-forge \
            "${packages[@]/%/=$CONDA_RUST}"
    fi
    export PATH=$CONDA_HOME/bin:$PATH
}

rustup target add "${TARGETS[@]}" 2>/dev/null || use_conda_rust

# The TLS back end's build script compiles C, which needs each system's SDK. A type check needs only its Rust
# bindings, so Cargo is told what that script would have said.
tls=$(cargo pkgid --locked aws-lc-sys)
tls=${tls##*@}
for target in "${TARGETS[@]}"; do
    script=target.$target.aws_lc_${tls//./_}
    # QuickJS's build script cannot be replaced like that, as it has no `links` key and also picks the bindings.
    export "CC_${target//-/_}=$PWD/scripts/no-compiler.sh" "AR_${target//-/_}=$PWD/scripts/no-compiler.sh"
    cargo clippy --locked --target "$target" "${PACKAGES[@]/#/--package=}" \
        --config "$script.rustc-cfg=['universal', 'aws_lc_has_native_private_seed']" \
        --config "$script.include='unused'" -- --deny warnings
done
