#include "sudo-cases.h"

const char FRESH_TREE[] =
    "cd /; rm -rf /home/alice /tmp/cache " ETC "\n"
    "mkdir -p /home/alice/{site/tmp/cache,v1,v2,d/sub,app} /tmp/cache " ETC "\n"
    "cd /home/alice; echo one >v1/f; echo two >v2/f; printf 'a\\nb\\nc\\n' >lines; echo id >text\n"
    "ln -s v1 cur; ln -s d/sub l; chown -hR alice:alice .; chmod 700 .; chmod -R a+rwX site "
    "/tmp/cache\n";

const char *const PROGRAMS[][2] = {
    {"on-socket", "#!/usr/bin/python3\n"
                  "import os, socket, sys\n"
                  "ours, theirs = socket.socketpair()\n"
                  "ours.sendall(b'a\\nb\\n'); ours.shutdown(socket.SHUT_WR)\n"
                  "os.dup2(theirs.fileno(), 0); os.execvp(sys.argv[1], sys.argv[1:])\n"},
    /* Sends a signal, or none for 0, and tells a death by signal from an exit code above 128. */
    {"send", "#!/usr/bin/python3\n"
             "import os, subprocess, sys, time\n"
             "child = subprocess.Popen(sys.argv[2:], start_new_session=True)\n"
             "number = int(sys.argv[1])\n"
             "while number and not os.path.exists('ready') and child.poll() is None:\n"
             "    time.sleep(0.01)\n"
             "child.send_signal(number)\n"
             "print('signal' if child.wait() < 0 else 'exit', abs(child.returncode))\n"},
    {"catch", "#!/usr/bin/python3\n"
              "import signal, sys\n"
              "caught = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1}\n"
              "signal.pthread_sigmask(signal.SIG_BLOCK, caught); open('ready', 'w').close()\n"
              "print('got', signal.Signals(signal.sigwait(caught)).name); sys.exit(3)\n"},
    {"linger", "#!/bin/sh\n: >ready; exec sleep 600\n"},
    {"die", "#!/bin/sh\nkill -$1 $$\n"},
    {"alternate", "#!/bin/sh\nfor i in $(seq 100); do echo out $i; echo err $i >&2; done\n"},
    {"babble", "#!/bin/sh\nwhile echo y; do :; done\n"},
    {"edit", "#!/bin/sh\nfor f; do echo $(id -un) >>\"$f\"; done; exit ${END:-0}\n"},
    {"answer", "#!/bin/sh\nread x <p; echo got $x >q; exit 3\n"},
    {"installer", "#!/bin/sh\nsudo -l id && echo a | sudo tee " ETC "/k && sudo -S id -un\n"},
    /* In the middle of an exec a process has no command line, and pgrep would miss it. */
    {"detach", "#!/bin/sh\nsleep 601 </dev/null >/dev/null 2>&1 &\n"
               "until grep -qa ^sleep /proc/$!/cmdline; do :; done\n"},
    {NULL},
};

/* clang-format off */
#define BOTH(row, shows) .differences = {{row, shows}, {row, shows}}
#define STAND_IN(row, shows) .differences[WAY_STAND_IN] = {row, shows}
#define COMPILED(row, shows) .differences[WAY_COMPILED] = {row, shows}

static const Case DIRECTORIES[] = {
    {"sudo -u www-data rm -r tmp/cache", "status 0", "cd site; run"},
    {"cd site && sudo -u www-data mkdir -m 755 made", "site/made d www-data"},
    {"cd site && sudo -u www-data sh -c 'echo a >made; chmod 600 made'", "site/made:a"},
    {"sudo -u postgres id -un", "out: postgres"},
    {"sudo -u postgres /bin/pwd", "out: /home/alice"},
    {"sudo -u postgres cat lines", "Permission denied"},
    {"sudo -u postgres ls etc/hostname", "Permission denied"},
    {"sudo /bin/pwd -P; sudo cat f", "/home/alice/v1", "cd cur; run"},
    {"cd cur && sudo ln -sfn v2 ~/cur && sudo rm f", "v2/f:two"},
    {"cd cur && sudo rm ~/cur && sudo ln -s v2 ~/cur && sudo rm f", "cur l root:root 777 v2"},
    {"sudo true && cd cur && sudo cat f", "out: one"},
    {"cd l && sudo touch ../made", "d/made f root"},
    {"cd app && sudo mv ~/app ~/old && sudo mkdir ~/app && sudo touch made", "old/made f root",
     COMPILED("Lost directories", REFUSED)},
    {"cd app && sudo rmdir ~/app && sudo id -un", "out: root",
     STAND_IN("Lost directories", REFUSED)},
    {"sudo id -un", "out: root", "cd app; rmdir ~/app; run", BOTH("Lost directories", REFUSED)},
    {"sudo touch made", "No such file", "cd app; rmdir ~/app; mkdir ~/app; run",
     BOTH("Lost directories", REFUSED)},
    {"sudo touch made", "old/made f root", "cd app; mv ~/app ~/old; mkdir ~/app; run"},
    {"sudo -D " ETC " touch made", "etc/made f root"},
    {"sudo -D /home/alice/cur cat f", "out: one"},
    {"sudo -u postgres -D /root ls", "status 1", BOTH("Failing to start", "status 126")},
    {"sudo -iu postgres pwd", "out: /var/lib/postgresql"},
    {NULL},
};

static const Case MODES[] = {
    {"echo s | sudo tee " ETC "/k", "etc/k f root:root 600", "umask 077; run"},
    {"echo s | sudo tee " ETC "/k", "etc/k f root:root 6", "umask 002; run",
     BOTH("The umask", "etc/k f root:root 644"), .varies = TRUE},
    {"sudo mkdir " ETC "/d; echo s >k", "k f alice:alice 666", "umask 000; run",
     BOTH("The umask", "etc/d d root:root 755"), .varies = TRUE},
    {"sudo sh -c 'echo s >" ETC "/k'", "etc/k f root:root 640", "umask 027; run"},
    {"umask 077; sudo touch k", "k f root:root 600"},
    {"sudo -u nobody touch k", "k f nobody:nogroup 640", "umask 027; cd site; run"},
    {"sudo -u www-data touch k", "k f www-data:www-data 6", "umask 077; cd site; run",
     BOTH("The umask", "k f www-data:www-data 600"), .varies = TRUE},
    {"sudo sh -c 'umask 002; touch k'", "k f root:root 664", COMPILED("The umask", REFUSED)},
    {"sudo cp /dev/stdin " ETC "/k <<<s", "etc/k f root:root 600"},
    {"echo s | sudo cp /dev/stdin " ETC "/k", "etc/k f root:root 600"},
    {"sudo cp /dev/stdin " ETC "/k <lines", "etc/k f root:root 644",
     STAND_IN("Input is a pipe", "etc/k f root:root 600")},
    {"sudo install -m 640 /dev/stdin " ETC "/k <<E\ns\nE", "etc/k f root:root 640"},
    {NULL},
};

static const Case IDENTITY[] = {
    {"sudo id; sudo -u admin id; sudo -u service id; sudo -u alice id", "(systemd-journal)"},
    {"sudo grep -E '^(Uid|Gid|NoNewPrivs|Sig(Blk|Ign))' /proc/self/status", "Uid:"},
    {"sudo -g adm id -un; sudo -g adm id -gn; sudo -g adm printenv USER HOME", "alice\nadm"},
    {"sudo -u admin -g adm id -G | tr ' ' '\\n' | sort", "out: 1002"},
    {"sudo -u root -g adm sh -c 'id -gn; echo $USER $(id -g); touch k'", "k f root:adm"},
    {"sudo -g no-such-group id", "status 1\n", BOTH("Failing to start", REFUSED)},
    {"sudo -u '#0' id -un", "out: root", BOTH("Options", REFUSED)},
    {"sudo -u nobody-at-all id", "status 1\n", BOTH("Failing to start", REFUSED)},
    {"sudo -u www-data prlimit --nofile --raw --noheadings -o SOFT,HARD", "8192 9000"},
    {"sudo prlimit --fsize --raw --noheadings -o SOFT", "out: ", "ulimit -Sf 4096; run",
     BOTH("Not your child", "out: unlimited"), .varies = TRUE},
    {"sudo nice", "out: 5", "nice -n 5 run", BOTH("Not your child", "out: 0")},
    {"sudo cat /proc/self/loginuid", "out: 1000", "echo -n $UID >/proc/self/loginuid; run"},
    {"sudo cat /proc/self/loginuid", "out: 4294967295", BOTH("The login uid", "out: 1000")},
    {"sudo cat /proc/self/cgroup | grep -q planbroker", "status 1\n",
     BOTH("Not your child", "status 0")},
    {"sudo detach; pgrep -cu root -f '^sleep 601'", "out: 1",
     BOTH("Background processes", "out: 0")},
    {NULL},
};

static const Case ENVIRONMENT[] = {
    {"sudo printenv HOME USER LOGNAME SHELL PATH SUDO_USER SUDO_UID SUDO_GID", "out: /root"},
    {"sudo -u postgres printenv HOME USER LOGNAME SHELL SUDO_USER", "out: /var/lib/postgresql"},
    {"sudo printenv X LD_LIBRARY_PATH", "status 1", "X=1 LD_LIBRARY_PATH=/x run"},
    {"X=1 sudo printenv X", "status 1"},
    {"sudo X='a b' DEBIAN_FRONTEND=noninteractive printenv X DEBIAN_FRONTEND", "out: a b"},
    {"LC_ALL=C TZ=UTC sudo printenv LC_ALL TZ", "out: C"},
    {"sudo printenv LC_ALL TZ", "out: C", "LC_ALL=C TZ=UTC run",
     COMPILED("Variables", "status 1\n")},
    {"sudo printenv LANG", "out: POSIX", "LANG=POSIX run", BOTH("Variables", "out: C.UTF-8")},
    {"sudo printenv TERM", "out: xterm", "TERM=xterm run", BOTH("Variables", "status 1\n")},
    {"sudo printenv SUDO_COMMAND", "printenv SUDO_COMMAND", BOTH("Variables", "status 1\n")},
    {"sudo printf '<%s>' 'a b' '$HOME' '*' '' é", "<a b><$HOME><*><><é>"},
    {"sudo cat /proc/self/cmdline | tr '\\0' ' '", "cat /proc/self/cmdline",
     BOTH("The program's name", "out: /usr/bin/cat")},
    {NULL},
};

static const Case INPUT[] = {
    {"echo a | sudo tee " ETC "/k", "etc/k:a"},
    {"sudo tee " ETC "/k", "etc/k:a", "echo a | run"},
    {"sudo tee " ETC "/k", "etc/k:c", "run <lines"},
    {"sudo tee " ETC "/k", "etc/k:b", "on-socket run"},
    {"sudo wc -c", "out: 0", "run </dev/null"},
    {"sudo head -c 3 | wc -c", "out: 3", "run </dev/zero"},
    {"sudo wc -c", "out: 0", "run <&-", BOTH("Input is a pipe", "status 0"), .varies = TRUE},
    {"sudo id -un", "out: root", "run <d", BOTH("Input is a pipe", REFUSED)},
    {"sudo cat <<<'a b'", "out: a b"},
    {"head -c 3000000 /dev/zero | sudo cat | wc -c", "out: 3000000"},
    {"sudo id -un; cat", "root\na\nb\nc", "cat lines | run"},
    {"sudo id -un", "root\na\nb\nc", "{ run; cat; } <lines"},
    {"sudo dd bs=2 count=1 status=none; echo then; cat", "a\nthen\nb", "cat lines | run"},
    {"sudo head -n 1; echo then; cat", "a\nthen\n", "run <lines",
     BOTH("Input is a pipe", "then\n\nerr"), .varies = TRUE},
    {"sudo echo $x", "a\nb\nc", "cat lines | while read -r x; do x=$x run; done"},
    {"sudo echo $x", "a\nb\nc", "while read -r x; do x=$x run; done <lines"},
    {"printf 'sudo id -un\\necho next\\nsudo touch made\\n' | bash", "root\nnext", .needs_bash = TRUE},
    {"printf 'id -un\\ntouch made\\n' | sudo sh", "made f root"},
    {"sudo stat -L -c %F /dev/stdin", "regular file", "run <lines",
     BOTH("Input is a pipe", "out: fifo")},
    {"sudo cat /dev/fd/3", "status 1", "run 3<lines"},
    {"sudo test -t 0", "status 0", "script -qec run /dev/null", BOTH("Terminals", "status 1\n")},
    {"sudo -S id -un; cat", "root\na\nb\nc", "run <lines"},
    {"sudo -S -p '' cat", "out: a\nb\nc", "run <lines"},
    {"echo password | sudo -S id -un", "out: root", COMPILED("Options", REFUSED)},
    {NULL},
};

static const Case OUTPUT[] = {
    {"sudo alternate", "err 100"},
    {"sudo alternate 2>&1", "out 99\nerr 99\nout 100\nerr 100"},
    {"sudo alternate", "out 99\nerr 99\nout 100\nerr 100", "run 2>&1"},
    {"sudo alternate >log 2>&1", "log:out 100\n./log:err 100"},
    {"sudo alternate 2>&1 >/dev/null | tail -n 1", "out: err 100"},
    {"echo a; sudo echo b; echo c", "log:a\n./log:b\n./log:c", "run >log"},
    {"sudo echo d >>lines", "lines:d"},
    {"echo a | sudo tee /dev/stderr", "err: a"},
    {"sudo stat -L -c %F /dev/stdout", "log:regular", "run >log", BOTH("Output is a pipe", "log:fifo")},
    {"sudo cat lines", "status 1", "run >/dev/full", BOTH("Output is a pipe", "status 125")},
    {NULL},
};

static const Case SIGNALS[] = {
    {"sudo catch", "got SIGINT\nexit 3", "send 2 run",
     COMPILED("Signals", "got SIGTERM\nexit 130")},
    {"sudo catch", "got SIGTERM\nexit 3", "send 15 run",
     COMPILED("Signals", "got SIGTERM\nexit 130")},
    {"sudo catch", "got SIGHUP\nexit 3", "send 1 run",
     COMPILED("Signals", "out: signal 1\n")},
    {"sudo catch", "got SIGUSR1\nexit 3", "send 10 run", BOTH("Signals", "out: signal 10")},
    {"sudo linger", "signal 2", "send 2 run", COMPILED("Signals", "exit 130")},
    {"sudo linger", "signal 15", "send 15 run", COMPILED("Signals", "exit 130")},
    {"sudo linger", "signal 1\n", "send 1 run"},
    {"sudo babble", "out: y", "run | head -n 1; echo ${PIPESTATUS[0]}",
     BOTH("Signals", "y\n141"), .varies = TRUE},
    {"sudo babble | head -n 1", "out: y"},
    {"sudo die TERM", "status 143", "run; exit $?"},
    {"sudo die KILL", "status 137", "run; exit $?"},
    {"sudo die TERM", "signal 15", "send 0 run", COMPILED("Signals", "exit 143")},
    {NULL},
};

static const Case STATUSES[] = {
    {"sudo false", "status 1\n"},
    {"sudo sh -c 'exit 255'", "status 255"},
    {"sudo sh -c 'exit 125'", "status 125"},
    {"sudo ls absent || sudo touch made", "made f root"},
    {"sudo sh -c absent", "status 127", BOTH("Failing to start", REFUSED)},
    {"sudo absent", "status 1\n", BOTH("Failing to start", REFUSED)},
    {"sudo absent || touch made", "made f alice"},
    {"sudo ./absent", "status 1\n",
     STAND_IN("Failing to start", "status 127"), COMPILED("Failing to start", REFUSED)},
    {"sudo ./text", "status 1\n", BOTH("Failing to start", "status 126")},
    {"sudo ./d", "status 1\n", BOTH("Failing to start", "status 126")},
    {"sudo ./text", "uid=0", "chmod +x text; run",
     BOTH("Scripts without #!", "status 126"), .varies = TRUE},
    {"sudo -n true && sudo -k && sudo -n id -un", "out: root"},
    {NULL},
};

static const Case SHELLS[] = {
    {"echo 'id -un; pwd; echo $PROFILED; exit 4' | sudo -i", "status 4\nout: root\n/root\nyes"},
    {"sudo -s <<<'id -un; pwd; echo x$PROFILED'", "root\n/home/alice\nx\n"},
    {"sudo -iu postgres <<<'id -un; pwd'", "postgres\n/var/lib/postgresql"},
    {"sudo -i", "status 0", COMPILED("Options", REFUSED)},
    {"sudo -i printenv PROFILED", "out: yes", COMPILED("Login shells", "status 1\n")},
    {"sudo -i echo '$PROFILED' '$HOME/a b' '*;é' '${USER}' '' end", "yes /root/a b *;é ${USER} end"},
    {"sudo -s echo '$USER' 'a  b'", "root a  b"},
    {"sudo -s cd /tmp", "status 0"},
    {"sudo -s exit 3", "status 3"},
    {"SHELL=/usr/bin/dash sudo -s echo '$0'", "dash"},
    {"sudo -iu service id", "not available", COMPILED("Login shells", "uid=")},
    {"sudo -s", "status 5", "echo 'test -t 0 && exit 5' | script -qec run /dev/null >/dev/null",
     COMPILED("Options", REFUSED)},
    {NULL},
};

static const Case SCRIPTS[] = {
    {"sudo -l id -u; sudo -nl /bin/mkdir 'a b'", "/usr/bin/id -u\n", COMPILED("Options", REFUSED),
     .original = TRUE},
    {"sudo -l absent", "status 1\n", COMPILED("Options", REFUSED)},
    {"sudo -l ./absent", "status 1\n", COMPILED("Options", REFUSED)},
    {"sudo -l | grep -c 'may run'", "out: 1", COMPILED("Options", REFUSED)},
    {"sudo -l", "NOPASSWD", STAND_IN("Listing", "planbroker"), COMPILED("Options", REFUSED)},
    {"X='a b' sudo -E printenv X HOME", "a b\n/home/alice", .original = TRUE},
    {"mkfifo p q; sudo -b answer; echo $? >p; cat q", "out: got 0",
     COMPILED("Options", REFUSED), .original = TRUE},
    {"sudo -b id -un | cat; sudo -b false", "status 0\nout: root", COMPILED("Options", REFUSED),
     .original = TRUE},
    {"sudo -H -S -n -u root /bin/sh -c 'echo MARK ; /usr/bin/python3 && sleep 0'", "MARK\n0",
     "echo 'import os; print(os.getuid())' | run"},
    {"installer", "etc/k:a"},
    {"printf 'all:\\n\\t@sudo touch made\\n' | make -f -", "made f root"},
    {"echo a b | xargs -n 1 sudo touch", "b f root"},
    {NULL},
};

/* sudoedit is a program like any other to the compiler. */
static const Case EDITING[] = {
    {"EDITOR=edit sudoedit " ETC "/new", "etc/new f root:root 644", .original = TRUE},
    {"cd " ETC "; sudo install -m 640 -g adm ~/lines a; sudo cp ~/lines b; sudo ln b c; "
     "SUDO_EDITOR=edit sudo -e a b", "etc/c:alice", COMPILED("Options", REFUSED),
     .original = TRUE},
    {"END=3 VISUAL=edit sudo -e " ETC "/new", "status 3", COMPILED("Options", REFUSED),
     .original = TRUE},
    {"EDITOR=true sudo -e " ETC "/new", "status 0", COMPILED("Options", REFUSED),
     .original = TRUE},
    {"EDITOR=edit sudo -e lines", "status 1\n", BOTH("Options", REFUSED), .original = TRUE},
    {"sudo ln -s ~/lines " ETC "/l; EDITOR=edit sudo -e " ETC "/l || echo no", "out: no", .needs_bash = TRUE,
     .original = TRUE},
    {NULL},
};

const Topic TOPICS[] = {
    {"directories", DIRECTORIES}, {"modes", MODES}, {"identity-and-limits", IDENTITY},
    {"environment", ENVIRONMENT}, {"input", INPUT}, {"output", OUTPUT}, {"signals", SIGNALS},
    {"statuses", STATUSES}, {"shells", SHELLS}, {"scripts", SCRIPTS}, {"editing", EDITING}, {NULL},
};
/* clang-format on */
