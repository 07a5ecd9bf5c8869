# shellcheck shell=bash
# Completion of planctl for bash. Commands and options are read from planctl's own help.

_planctl_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$*" -- "$cur")
}

_planctl_value() {
    case $prev in
    --host) _known_hosts_real -a -- "$cur" ;;
    -u | --user) mapfile -t COMPREPLY < <(compgen -u -- "$cur") ;;
    --cwd | --sandbox | -D | --directory) _filedir -d ;;
    --notify) mapfile -t COMPREPLY < <(compgen -c -- "$cur") ;;
    --keep | --path) _filedir ;;
    --outcome) _planctl_offer succeeded failed denied cancelled timed-out interrupted ;;
    --after-undo | --confirm) ;;
    --from) _planctl_offer sh sudo-proxy ;;
    -c | --command | --reason | --label | --id | --timeout | --memory | --cpu | --tasks | --since) ;;
    --for) _planctl_offer 10m 30m 1h 2h 8h ;;
    *) return 1 ;;
    esac
    return 0
}

_planctl() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split command='' remote='' i
    _init_completion -s || return

    for ((i = 1; i < cword; i++)); do
        case ${words[i]} in
        --host) remote=yes i=$((i + 1)) ;;
        --host=*) remote=yes ;;
        --)
            _command_offset $((i + 1))
            return
            ;;
        -*) ;;
        *) command=${command:-${words[i]}} ;;
        esac
    done
    _planctl_value && return

    case $command,$cur in
    ,-*) _planctl_offer --help --host --version ;;
    ,*) _planctl_offer "$(LC_ALL=C "$1" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')" ;;
    *,-*) _planctl_offer "$(LC_ALL=C "$1" "$command" --help | grep -oE -- ' --[a-z][a-z-]*')" ;;
    run,* | check,* | convert,*) _filedir ;;
    setup,*) _planctl_offer claude codex gemini cursor ;;
    sudo,*) mapfile -t COMPREPLY < <(compgen -c -- "$cur") ;;
    show,* | wait,* | logs,* | cancel,* | approve,* | deny,* | audit,* | rule,* | diff,* | undo,* | confirm,*)
        [[ $remote ]] || _planctl_offer "$("$1" jobs --quiet 2>/dev/null)"
        ;;
    esac
}

complete -F _planctl planctl
