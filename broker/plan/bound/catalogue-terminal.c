/* The catalogue: programs that want a terminal. */
#include "plan/bound/catalogue-terminal.h"

#include "plan/bound/catalogue.h"

#include <string.h>

/* A word among these letters' options, and one of these whole words. */
#define LETTER(letters) " -[A-Za-z]*[" letters "][A-Za-z]*( |$)"
#define WORD(words) " (" words ")( |=|$)"
#define ONLY_OPTIONS "^( -[^ ]*)*$"
#define QUERY "^ (--help|--version|-V)$"

enum {
    MAX_READ_BYTES = 1024, /* of the arguments */
};

const PbTerminalRow PB_CATALOGUE_TERMINAL[] = {
    {"ash bash csh dash fish ksh mksh sh tcsh zsh", ONLY_OPTIONS, LETTER("c"),
     .instead = "give it a command with -c", .wanting = "bash; /bin/sh -l; env A=1 zsh -i",
     .content = "bash -c id; sh x.sh; bash --version"},
    {"runuser su", NULL, LETTER("cu") "|" WORD("--command|--session-command|--user"),
     .instead = "give it a command with -c", .wanting = "su; su - postgres",
     .content = "su -c id; su - postgres -c psql; runuser -u bob -- id"},
    {"chroot", "^ [^ ]+( (/usr)?(/bin/)?(ba|da|z)?sh)?$", .instead = "name a command",
     .wanting = "chroot /mnt; chroot /mnt /bin/bash", .content = "chroot /mnt update-grub"},
    {"irb lua node python python3", ONLY_OPTIONS, " -[cemp]", .instead = "name a script",
     .wanting = "python3; node", .content = "python3 x.py; python3 -c pass; python3 -V"},

    {"editor emacs hx joe mcedit micro nano ne nvim pico sensible-editor vi view vim vimdiff", NULL,
     WORD("--batch|--headless|-es"), .instead = "use sed -i, tee or an edit-file step",
     .wanting = "nano /etc/hosts; vim", .content = "emacs --batch -l x.el; vim --version"},
    {"vigr vipw", .instead = "use usermod or gpasswd", .wanting = "vipw -s"},
    {"visudo", NULL, LETTER("c") "|" WORD("--check"),
     .instead = "write a file in /etc/sudoers.d, and check it with visudo -c",
     .wanting = "visudo; visudo -f /etc/sudoers.d/a", .content = "visudo -cf a"},
    {"crontab", LETTER("e"), .instead = "give it the whole table as a file",
     .wanting = "crontab -e; crontab -u bob -e", .content = "crontab -l"},
    {"systemctl", WORD("edit"), WORD("--stdin"),
     .instead = "write the drop-in file, and run systemctl daemon-reload",
     .wanting = "systemctl edit --full cron", .content = "systemctl restart cron"},

    {"passwd", NULL,
     LETTER("SdeilnsuwxV") "|" WORD(
         "--(status|delete|expire|inactive|lock|unlock|stdin|[a-z]+days)"),
     .instead = "pipe USER:PASSWORD to chpasswd", .wanting = "passwd; passwd bob",
     .content = "passwd -l bob; passwd -S; passwd --stdin bob"},
    {"smbpasswd", NULL, LETTER("densx"), .instead = "give it -s, and the password twice as input",
     .wanting = "smbpasswd -a bob", .content = "smbpasswd -s -a bob; smbpasswd -x bob"},
    {"htpasswd", NULL, LETTER("Dbi"), .instead = "give it -i, and the password as input",
     .wanting = "htpasswd -c f bob", .content = "htpasswd -ic f bob"},
    {"adduser", "^( -[^ ]*)* [^ ]+$", WORD("--system|--group"), TRUE,
     "give it --disabled-password --gecos ''", "adduser bob",
     "adduser bob sudo; adduser --system app; adduser --gecos x --disabled-password bob"},
    {"cryptsetup", WORD("open|luksOpen|luksFormat|luksAddKey|luksChangeKey|luksRemoveKey"),
     LETTER("d") "|" WORD("--key-file"), .instead = "give it --batch-mode and --key-file",
     .wanting = "cryptsetup open /dev/sdb1 a", .content = "cryptsetup status a"},

    {"psql", NULL, LETTER("cfl") "|" WORD("--command|--file|--list") "| -[cf]",
     .instead = "give it -c or -f", .wanting = "psql; psql -d app",
     .content = "psql -tAc select; psql -f a.sql; psql -l"},
    {"mariadb mysql", NULL, LETTER("e") "|" WORD("--execute") "| -e", .instead = "give it -e",
     .wanting = "mysql -u root app", .content = "mysql -Ne select"},
    {"sqlite3", "^( -[^ ]*)*( [^ ]+)?$", .instead = "give the statement as an argument",
     .wanting = "sqlite3 a.db", .content = "sqlite3 a.db .tables"},
    {"mariadb-secure-installation mysql_secure_installation",
     .instead = "run its statements with mysql -e", .wanting = "mysql_secure_installation"},

    {"apt apt-get aptitude dnf yum",
     WORD("install|reinstall|remove|purge|erase|autoremove|autopurge|build-dep|[a-z-]*upgrade"),
     LETTER("sy") "|" WORD("-qq|--yes|--assume-?(yes|no)|--simulate|--dry-run"), TRUE, "give it -y",
     "apt install jq; apt-get dist-upgrade; dnf remove jq",
     "apt-get -y install jq; apt-get install -qy jq; apt update"},
    {"zypper", WORD("install|in|remove|rm|update|up|dist-upgrade|dup|patch"),
     LETTER("ny") "|" WORD("--non-interactive|--no-confirm"), TRUE, "give it --non-interactive",
     "zypper in jq", "zypper -n in jq"},
    {"pacman", " -[RSU][nsuy]*( |$)", WORD("--noconfirm|-Ss"), TRUE, "give it --noconfirm",
     "pacman -Syu", "pacman -S --noconfirm jq; pacman -Ss jq"},
    {"dpkg-reconfigure", NULL, "noninteractive", TRUE, "give it -f noninteractive",
     "dpkg-reconfigure tzdata", "dpkg-reconfigure -f noninteractive tzdata"},
    {"add-apt-repository", NULL, LETTER("Ly") "|" WORD("--yes|--list"), TRUE, "give it -y",
     "add-apt-repository universe", "add-apt-repository -y universe"},
    {"update-alternatives", WORD("--config|--all"), .instead = "use --set",
     .wanting = "update-alternatives --config editor", .content = "update-alternatives --list vi"},
    {"ufw", WORD("enable|reset"), WORD("--force"), TRUE, "give it --force", "ufw enable",
     "ufw --force enable; ufw allow 22"},

    {"fdisk gdisk", NULL, LETTER("lx") "|" WORD("--list"), .instead = "use sfdisk or sgdisk",
     .wanting = "fdisk /dev/sdb", .content = "fdisk -l"},
    {"parted", "^( /[^ ]+)?$", .instead = "give it --script and its commands",
     .wanting = "parted /dev/sdb", .content = "parted -l; parted -s /dev/sdb print"},
    {"iotop top", NULL, " -[A-Za-z]*b", .instead = "give it -b -n 1", .wanting = "top",
     .content = "top -bn1"},
    {"btop cfdisk do-release-upgrade htop iftop mc ncdu nethogs nmtui raspi-config watch",
     .wanting = "htop; watch -n 1 df"},
    {"less more tee", .only_may_ask = TRUE, .wanting = "less /etc/shadow; tee /etc/motd"},
    {"cat", ONLY_OPTIONS, .only_may_ask = TRUE, .wanting = "cat", .content = "cat a"},
    {"docker podman", "^( compose)? (exec|run)( -[^ ]*)* -(it|ti|i -t|t -i) ",
     .instead = "leave out -t", .wanting = "docker exec -it a sh; podman run --rm -ti a",
     .content = "docker exec a ls -it; docker ps"},
    {NULL},
};

static gboolean finds(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

static gboolean row_holds(const PbTerminalRow *row, const char *const *arguments)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (; *arguments && text->len < MAX_READ_BYTES; arguments++)
        g_string_append_printf(text, " %.*s", MAX_READ_BYTES, *arguments);
    return !finds(QUERY, text->str) && (!row->when || finds(row->when, text->str)) &&
           (!row->unless || !finds(row->unless, text->str));
}

const PbTerminalRow *pb_catalogue_find_terminal(const char *const *argv)
{
    const char *slash = argv ? strrchr(argv[0], '/') : NULL;

    for (const PbTerminalRow *row = PB_CATALOGUE_TERMINAL; argv && row->names; row++) {
        if (pb_catalogue_matches(row->names, slash ? slash + 1 : argv[0]))
            return row_holds(row, argv + 1) ? row : NULL;
    }
    return NULL;
}
