# shellcheck shell=bash disable=SC2034 # for the scripts that source this
# The systems that a machine can be. PLANBROKER_TEST_SYSTEM names the one that the scripts here use.
# A name that ends in -rust has sudo-rs as sudo and the Rust coreutils, as Ubuntu does.

SUPPORTED_SYSTEMS=(debian-13 debian-12 debian-13-rust)
export PLANBROKER_TEST_SYSTEM=${PLANBROKER_TEST_SYSTEM:-${SUPPORTED_SYSTEMS[0]}}

# Prints the Debian release that the system is made from.
system_release() {
    case $PLANBROKER_TEST_SYSTEM in
    debian-12) echo bookworm ;;
    debian-13 | debian-13-rust) echo trixie ;;
    debian-unstable | debian-unstable-rust) echo sid ;;
    *)
        echo "There is no system $PLANBROKER_TEST_SYSTEM. Use one of: ${SUPPORTED_SYSTEMS[*]}" \
            "debian-unstable debian-unstable-rust" >&2
        return 2
        ;;
    esac
}
