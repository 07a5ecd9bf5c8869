/* The catalogue: programs that find, copy, pack and print files. */
#include "plan/bound/catalogue-row.h"

#define COMPRESSORS                                                                                \
    "gzip gunzip pigz unpigz bzip2 pbzip2 lbzip2 xz unxz pixz lz4 lzip plzip lzop zstd unzstd "    \
    "zstdmt pzstd"

const PbCatalogueRow PB_CATALOGUE_FILES[] = {
    {"[ arch b2sum base32 base64 basename basenc cat chcon chgrp chmod chown cksum comm cp csplit "
     "cut date dd df dir dircolors dirname du echo expand expr factor false fmt fold groups head "
     "hostid hostname id join kill link ln logname ls md5sum mkdir mkfifo mknod mktemp mv nl nproc "
     "numfmt od paste pathchk pinky pr printenv printf ptx pwd readlink realpath rm rmdir seq "
     "sha1sum sha224sum sha256sum sha384sum sha512sum shred shuf sleep stat stty sum sync tac tail "
     "tee test touch tr true truncate tsort tty uname unexpand uniq unlink uptime users vdir wc "
     "who "
     "whoami yes cmp diff egrep fgrep file grep hexdump jq namei strings tree whereis which zgrep",
     .plain = "echo sh -c a; grep -c bash /etc/passwd; ls -lc /bin/sh; wc -c /bin/bash; rm -rf /; "
              "stat -c %a /bin/sh; gnuecho LD_PRELOAD=a; sha256sum -c sh; chown -c root /bin/sh"},
    {"find bfs", PB_SYNTAX_ONE_DASH | PB_SYNTAX_UNABRIDGED | PB_SYNTAX_ENDLESS,
     "-name= -iname= -path= -ipath= -regex= -iregex= -type= -printf=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-exec= -execdir= -ok= -okdir="},
               {PB_RUNS_FILE, PB_BY_OPTION, "-exec -ok", .matching = "*/*"}),
     .opaque = "find . -exec rm {} +; find . -execdir a {} +; find . -ok a {} +; "
               "find -- . -exec a {} +; find . -newer -name -exec a {} +",
     .changeable = "find /etc -exec ./a {} +",
     .plain = "find . -name a -delete; find / -executable; find . -name -exec"},
    {"fd fdfind", 0,
     "-deEt=", PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-xX= --exec= --exec-batch="}),
     .opaque = "fd a -x rm", .plain = "fd -exml a"},
    {"rg", PB_SYNTAX_UNABRIDGED,
     "-efgtT=", PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "--pre= --hostname-bin="}),
     .opaque = "rg --pre id a", .plain = "rg -c bash --pretty"},
    {"tar gtar", PB_SYNTAX_OLD_STYLE,
     "-AaBcdGhijJklmMnOoPpRrSstUuvWwxZz -bCfgHKLNTVX= --checkpoint? --file= --directory= "
     "--exclude=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-I= --use-compress-program=", .except = COMPRESSORS},
               {PB_RUNS_CODE, PB_BY_OPTION, "--checkpoint-action=", .except = "dot . echo totals"},
               {PB_RUNS_CODE, PB_BY_OPTION,
                "-F= --info-script= --new-volume-script= --to-command= --rsh-command= "
                "--rmt-command="}),
     .opaque =
         "tar xIf id a.tar; tar xfI zstd id; tar --to-command=a -xf b; tar -xf b --to-c a; "
         "tar --checkpoint-action=exec=a; tar -xI a -f b; tar -cvF a b; tar --use=a -xf b; "
         "tar --suffix -f --to-command=a; tar --suffix -- -Ia; bsdtar --use-compress-program a",
     .plain = "tar -xzf a; tar xzf If; tar -xf If; tar -C/opt/IF -xf a; tar -I zstd -cf a b; "
              "tar --checkpoint=9 -cf a b; tar cf a -- -Ib; tar -c -C /bin sh"},
    {"cpio", 0, NULL, PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "--rsh-command="}),
     .opaque = "cpio -i --rsh-command=a -F b:c", .plain = "cpio -idmv"},
    {"zip", 0, "-bnOPtZ=",
     /* The option is -TT, and needs -T beside it. */
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-T?", .matching = "*T*"},
               {PB_RUNS_CODE, PB_BY_OPTION, "--unzip-command="}),
     .opaque = "zip a b -T -TT id; zip a b -T --unzip-command=id", .plain = "zip -rT a b"},
    {"rsync", PB_SYNTAX_UNABRIDGED,
     "-aAbcCdDEgHhiklLmnoOpPqrRStuUvWxXyz -BfT= --delete --progress --exclude= --include= "
     "--filter=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "-e= --rsh=", .language = PB_LANGUAGE_REMOTE_SHELL},
               {PB_RUNS_CODE, PB_BY_OPTION, "--rsync-path=", .except = "rsync /usr/bin/rsync"},
               {PB_RUNS_CODE, PB_BY_OPTION, "--old-args --dparam="},
               {PB_RUNS_FILE, PB_BY_OPTION, "--config="}),
     .opaque = "rsync -e a b c:; rsync --rsh=a b c:; rsync -avze a b c:; rsync -ve/tmp/a b c:; "
               "rsync -e 'ssh -oProxyCommand=id' a b:; rsync --rsync-path=id a b:",
     .changeable = "rsync --daemon --config=a",
     .plain = "rsync -av --delete a b; rsync -avz --exclude=e a e; rsync -e ssh a b:; "
              "rsync -ae 'ssh -p 2222 -i /root/key' a b:"},
    {"sort", 0, "-koStT=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "--compress-program=", .except = COMPRESSORS}),
     .opaque = "sort --compress-program=id; sort --comp id", .plain = "sort -c sh; sort -rnk2"},
    {"split", 0, "-abClnt=", PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "--filter="}),
     .opaque = "split --filter=id a; gnusplit --f id", .plain = "split -b 1G a"},
    {"install ginstall", 0, "-bcCdDpsTv -gmoSt= --strip",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "--strip-program="}),
     .opaque = "install -s --strip-program=id a b", .plain = "install -c --strip -m 755 sh /bin"},
    {"sdiff diff3", 0, NULL, PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "--diff-program="}),
     .opaque = "sdiff --diff-program=id a b", .plain = "diff3 a b c"},
    {"borg restic rclone", PB_SYNTAX_UNABRIDGED, NULL,
     PB_TRAITS(
         {PB_RUNS_CODE, PB_BY_OPTION,
          "--rsh= --remote-path= --password-command= --stdin-from-command "
          "--content-from-command --paths-from-command --sftp-ssh="},
         {PB_RUNS_CODE, PB_BY_OPTION, "-o= --option=", .matching = "*command* *program* *args*"},
         {PB_RUNS_CODE, PB_BY_OPERAND, .matching = "with-lock"}),
     .opaque = "borg list --rsh id a:b; restic -o sftp.command=id snapshots; borg with-lock a id",
     .plain = "restic -r /a backup /etc; borg list /a"},
    {NULL},
};
