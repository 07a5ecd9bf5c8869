#include "plan/bound/catalogue-inspect.h"

/* Any number of words, each of which matches. */
#define WORDS(word) "((" word ")( (" word "))*)?"
#define ANY "(?s).*"
#define NAME "\\w[\\w.+:@*-]*"
#define PATH "/\\S*"

/* What can only be a directory: by its last character, or as a name of the system's own. */
#define DIRECTORY                                                                                  \
    "\\.|\\S*/|/(boot(/efi)?|dev(/shm)?|etc|home|mnt|opt|root|run|srv|tmp|usr|var(/"               \
    "(cache|lib|log|tmp))?)"
#define DIRECTORY_TOLD                                                                             \
    "the system's main directories, such as /home and /var/log; a dot; and paths that end in a "   \
    "slash"

#define DF_OPTIONS                                                                                 \
    "-ahHiklmPT -tx= --human-readable --inodes --local --output? --print-type --total "            \
    "--exclude-type= --type="

#define UNITS "( [\\w@.:*\\\\-]+)*"

/* When ps cannot make sense of its options, it reads them again without their dashes, and "e" then
 * prints each process's environment. So "-e" is allowed only in forms that it takes at once, and
 * no other word may be letters with an "e". */
#define PS_FIELD                                                                                   \
    "(pid|ppid|pgid|sid|user|uid|group|comm|cmd|args|command|%cpu|%mem|pcpu|pmem|rss|vsz|etime|"   \
    "etimes|stat|state|start|lstart|time|tty|nlwp|ni|pri|wchan|unit)"
#define PS_FORMAT PS_FIELD "=?(," PS_FIELD "=?)*"
#define PS_MORE                                                                                    \
    "( --sort[= ][+-]?" PS_FIELD "(,[+-]?" PS_FIELD ")*| --forest| --no-headers)?( --no-headers)?"
#define PS_SELECTION                                                                               \
    "-?[aux]+[fw]*|-A?[fF]|-A|-f?p \\d+(,\\d+)*|--ppid \\d+|-f?u "                                 \
    "(postgres|[a-df-z_][a-df-z\\d_-]*)"
#define PS_LINE                                                                                    \
    "(-e[fF]?|-efww|-f?C " NAME "|(-e |-C " NAME " )-o " PS_FORMAT "|-eo " PS_FORMAT               \
    "|axo " PS_FORMAT "|" WORDS(PS_SELECTION "|-o " PS_FORMAT) ")" PS_MORE

/* Neither this nor ss's filter takes a host's name, which would be looked up. */
#define LSOF_ADDRESS "[46]?((?i)tcp|udp)?(:[\\w,-]+)?"
#define LSOF_WORD                                                                                  \
    "-[alnPtUw]+|-[alnPtw]*i ?" LSOF_ADDRESS "|-s ?(?i:tcp):\\w+|-p ?\\d+(,\\d+)*|-[cu] " NAME     \
    "|\\+L1|" PATH
#define SS_WORD                                                                                    \
    "state|exclude|[sd]port|src|dst|and|or|not|all|connected|established|listening|"               \
    "(time|close)-wait|syn-(sent|recv)|[()]|[=!<>]=?|:[a-z][a-z\\d-]*|[\\d.:/]+"

/* "ip link s" is "set", so no command is abbreviated. */
#define IP_OPTIONS "(-([46cdjops]|br|brief|color|details|json|oneline|stats) )*"
#define IP_LINE                                                                                    \
    IP_OPTIONS "((a|addr|address|l|link)( (show|list)(( dev)? lo)?( up)?)?|"                       \
               "(n|neigh|neighbor|rule)( show| list)?|"                                            \
               "(r|route)( (show|list)( default)?( table (all|local|main))?| get [\\da-f.:]+)?)"
#define IP_OWN_LINE                                                                                \
    IP_OPTIONS "(a|addr|address|l|link|n|neigh|neighbor|r|route|rule) (show|list)( [\\w.:/@-]+)+"

const PbInspectRow PB_CATALOGUE_INSPECT[] = {
    {"journalctl",
     "-aefklNqrx -bn? -FgopStuU= --all --boot? --catalog --case-sensitive? --disk-usage --dmesg "
     "--follow --full --lines? --list-boots --no-hostname --no-pager --no-tail --pager-end --quiet "
     "--reverse --show-cursor --system --utc --after-cursor= --cursor= --facility= --field= "
     "--grep= --identifier= --output= --output-fields= --priority= --since= --unit= --until= "
     "--user-unit=",
     WORDS("\\d+|all|\\+|[\\da-f]{32}|[A-Z_][A-Z\\d_]*=\\S*"), .has_counts = TRUE,
     .told = "counts, boot ids and matches of fields",
     .inside = "journalctl -xeu ssh; journalctl -b -1 -p err; journalctl -n 50 --no-pager; "
               "journalctl --since '1 hour ago' _PID=1 -o json; journalctl --disk-usage",
     .outside = "journalctl --vacuum-size=1; journalctl --rotate; journalctl -n --flush; "
                "journalctl --cursor-file=/etc/nologin; journalctl -D /root; journalctl --rot; "
                "journalctl --file a; journalctl -M a; journalctl /etc/shadow"},
    {"systemctl",
     "-alq -nopPt= --after --all --before --failed --full --no-legend --no-pager --plain --quiet "
     "--reverse --system --value --lines= --output= --property= --state= --type=",
     "((status|cat|show|get-default|is-(active|enabled|failed|system-running)|"
     "list-(automounts|dependencies|jobs|machines|paths|sockets|timers|unit-files|units))" UNITS
     ")?",
     .told = "status, cat, show, get-default, is-* or list-*, and units without a slash",
     .inside = "systemctl status dbus --no-pager -n 5; systemctl --failed; systemctl cat dbus; "
               "systemctl list-units -t service --all; systemctl show -P MainPID dbus",
     .outside = "systemctl stop ssh; systemctl --failed stop ssh; systemctl -H far status; "
                "systemctl -t status stop ssh; systemctl --root=/home/alice cat a; "
                "systemctl --user cat a; systemctl cat ../shadow; systemctl show-environment"},
    {"dmesg",
     "-dHkPrtTuwWx -L? -fl= --color? --ctime --decode --follow --human --kernel --nopager "
     "--facility= --level= --since= --until=",
     .inside = "dmesg -T; dmesg --level=err,warn",
     .outside = "dmesg -C; dmesg -Tc; dmesg -n 1; dmesg -F /etc/shadow"},
    {"ss",
     "-46aeHilmnoOpstuwx --all --listening --no-header --numeric --processes --summary --tcp "
     "--udp",
     WORDS(SS_WORD), .told = "a filter of states, ports and numeric addresses",
     .inside = "ss -tulpn; ss -tn state established '( sport = :22 )'; ss -s",
     .outside = "ss -K; ss -tD /etc/passwd; ss -F /etc/shadow; ss -N a; ss -r; ss dst example.org"},
    /* In a filter, a packet socket's port is an interface. */
    {"ss", "-aeHilmnoOpstuwx", .required = "-0", .inside = "ss -0p", .outside = "ss -0 sport = :a"},
    {"lsof", NULL, WORDS(LSOF_WORD),
     .told = "-alnPtUw, -i without a host, -sTCP:STATE, -cpu with a value, +L1, and absolute paths",
     .inside = "lsof -i :80; lsof -nP -iTCP -sTCP:LISTEN; lsof -p 1; lsof +L1; lsof /var/log",
     .outside = "lsof -i @example.org; lsof -Db; lsof +D /root; lsof -c -Db; lsof +m /etc/shadow"},
    {"ps", NULL, PS_LINE,
     .told = "the forms aux, -e, -ef, -A, -p, -u and -C, with -o and --sort of the usual fields, "
             "--forest and --no-headers",
     .inside =
         "ps aux; ps -ef; ps aux --sort=-%mem; ps -eo pid,user,cmd --forest; ps -p 1 -o comm=; "
         "ps -fu root; ps -C systemd; ps auxf",
     .outside = "ps e; ps auxe; ps -aux -e; ps -ex; ps -ef -o pid; ps -u e; ps -o environ; "
                "ps -C e -f -o pid"},
    {"pgrep", "-acflnox -Pu= --count --exact --full --list-full", ANY, .told = "any",
     .inside = "pgrep -af systemd",
     .outside = "pgrep -F /etc/shadow; pgrep --signal 9 a; pgrep --env A"},
    {"pidof", "-sx", ANY, .told = "any", .inside = "pidof systemd", .outside = "pidof -c a"},
    {"ip", NULL, IP_LINE,
     .told = "-46cdjops and -br, then addr, link, neigh, route or rule, alone or with show or "
             "list; after those only lo and up, or for routes default and table all, local or "
             "main; and route get",
     .inside = "ip a; ip -br addr show lo; ip -s link; ip route get 127.0.0.1; ip r list table all",
     .outside = "ip link s lo down; ip addr flush lo; ip -b /etc/shadow; ip -n a link; ip -r r; "
                "ip netns exec a id; ip route save"},
    {"ip", NULL, IP_OWN_LINE, .inspector = PB_INSPECTOR_OWN,
     .told = "the same, with any words after show or list",
     .inside = "ip link show type bridge; ip route show dev lo", .outside = "ip link set lo down"},

    /* It opens each operand. */
    {"df", DF_OPTIONS, WORDS(DIRECTORY), .is_spaceless = TRUE, .told = DIRECTORY_TOLD,
     .inside = "df -h; df -iT /var; df -h / /var/log /usr/share/ .", .outside = "df --sync"},
    {"df", DF_OPTIONS, ANY, .inspector = PB_INSPECTOR_OWN, .told = "any",
     .inside = "df /etc/passwd; df '. .'", .outside = "df --sync a"},
    {"du",
     "-chkmsSx -dt= --apparent-size --human-readable --inodes --one-file-system --summarize "
     "--total --exclude= --max-depth= --threshold=",
     ANY, .told = "any", .inside = "du -sh /var/log /root; du -xh --max-depth=1 /etc",
     .outside = "du -a /root; du --files0-from=/etc/shadow; du -X /etc/shadow"},
    {"free", "-bghklmtw --human --si --total --wide", .inside = "free -m", .outside = "free a"},
    {"lsblk", "-abdfiJlmnpt -o= --fs --json --output=", WORDS("/dev/\\S+"), .told = "devices",
     .inside = "lsblk -f", .outside = "lsblk --sysroot /root"},
    /* To learn a label, it opens an operand or a mount's source, which FUSE lets a user make up. */
    {"findmnt", "-DJlnr -tT= --df --json --target= --types=", WORDS(DIRECTORY),
     .is_spaceless = TRUE, .told = DIRECTORY_TOLD, .inside = "findmnt -T /var; findmnt /",
     .outside = "findmnt -F /etc/shadow; findmnt -N 1"},
    {"findmnt", "-DJlnr -otT= --df --json --output= --target= --types=", WORDS(PATH),
     .inspector = PB_INSPECTOR_OWN, .told = "absolute paths",
     .inside = "findmnt -o TARGET; findmnt /etc/passwd", .outside = "findmnt -s /etc/passwd"},
    {"uptime", "-ps", .inside = "uptime", .outside = "uptime /etc/shadow"},
    {"uname", "-amnorsv", .inside = "uname -a", .outside = "uname a"},
    {"id", "-gGnu", WORDS(NAME), .told = "accounts", .inside = "id; id -nG root",
     .outside = "id -Z"},
    {"hostname", "-Is", .inside = "hostname", .outside = "hostname a; hostname -F /etc/shadow"},
    {"date", "-Ru -I? --utc", "(\\+.*)?", .told = "a format", .inside = "date -u +%F",
     .outside = "date -s now; date 01010000; date -f /etc/shadow"},
    /* A date can begin with TZ="FILE". */
    {"date", "-Ru -I? -d= --utc --date=", "(\\+.*)?", .inspector = PB_INSPECTOR_OWN,
     .told = "a format", .inside = "date -d yesterday +%F", .outside = "date -d now -s now"},
    {"false nproc true whoami", "", .inside = "true; nproc", .outside = "true a"},

    {"dpkg", "--no-pager", WORDS("[\\w/*]\\S*"),
     .required = "-ClLsS --audit --get-selections --list --listfiles --print-architecture --search "
                 "--status",
     .told = "packages and paths", .inside = "dpkg -l; dpkg -S /usr/bin/ls; dpkg -L sudo",
     .outside = "dpkg sudo; dpkg -i a.deb; dpkg -c /root/a; dpkg -l --admindir=/root"},
    {"dpkg-query",
     "-lLsSW -f= --list --listfiles --no-pager --search --show --status --showformat=", ANY,
     .told = "any", .inside = "dpkg-query -W -f '${Version}' sudo",
     .outside = "dpkg-query --root=/root -l"},
    {"apt apt-cache", "-a --all-versions --installed --names-only --upgradable",
     "(depends|list|madison|policy|rdepends|search|show)( " NAME ")*",
     .inspector = PB_INSPECTOR_OWN,
     .told = "depends, list, madison, policy, rdepends, search or show, and names",
     .inside = "apt list --installed; apt-cache policy sudo",
     .outside = "apt update; apt -o a=b list; apt show ./a.deb; apt-cache gencaches"},
    {"rpm", NULL, "-q[acdilR]*( --last)?( " NAME "(?<!\\.rpm))*|-qf( " PATH ")+",
     .inspector = PB_INSPECTOR_OTHER,
     .told = "-q with the letters acdilR, --last and names; and -qf with absolute paths",
     .inside = "rpm -qa; rpm -qi sudo; rpm -qf /usr/bin/ls",
     .outside = "rpm -i a; rpm -q a.rpm; rpm -qp a; rpm -qa --pipe id; rpm -q --qf a b; "
                "rpm -q http://a/b"},

    {"ls",
     "-1aAdFhlrSt --all --color? --full-time --human-readable --time-style=", .logs = PB_LOGS_ONLY,
     .inside = "ls -lt /var/log", .outside = "ls; ls /root; ls -R /var/log; ls -L /var/log; ls -"},
    {"stat", "-c= --format=", .logs = PB_LOGS_ONLY, .inside = "stat -c %s /var/log/dpkg.log",
     .outside = "stat /root/a"},
    {"cat", "-AbnsvET", .logs = PB_LOGS_OR_INPUT, .inside = "cat; cat -n /var/log/dpkg.log -",
     .outside = "cat /etc/shadow; cat /var/log/../../etc/shadow; cat /var/log/dpkg.log a; "
                "cat /var/logs/a; cat -- -n; cat ''"},
    {"nl rev tac zcat", "", .logs = PB_LOGS_OR_INPUT,
     .inside = "tac /var/log/dpkg.log; zcat /var/log/dpkg.log.2.gz",
     .outside = "zcat -r /var/log; zcat -S a /var/log/b; tac a"},
    /* After digits, "c" takes no value, so they are no letters of a cluster. */
    {"head", "-qv -cn= --bytes= --lines=", .logs = PB_LOGS_OR_INPUT, .has_counts = TRUE,
     .inside = "head -20; head -n -5 /var/log/dpkg.log",
     .outside = "head -999c /etc/shadow; head -n -5 /etc/shadow"},
    {"tail", "-fqv -cn= --bytes= --lines=", .logs = PB_LOGS_OR_INPUT, .has_counts = TRUE,
     .inside = "tail -n 50 /var/log/dpkg.log; tail -5; tail -n +2",
     .outside = "tail -999c /etc/shadow; tail -F /var/log/a"},
    {"grep",
     "-acEFhHiIlLnoPqsvwx -ABCm= --color? --colour? --count --extended-regexp --fixed-strings "
     "--ignore-case --invert-match --line-buffered --line-number --only-matching --quiet --text "
     "--word-regexp --max-count=",
     ANY, PB_LOGS_OR_INPUT, TRUE, "-e= --regexp=", .has_counts = TRUE, .told = "any pattern",
     .inside = "grep -i error; grep -c -e a -e b /var/log/dpkg.log; grep -A3 /etc/shadow",
     .outside = "grep -r a /var/log; grep -f /etc/shadow; grep -e a /etc/shadow; "
                "grep /etc/shadow -e a; grep a /etc/shadow; grep -d recurse a /var/log"},
    {"sort", "-bfghMnrsuV -kt= --human-numeric-sort --numeric-sort --reverse --unique --key=",
     .logs = PB_LOGS_OR_INPUT, .inside = "sort -rn; sort -t: -k2 /var/log/dpkg.log",
     .outside = "sort -o /var/log/a; sort -T /etc; sort --compress-program=gzip; "
                "sort --files0-from=a"},
    {"uniq", "-cdiu -fsw= --count", .inside = "uniq -c", .outside = "uniq - /var/log/a"},
    {"wc", "-clLmw --bytes --lines --words", .logs = PB_LOGS_OR_INPUT,
     .inside = "wc -l /var/log/dpkg.log", .outside = "wc --files0-from=/var/log/a"},
    {"cut", "-s -bcdf= --complement --characters= --delimiter= --fields=", .logs = PB_LOGS_OR_INPUT,
     .inside = "cut -d ' ' -f 1,2", .outside = "cut -c 1- /etc/shadow"},
    {"tr", "-cds", ANY, .told = "any", .inside = "tr -s ' '", .outside = "tr --a b"},
    {"column", "-t -s=", .inside = "column -t", .outside = "column /etc/shadow"},
    {"sed", "-n", "(\\d+|\\$)(,(\\d+|\\$))?[dpq]", PB_LOGS_OR_INPUT, TRUE,
     .told = "a line or a range of lines, and d, p or q",
     .inside = "sed -n 10,20p /var/log/dpkg.log; sed 1d",
     .outside = "sed -i 1d /var/log/a; sed 1wa; sed '1r /etc/shadow'; sed 1e; sed -e 1d 1d"},
    {"awk", "-F=", "\\{ ?print \\$(\\d+|NF)(, ?\\$(\\d+|NF))* ?\\}", PB_LOGS_OR_INPUT, TRUE,
     .in_order = TRUE, .told = "{print $N, ...}",
     .inside = "awk '{print $1}'; awk -F: '{ print $1, $NF }' /var/log/dpkg.log",
     .outside = "awk '{print > $1}'; awk -f a; awk '{print $1}' -F /etc/shadow"},
    {NULL},
};
