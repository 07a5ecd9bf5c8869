#compdef planctl

_planctl_jobs() {
  local -a ids
  [[ -n $remote || -n ${opt_args[--host]} ]] || ids=(${(f)"$(planctl jobs --quiet 2>/dev/null)"})
  _wanted jobs expl job compadd -a ids
}

# _arguments, and a command after "--".
_planctl_before_command() {
  local dashes=${words[(i)--]}
  if (( dashes < CURRENT )); then
    shift $dashes words
    (( CURRENT -= dashes ))
    _normal
  else
    _arguments "$@"
  fi
}

_planctl_input() {
  _planctl_before_command "$@" \
    '(-c --command)'{-c,--command=}'[compile shell syntax to a plan]:script: ' \
    '--allow-opaque[hand what does not compile to a shell]' \
    '(-u --user)--root[run as root]' \
    '(--root -u --user)'{-u,--user=}'[run as this user]:user:_users' \
    '--reason=[tell the approver why]:text: ' \
    '--label=[name the agent or task]:text: ' \
    '--id=[run only once, however often it is sent]:key: ' \
    '--timeout=[end the plan this long after approval]:seconds: ' \
    '--cwd=[run in this directory]:directory:_files -/' \
    '--stdin[pass standard input on to the plan]' \
    '--tty[give each command a terminal]' \
    '--no-ask[fail rather than wait for a person]' \
    '*--keep=[also save a copy of this]:path:_files' \
    '--atomic[put the kept files back unless it succeeds]' \
    '--after-undo=[then run this shell syntax]:script: ' \
    '--confirm=[also put them back unless confirmed in time]:seconds: ' \
    '--allow-background[let processes outlive their step]' \
    '--sandbox=[run in a sandbox]:workspace:_files -/' \
    '--network[give the sandbox the network]' \
    '--memory=[limit memory]:size: ' \
    '--cpu=[limit CPU time]:percent: ' \
    '--tasks=[limit processes and threads]:number: ' \
    ':request:_files'
}

_planctl() {
  local context state state_descr line expl remote
  local -A opt_args
  local -a verbs
  local -a common=('(- *)'{-h,--help}'[show help]' '--host=[do it on another host]:host:_hosts')
  local json='--json[print JSON]' job=':job:_planctl_jobs'

  _arguments $common '(- *)--version[show the version]' ':command:->command' '*::: :->rest' && return
  remote=${opt_args[--host]}
  if [[ $state == command ]]; then
    verbs=(${(f)"$(LC_ALL=C planctl --help | sed -n 's/^  \([a-z]*\)   */\1:/p')"})
    _describe command verbs
    return
  fi
  words=($line[1] "${words[@]}")
  (( CURRENT++ ))
  case $line[1] in
  run) _planctl_input $common $json '--detach[print the id once approved, and return]' ;;
  check) _planctl_input $common $json ;;
  jobs) _arguments $common $json '(-q --quiet)'{-q,--quiet}'[print only the ids]' ;;
  show | wait | cancel | confirm) _arguments $common $json $job ;;
  diff) _arguments $common $json '--private[also what you could not read]' $job ;;
  undo)
    _arguments $common $json '--check[only show what it would do]' \
      '--reason=[tell the approver why]:text: ' '--no-ask[fail rather than wait for a person]' $job
    ;;
  history)
    _arguments $common $json '--path=[only jobs that changed this]:path:_files' \
      '(-u --user)'{-u,--user=}'[only the jobs of this requester]:user:_users' \
      '--since=[begin here]:time: ' '--all[show the jobs of every user]' \
      '--outcome=[only these]:state:(succeeded failed denied cancelled timed-out interrupted)'
    ;;
  logs) _arguments $common '(-f --follow)'{-f,--follow}'[go on until the job has ended]' $job ;;
  approve)
    _arguments $common '--own[watch only your own plans]' \
      '--notify=[run this when a plan waits or is decided]:command:_cmdstring' $job
    ;;
  deny) _arguments $common '--reason=[tell the requester why]:sentence: ' $job ;;
  audit)
    _arguments $common $json '--since=[begin here]:time: ' \
      '(-u --user)'{-u,--user=}'[only the jobs of this requester]:user:_users' \
      '(-D --directory)'{-D,--directory=}'[read these journal files]:directory:_files -/' $job
    ;;
  convert) _arguments '--from=[the dialect to read]:dialect:(sh sudo-proxy)' ':file:_files' ;;
  task)
    _planctl_before_command $common '--for=[how long the grant lasts]:time:(10m 30m 1h 2h 8h)' \
      '*'{-u,--user=}'[cover steps as this user]:user:_users' \
      '--reason=[tell the approver why]:text: ' '--allow-opaque[cover opaque and changeable steps]' \
      '--allow-background[cover steps that leave processes running]' \
      '--allow-terminal[cover steps with a terminal]'
    ;;
  setup)
    _arguments $common '--remove[take out what setup has added]' '--check[only show what would change]' \
      ':agent:(claude codex gemini cursor)'
    ;;
  watch) _arguments $common $json '--all[show the jobs of every user]' ;;
  rule) _arguments $common $job ;;
  doctor | grants) _arguments $common $json ;;
  sudo) _normal ;;
  esac
}

_planctl "$@"
