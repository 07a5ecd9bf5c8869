# shellcheck shell=bash
# Throwaway machines under systemd-nspawn. Source this file first thing in a script.
#
# A machine is an overlay, in memory, of the cached image. The script runs in a mount namespace of
# its own and every machine is told when the script dies, so nothing is left however it ends.

if [[ $EUID -ne 0 ]]; then
    echo "$0: booting a test machine needs root; run it with sudo." >&2
    exit 2
fi
if [[ ${MACHINE_NAMESPACE_OF-} != "$$" ]]; then
    MACHINE_NAMESPACE_OF=$$ exec unshare --mount "$BASH" "$0" "$@"
fi

machine_here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck source=tests/machine/systems.sh
source "$machine_here/systems.sh"
machine_image=$("$machine_here/image" ${PLANBROKER_TEST_FULL:+--full})
machines=/run/planbroker-machines
declare -A machine_nspawn machine_init

# A command that exits with this status is run again after a reboot.
readonly MACHINE_REBOOT=222

umask 022
mkdir -p "$machines"
mount -t tmpfs -o mode=0700 machines "$machines"
trap machine_stop_all EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP

# machine_create NAME PAYLOAD: the directory PAYLOAD appears read-only as /opt/tests.
machine_create() {
    local dir=$machines/$1
    mkdir -p "$dir"/{upper,work,root}
    mount -t overlay overlay \
        -o "lowerdir=$machine_image/root,upperdir=$dir/upper,workdir=$dir/work" "$dir/root"
    realpath "$2" >"$dir/payload"
    echo "$1" >"$dir/root/etc/hostname"
    tr -d - </proc/sys/kernel/random/uuid >"$dir/root/etc/machine-id"
}

# Where no systemd manages the host's cgroups, each machine needs some made for it.
machine_cgroups() {
    local tree
    [[ ! -d /run/systemd/system ]] || return 0
    for tree in /sys/fs/cgroup{,/systemd,/unified}; do
        [[ ! -e $tree/cgroup.procs ]] || echo "$tree/planbroker-machine-$$-$1"
    done
}

machine_nspawn() {
    local dir=$machines/$1 cgroup keep=()
    for cgroup in $(machine_cgroups "$1"); do
        mkdir -p "$cgroup"
        echo "$BASHPID" >"$cgroup/cgroup.procs"
        keep=(--keep-unit)
    done
    SYSTEMD_NSPAWN_LOCK=0 exec setsid setpriv --pdeathsig TERM \
        systemd-nspawn --quiet --boot --directory="$dir/root" --machine="planbroker-$$-$1" \
        --register=no "${keep[@]}" --private-network --console=pipe --resolv-conf=off \
        --timezone=off --link-journal=no --bind-ro="$(<"$dir/payload"):/opt/tests"
}

machine_is_up() {
    local pid
    for pid in $(pgrep --parent "${machine_nspawn[$1]}" --exact systemd); do
        if [[ -S /proc/$pid/root/run/dbus/system_bus_socket ]]; then
            machine_init[$1]=$pid
            return 0
        fi
    done
    return 1
}

machine_boot() {
    local log=$machines/$1/console deadline=$((SECONDS + 120))
    machine_nspawn "$1" </dev/null >"$log" 2>&1 &
    machine_nspawn[$1]=$!
    until machine_is_up "$1"; do
        if ! kill -0 "${machine_nspawn[$1]}" 2>/dev/null || ((SECONDS > deadline)); then
            cat "$log" >&2
            echo "The machine $1 did not boot." >&2
            exit 1
        fi
        sleep 0.05
    done
    machine_exec "$1" systemctl start multi-user.target </dev/null
    # systemd-nspawn covers parts of /proc. The kernel lets a sandbox mount its own only where one
    # is mounted whole, as on a real system.
    machine_exec "$1" mount --mkdir -t proc proc /run/whole-proc </dev/null
}

# machine_exec NAME COMMAND...: as root, outside any login, with a fresh environment. The limit on
# open files is a login's and not the host's, since the time that pkexec takes grows with it. The
# clock is the host's, so nothing may set it.
machine_exec() {
    prlimit --nofile=1024: setpriv --bounding-set -sys_time --inh-caps -sys_time \
        nsenter --target "${machine_init[$1]}" --all \
        env -i HOME=/root LANG=C.UTF-8 TERM="${TERM:-dumb}" \
        PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/tests/bin \
        systemd-run --quiet --scope --collect -- "${@:2}"
}

# Makes the accounts and installs planbroker.
machine_set_up() {
    machine_exec "$1" /opt/tests/source/tests/machine/setup "$PLANBROKER_TEST_SYSTEM" </dev/null
}

# machine_join FIRST SECOND PAYLOAD: boots two machines that a virtual cable joins, and that know
# each other's names.
machine_join() {
    local name number=0
    for name in "$1" "$2"; do
        machine_create "$name" "$3"
        machine_boot "$name"
        machine_set_up "$name"
    done
    ip link add cable netns "${machine_init[$1]}" type veth \
        peer name cable netns "${machine_init[$2]}"
    for name in "$1" "$2"; do
        machine_exec "$name" sh -c "ip address add 192.0.2.$((++number))/24 dev cable &&
            ip link set cable up && printf '192.0.2.1 $1\n192.0.2.2 $2\n' >>/etc/hosts"
    done
}

# manual_block PAGE N: prints the Nth block of commands of a page in docs/.
manual_block() {
    awk -v wanted="$2" '/^```/ { inside = /sh$/ && ++block == wanted; next } inside' \
        "$machine_here/../../docs/$1"
}

# Like machine_exec, and grants the command's wishes for a reboot.
machine_run() {
    local status
    while true; do
        status=0
        machine_exec "$@" || status=$?
        ((status == MACHINE_REBOOT)) || return "$status"
        machine_reboot "$1"
    done
}

machine_reboot() {
    kill -TERM "${machine_nspawn[$1]}"
    wait "${machine_nspawn[$1]}" || true
    machine_stop "$1"
    machine_boot "$1"
}

# Pulls the plug: the death of a PID namespace's first process ends all the others.
machine_stop() {
    local cgroup
    pkill -KILL --parent "${machine_nspawn[$1]}" || true
    wait "${machine_nspawn[$1]}" 2>/dev/null || true
    unset "machine_nspawn[$1]"
    for cgroup in $(machine_cgroups "$1"); do
        find "$cgroup" -depth -type d -delete || true
    done
}

machine_stop_all() {
    local name
    for name in "${!machine_nspawn[@]}"; do
        machine_stop "$name"
    done
}
