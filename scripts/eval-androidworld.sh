#!/usr/bin/env bash
# Runs AndroidWorld through a throwaway fleet: see docs/androidworld.md.
# Usage: eval-androidworld.sh [--test] BINARY [OPTION]...   ANDROID_WORLD may name a checkout, in place of a clone.
set -euo pipefail
# shellcheck source=scripts/installing.sh
. "$(dirname "$0")/installing.sh"
root=$(realpath "$(dirname "$0")/..")

readonly REPOSITORY=https://github.com/google-research/android_world.git
readonly COMMIT=d9c569f764b3a5629321858de03ff653d0f24056
# Its own requirements, without those of its agents, its plots and its server. Its build needs pkg_resources.
readonly PACKAGES=(
    absl-py==2.1.0 android-env==1.2.3 dm-env==1.6 fuzzywuzzy==0.18.0 grpcio-tools==1.71.0 immutabledict==2.0.0
    jsonschema==4.17.3 numpy==1.26.3 opencv-python-headless==4.11.0.86 pandas==2.1.4 pillow==13.0.0 protobuf==5.29.5
    pydub==0.25.1 python-Levenshtein==0.27.5 requests==2.34.2 setuptools==80.9.0 tenacity==9.2.1 termcolor==3.4.0
)
readonly FOLDER=${XDG_CACHE_HOME:-$HOME/.cache}/tapfleet/androidworld

checkout=${ANDROID_WORLD:+$(realpath "$ANDROID_WORLD")}
if [ -n "$checkout" ] && [ ! -f "$checkout/android_world/suite_utils.py" ]; then
    echo "ANDROID_WORLD must be the top folder of a checkout of $REPOSITORY" >&2
    exit 2
fi

# Its numpy and its pandas have wheels for no other.
suitable_python() {
    for python in python3 python3.12 python3.11; do
        "$python" -c 'import sys; assert sys.version_info[:2] in ((3, 11), (3, 12)); print(sys.executable)' 2>/dev/null &&
            return
    done
    echo "AndroidWorld needs Python 3.11 or 3.12: install one of them" >&2
    return 1
}

install_all() {
    python=$(suitable_python)
    rm -rf source
    # A copy, since the build writes into its source.
    if [ -n "$checkout" ]; then
        cp -R "$checkout" source
    else
        git init --quiet source
        git -C source fetch --quiet --depth 1 "$REPOSITORY" "$COMMIT"
        git -C source checkout --quiet FETCH_HEAD
    fi
    pip_install "$python" python "${PACKAGES[@]}"
    python/bin/pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation ./source
    rm -rf source
}

mkdir -p "$FOLDER"
(cd "$FOLDER" && install_once install_all "${checkout:-$COMMIT}" "${PACKAGES[@]}")

module=androidworld
if [ "${1:-}" = --test ]; then
    module=androidworld.test_adapter
    shift
    TAPFLEET_ANDROID_HELPER_FILE=$("$root/scripts/install-tools.sh")/u2.jar
    export TAPFLEET_ANDROID_HELPER_FILE
fi
PYTHONPATH=$root/tests/eval GRPC_VERBOSITY=ERROR exec "$FOLDER/python/bin/python" -uB -m "$module" "$@"
