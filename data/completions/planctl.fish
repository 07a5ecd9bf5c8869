# Completion of planctl for fish.

function __planctl_words
    set -l words (commandline -opc)
    set -e words[1]
    argparse --ignore-unknown --stop-nonopt host= -- $words 2>/dev/null
    and string join \n -- $argv
end

# Whether the command is one of those given, and its options have not ended.
function __planctl_is
    set -l words (__planctl_words)
    contains -- "$words[1]" $argv; and not contains -- -- (commandline -opc)
end

function __planctl_commands
    LC_ALL=C planctl --help | string replace -rf '^  ([a-z]+)  +' '$1\t'
end

function __planctl_jobs
    string match -q -- '--host*' (commandline -opc); or planctl jobs --quiet 2>/dev/null
end

function __planctl_program
    set -l words (commandline -opc)
    set -e words[1..(contains -i -- -- $words)]
    complete -C (string join ' ' -- (string escape -- $words) (commandline -ct))
end

function __planctl_option --argument-names commands
    complete -c planctl -n "__planctl_is $commands" $argv[2..]
end

complete -c planctl -f
complete -c planctl -n 'contains -- -- (commandline -opc)' -a '(__planctl_program)'
complete -c planctl -s h -l help -d 'Show help'
complete -c planctl -l host -xa '(__fish_complete_user_at_hosts)' -d 'Do it on another host'
__planctl_option "''" -a '(__planctl_commands)'
__planctl_option "''" -l version -d 'Show the version'
__planctl_option 'show wait logs cancel approve deny audit rule diff undo confirm' -a '(__planctl_jobs)'
__planctl_option 'run check convert' -F
__planctl_option 'run check jobs show wait cancel audit doctor grants watch diff undo confirm history' -l json -d 'Print JSON'

__planctl_option 'run check' -s c -l command -x -d 'Compile shell syntax to a plan'
__planctl_option 'run check' -l allow-opaque -d 'Hand what does not compile to a shell'
__planctl_option 'run check' -l root -d 'Run as root'
__planctl_option 'run check' -s u -l user -xa '(__fish_complete_users)' -d 'Run as this user'
__planctl_option 'run check' -l reason -x -d 'Tell the approver why'
__planctl_option 'run check' -l label -x -d 'Name the agent or task'
__planctl_option 'run check' -l id -x -d 'Run only once, however often it is sent'
__planctl_option 'run check' -l timeout -x -d 'End the plan this long after approval'
__planctl_option 'run check' -l cwd -xa '(__fish_complete_directories)' -d 'Run in this directory'
__planctl_option 'run check' -l stdin -d 'Pass standard input on to the plan'
__planctl_option 'run check' -l tty -d 'Give each command a terminal'
__planctl_option 'run check' -l no-ask -d 'Fail rather than wait for a person'
__planctl_option 'run check' -l allow-background -d 'Let processes outlive their step'
__planctl_option 'run check' -l sandbox -xa '(__fish_complete_directories)' -d 'Run in a sandbox'
__planctl_option 'run check' -l network -d 'Give the sandbox the network'
__planctl_option 'run check' -l memory -x -d 'Limit memory'
__planctl_option 'run check' -l cpu -x -d 'Limit CPU time'
__planctl_option 'run check' -l tasks -x -d 'Limit processes and threads'
__planctl_option 'run check' -l keep -rF -d 'Also save a copy of this'
__planctl_option 'run check' -l atomic -d 'Put the kept files back unless it succeeds'
__planctl_option 'run check' -l after-undo -x -d 'Then run this shell syntax'
__planctl_option 'run check' -l confirm -x -d 'Also put them back unless confirmed in time'
__planctl_option run -l detach -d 'Print the id once approved, and return'
__planctl_option diff -l private -d 'Also what you could not read'
__planctl_option undo -l check -d 'Only show what it would do'
__planctl_option undo -l reason -x -d 'Tell the approver why'
__planctl_option undo -l no-ask -d 'Fail rather than wait for a person'
__planctl_option history -l path -rF -d 'Only jobs that changed this'
__planctl_option history -l outcome -xa 'succeeded failed denied cancelled timed-out interrupted' -d 'Only these'
__planctl_option history -l all -d 'Show the jobs of every user'
__planctl_option jobs -s q -l quiet -d 'Print only the ids'
__planctl_option logs -s f -l follow -d 'Go on until the job has ended'
__planctl_option approve -l own -d 'Watch only your own plans'
__planctl_option approve -l notify -xa '(__fish_complete_command)' -d 'Run this when a plan waits or is decided'
__planctl_option task -l for -xa '10m 30m 1h 2h 8h' -d 'How long the grant lasts'
__planctl_option task -s u -l user -xa '(__fish_complete_users)' -d 'Cover steps as this user'
__planctl_option task -l reason -x -d 'Tell the approver why'
__planctl_option task -l allow-opaque -d 'Cover opaque and changeable steps'
__planctl_option task -l allow-background -d 'Cover steps that leave processes running'
__planctl_option task -l allow-terminal -d 'Cover steps with a terminal'
__planctl_option setup -a 'claude codex gemini cursor'
__planctl_option setup -l remove -d 'Take out what setup has added'
__planctl_option setup -l check -d 'Only show what would change'
__planctl_option watch -l all -d 'Show the jobs of every user'
__planctl_option deny -l reason -x -d 'Tell the requester why'
__planctl_option 'audit history' -l since -x -d 'Begin here'
__planctl_option 'audit history' -s u -l user -xa '(__fish_complete_users)' -d 'Only the jobs of this requester'
__planctl_option audit -s D -l directory -xa '(__fish_complete_directories)' -d 'Read these journal files'
__planctl_option convert -l from -xa 'sh sudo-proxy' -d 'The dialect to read'
