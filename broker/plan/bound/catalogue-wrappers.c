/* The catalogue: programs whose job is to start another. */
#include "plan/bound/catalogue-row.h"

#define WRAPPER (PB_SYNTAX_IN_ORDER | PB_SYNTAX_CLOSED)
#define PERSONALITY                                                                                \
    "-3BFILRSTXZv --3gb --4gb --32bit --fdpic-funcptrs --short-inode --addr-compat-layout "        \
    "--addr-no-randomize --whole-seconds --sticky-timeouts --read-implies-exec --mmap-page-zero "  \
    "--uname-2.6 --verbose"
#define CONTEXT_OPTIONS "-c --compute -lrtu= --range= --role= --type= --user="

const PbCatalogueRow PB_CATALOGUE_WRAPPERS[] = {
    {"env", WRAPPER | PB_SYNTAX_ASSIGNMENTS,
     "-0v --null --debug --block-signal? --default-signal? --ignore-signal? --list-signal-handling",
     PB_TRAITS({PB_ENTERS, PB_BY_OPTION, "-C= --chdir="},
               {PB_FORGETS_PATH, PB_BY_OPTION, "- -i --ignore-environment"},
               {PB_FORGETS_PATH, PB_BY_OPTION, "-u= --unset=", .matching = "PATH"},
               {PB_WRAPS, PB_BY_OPERAND}),
     .queries = "--version --help",
     .opaque =
         "env sh; env -i A=1 bash -c a; env -u A -C / sh; env -- sh; env -S a; env -iS a; "
         "env --split-string=a; env -a sh busybox; env LD_PRELOAD=a id; env A=1 BASH_ENV=a id; "
         "env POSIXLY_CORRECT=1 sed e -e p; env PAGER=id a; env PATH=/tmp id; gnuenv sh -c a; env "
         "-C /dev python3 stdin",
     .changeable = "env A=1 ./tool; env -C /home/alice python3 a.py; env --ch=/home/alice/b ./a",
     .plain = "env; env GIT_PAGER=cat git log; "
              "env A=1 id; env -u sh id; env - id; env OLD_PRELOAD=a id; env ENVY=a id; "
              "env -C /opt python3 a.py; env DEBIAN_FRONTEND=noninteractive apt-get -y upgrade"},
    {"nice", WRAPPER, "-0123456789 -n= --adjustment=", PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}),
     .queries = "--version --help",
     .opaque =
         "nice sh; nice -n 5 sh; nice -n5 sh; nice -5 sh; nice --adj 5 sh; nice /proc/self/exe",
     .changeable = "nice /home/alice/a=b; nice python3 a.py",
     .plain = "nice; nice -n; nice -n -5 /usr/bin/id; nice -19 /opt/tool"},
    {"ionice", WRAPPER, "-t --ignore -cn= --class= --classdata=",
     PB_TRAITS({PB_WRAPS, PB_BY_OPERAND, .without = "-pPu= --pid= --pgid= --uid="}),
     .opaque = "ionice -c3 sh", .plain = "ionice -c 3 du /; ionice -c2 -n7 -p 1 2"},
    {"timeout", WRAPPER,
     "-fpv --foreground --preserve-status --verbose -ks= --kill-after= --signal=",
     PB_TRAITS({PB_WRAPS, PB_BY_OPERAND, .skip = 1}), .queries = "--version --help",
     .opaque = "timeout 5 sh; timeout -s KILL -k 1 5 python3 -c a; timeout --what 5 id",
     .changeable = "timeout 9 ./tool",
     .plain = "timeout 5 echo sh -c a; timeout --signal=KILL 5 id"},
    {"stdbuf", WRAPPER, "-ioe= --input= --output= --error=", PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}),
     .opaque = "stdbuf -oL sh", .plain = "stdbuf -oL -e 0 tail -f a"},
    {"time", WRAPPER, "-apqv --append --portability --quiet --verbose -fo= --format= --output=",
     PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}), .opaque = "time -v sh", .plain = "time -f %e -o sh id"},
    {"chrt", WRAPPER,
     "-abdfimoRrv --all-tasks --batch --deadline --fifo --idle --max --other --reset-on-fork --rr "
     "--verbose -DPT= --sched-deadline= --sched-period= --sched-runtime=",
     /* Newer versions need no priority. */
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .except = "0* 1* 2* 3* 4* 5* 6* 7* 8* 9*"},
               {PB_WRAPS, PB_BY_OPERAND, .skip = 1, .without = "-p --pid"}),
     .opaque = "chrt -f 1 sh; chrt -o tool", .plain = "chrt -i 0 id; chrt -p 5 100; chrt -m"},
    {"taskset", WRAPPER, "-ac --all-tasks --cpu-list",
     PB_TRAITS({PB_WRAPS, PB_BY_OPERAND, .skip = 1, .without = "-p --pid"}),
     .opaque = "taskset -c 1 sh", .plain = "taskset 3 id; taskset -pc 0-3 100"},
    {"uclampset", WRAPPER, "-aRsv --all-tasks --reset-on-fork --system --verbose -mMp= --pid=",
     PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}), .opaque = "uclampset -m 0 sh",
     .plain = "uclampset -M 512 id; uclampset -p 1"},
    {"cpulimit", PB_SYNTAX_CLOSED,
     "-bfkmqrvz --background --foreground --kill --lazy --monitor-forks --quiet --restore "
     "--verbose -celpPs= --cpu= --exe= --limit= --path= --pid= --signal=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND}), .opaque = "cpulimit -l 5 -- id",
     .plain = "cpulimit -bl 50 -p 100; cpulimit -e bash -c 2 -l 5"},
    {"trickle", WRAPPER, "-sv -dlntuw=", PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}),
     .opaque = "trickle -s sh; trickle -P a.so id", .changeable = "trickle -d 5 ./a",
     .plain = "trickle -sd 500 apt-get update"},
    {"timelimit", WRAPPER, "-pq -sStT=", PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}),
     .opaque = "timelimit -t 5 sh", .plain = "timelimit -qt5 id"},
    {"logsave", WRAPPER, "-asv", PB_TRAITS({PB_WRAPS, PB_BY_OPERAND, .skip = 1}),
     .opaque = "logsave /a sh", .changeable = "logsave -a /a ./b", .plain = "logsave sh id"},
    {"flock", WRAPPER,
     "-eFnosux --exclusive --no-fork --nb --nonblock --close --shared --unlock --fcntl --verbose "
     "-Ew= --conflict-exit-code= --wait= --timeout=",
     PB_TRAITS({PB_WRAPS, PB_BY_OPERAND, .skip = 1}),
     .opaque = "flock /a sh; flock /a -c id; flock -c id /a; flock -n /a --command id",
     .plain = "flock /tmp/sh id; flock -w 5 /a id"},
    {"setsid", WRAPPER, "-cfw --ctty --fork --wait", PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}),
     .opaque = "setsid -f nohup nice env timeout 1 xargs", .plain = "setsid -f id"},
    {"nohup eatmydata chronic unbuffer catchsegv nocache dbus-run-session proxychains "
     "torsocks torify tini dumb-init rlwrap ifne annotate-output retry dbus-launch",
     WRAPPER, NULL, PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}), .queries = "--version --help",
     .opaque = "nohup bash a; dbus-run-session --dbus-daemon=a id", .changeable = "nohup ./a=b id",
     .plain = "nohup id; eatmydata -- apt-get install a"},
    {"fakeroot fakechroot", WRAPPER, NULL,
     PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}, {PB_RUNS_CODE, PB_BY_NO_OPERAND}),
     .opaque = "fakeroot; fakeroot -f a id", .plain = "fakeroot id"},
    {"prlimit", WRAPPER,
     "-cdefilmnqrstuvxy? --core? --data? --nice? --fsize? --sigpending? --memlock? --rss? "
     "--nofile? --msgqueue? --rtprio? --stack? --cpu? --nproc? --as? --locks? --rttime? -op= "
     "--output= --pid= --noheadings --raw --verbose",
     PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}), .opaque = "prlimit -n sh; prlimit --nofile=9 sh",
     .plain = "prlimit -n; prlimit --pid 1 --nofile=1024:4096; prlimit -n9 id"},
    /* It takes options after the program too. */
    {"choom", PB_SYNTAX_CLOSED, "-np= --adjust= --pid=", PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND}),
     .opaque = "choom -n 5 id", .plain = "choom -p 1 -n 5"},
    {"linux32 linux64 i386 x86_64 uname26", WRAPPER, PERSONALITY,
     PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}, {PB_RUNS_CODE, PB_BY_NO_OPERAND}),
     .opaque = "linux32; linux64 -R sh", .plain = "linux32 uname -m"},
    {"setarch", PB_SYNTAX_MULTI_CALL, NULL, PB_TRAITS({PB_RUNS_CODE}),
     .queries = "--list --show --version --help", .opaque = "setarch i686 -R sh",
     .plain = "setarch --list"},
    {"numactl", WRAPPER,
     "-Hsl --hardware --show --localalloc -CimNp= --physcpubind= --interleave= --membind= "
     "--cpunodebind= --preferred=",
     PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}), .opaque = "numactl -N 0 sh",
     .plain = "numactl --hardware; numactl --interleave=all id"},
    {"runcon", WRAPPER, NULL,
     PB_TRAITS({PB_WRAPS, PB_BY_OPERAND, .with = CONTEXT_OPTIONS},
               {PB_WRAPS, PB_BY_OPERAND, .skip = 1, .without = CONTEXT_OPTIONS}),
     .opaque = "runcon a:b:c sh -c id; runcon -t a sh -c id",
     .plain = "runcon; runcon a:b:c id; runcon -t a id sh"},
    {"aa-exec", WRAPPER, "-div -np= --namespace= --profile=", PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}),
     .opaque = "aa-exec -p a sh", .plain = "aa-exec -p a -- id"},
    {"systemd-cat", WRAPPER,
     "-pt= --priority= --identifier= --stderr-priority= --level-prefix= --namespace=",
     PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}), .queries = "--version --help",
     .opaque = "systemd-cat sh -c id; systemd-cat -t a sh -c id", .changeable = "systemd-cat ./a",
     .plain = "systemd-cat -t sh; systemd-cat -p info id"},
    {"systemd-inhibit", WRAPPER,
     "--list --no-ask-password --no-legend --no-pager --what= --who= --why= --mode=",
     PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}), .queries = "--version --help",
     .opaque = "systemd-inhibit --why a sh",
     .plain = "systemd-inhibit --list; systemd-inhibit --what=sleep apt-get upgrade"},
    {"ssh-agent", WRAPPER, "-cDdks -aEt=", PB_TRAITS({PB_WRAPS, PB_BY_OPERAND}),
     .opaque = "ssh-agent sh -c id; ssh-agent -t 5 bash; ssh-agent -P /a",
     .plain = "ssh-agent -s; ssh-agent git pull"},
    {"strace", WRAPPER, "-cCfikqrtTvwxyzZ -psSP= --attach= --follow-forks --summary-only --trace=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-e=", .matching = "*inject* *fault*"},
               {PB_RUNS_CODE, PB_BY_OPTION, "-o= --output=", .matching = "|* !*"},
               {PB_WRAPS, PB_BY_OPERAND}),
     .queries = "-V --version -h --help",
     .opaque = "strace -f sh; strace -o '|id' -p 1; strace -e inject=all:error=1 -p 1; "
               "strace -E LD_PRELOAD=a id",
     .changeable = "strace -f ./a", .plain = "strace -fp 100 -e trace=openat -o log; strace -c id"},
    {"busybox toybox coreutils", PB_SYNTAX_IN_ORDER | PB_SYNTAX_MULTI_CALL, NULL,
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "--coreutils-prog= --coreutils-prog-shebang="},
               {PB_ACTS_AS, PB_BY_OPERAND}),
     .opaque = "busybox sh; coreutils env sh -c id; coreutils --coreutils-prog=env sh",
     .changeable = "coreutils nice ./a", .plain = "busybox ls; busybox --list; coreutils cat sh"},

    /* What these run comes from their input, so the program is not all. */
    {"xargs", WRAPPER,
     "-0oprtx --null --open-tty --interactive --no-run-if-empty --verbose --exit -eil? --eof? "
     "--replace? --max-lines? -adEILnPs= --arg-file= --delimiter= --max-args= --max-procs= "
     "--max-chars=",
     PB_TRAITS({PB_RUNS_CODE}, {PB_WRAPS, PB_BY_OPERAND}), .queries = "--version --help",
     .opaque = "xargs; xargs rm", .changeable = "xargs -0 -n 1 ./a", .plain = "xargs --version"},
    {"parallel watch entr hyperfine run-parts script scriptlive expect xvfb-run faketime daemon "
     "envdir softlimit enosys dotlockfile lckdo mispipe pee zrun openvt xterm",
     .traits = PB_TRAITS({PB_RUNS_CODE}), .opaque = "watch id; run-parts /etc/a; script -c id"},
    {"pidstat schedtool", 0, "-aCGMnpT=", PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-e"}),
     .opaque = "pidstat 1 -e id; schedtool -B -e id", .plain = "pidstat -C node 1 5"},
    {"coresched", 0, "-dst=", PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .skip = 1}),
     .opaque = "coresched new -- id", .plain = "coresched get -s 1"},
    {"pipesz", 0, "-cegioqv -fns=", PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND}),
     .opaque = "pipesz -s 1M id", .plain = "pipesz -gf a"},
    /* They choose the program, or its variables, by files that no argument names. */
    {"conda mamba micromamba pyenv rbenv direnv", 0,
     "-np=", PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .matching = "run exec"}),
     .opaque = "conda run -n a id; pyenv exec python a; direnv exec . id",
     .plain = "conda install -n run bash; rbenv versions"},
    {"tmux", .traits = PB_TRAITS({PB_RUNS_CODE}), .queries = "-V ls list-sessions",
     .opaque = "tmux; tmux new -d id; tmux ls -F '#(id)'", .plain = "tmux ls"},
    {"screen", .traits = PB_TRAITS({PB_RUNS_CODE}), .queries = "-v --version -ls -list",
     .opaque = "screen -dm id", .plain = "screen -ls"},

    /* These change the identity, or what paths mean. */
    {"sudo sudoedit", .traits = PB_TRAITS({PB_RUNS_CODE}),
     .queries = "-V --version -l --list -k -K",
     .opaque = "sudo id; sudo.ws sh -c id; sudo-rs id; sudo -k id; sudoedit a", .plain = "sudo -l"},
    {"su doas pkexec run0 runuser sg newgrp setpriv capsh gosu su-exec chpst setuidgid ksu planctl",
     .traits = PB_TRAITS({PB_RUNS_CODE}), .opaque = "su -; run0 id; planctl run -"},
    {"chroot arch-chroot schroot proot nsenter unshare bwrap firejail systemd-run systemd-nspawn "
     "systemd-socket-activate start-stop-daemon daemonize cgexec lxc-attach lxc-execute toolbox "
     "distrobox runc crun switch_root",
     .traits = PB_TRAITS({PB_RUNS_CODE}), .queries = "--version --help",
     .opaque = "chroot /mnt; systemd-run id; nsenter -t 1 -m",
     .plain = "systemd-run --version; chroot --help"},
    {"perf trace-cmd", .traits = PB_TRAITS({PB_RUNS_CODE}), .queries = "--version list",
     .opaque = "perf stat id; trace-cmd record -e a id", .plain = "perf list"},
    {"gdb lldb ltrace valgrind bpftrace stap ld.so ld-linux.so ld-linux-x86-64.so "
     "ld-linux-aarch64.so ld-linux-armhf.so ld64.so ld-musl-x86_64.so ld-musl-aarch64.so",
     .traits = PB_TRAITS({PB_RUNS_CODE}), .queries = "--version",
     .opaque = "gdb -p 1; /lib64/ld-linux-x86-64.so.2 /tmp/a", .plain = "gdb --version"},
    {NULL},
};
