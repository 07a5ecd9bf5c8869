/* The catalogue: what programs do to files. */
#include "plan/bound/catalogue-changes.h"

#include <string.h>

#define ARRIVING                                                                                   \
    "backup=b force interactive no-clobber no-target-directory=T suffix=S target-directory=t "     \
    "update verbose "
#define MARKING "changes no-dereference quiet recursive=R reference=1 silent verbose "

const PbChangesRow PB_CATALOGUE_CHANGES[] = {
    {"arch basename cat cmp cut df diff dirname dpkg-query du echo false getconf getent grep head "
     "id ls lsb_release nproc pidof printenv printf pwd readlink realpath seq sha256sum stat tac "
     "tail test tr true uname wc which whoami",
     PB_USAGE_READS, .examples = "cat hosts >; grep -r a . >"},
    {"free pgrep ps sleep sync uptime", PB_USAGE_READS, .is_bystander = TRUE,
     .examples = "sleep 1 >"},
    {"date dmesg groupadd hostname ip journalctl kill killall modprobe pkill service ss sysctl "
     "systemctl ufw uniq",
     PB_USAGE_UNKNOWN, .is_bystander = TRUE, .examples = "systemctl restart cron > ?"},
    {"apt apt-cache apt-get aptitude dnf dpkg rpm yum zypper", PB_USAGE_PACKAGES,
     .examples = "apt-get install jq > ?"},

    {"tee", PB_USAGE_WRITES, "", "append=a ignore-interrupts output-error",
     .examples = "tee a /b > /etc/a /b; tee -a -- -b > /etc/-b; tee /dev/null >; "
                 "tee /proc/sys/vm/swappiness > ?; tee a/../b > ?; nice tee a > /etc/a ?"},
    {"touch", PB_USAGE_WRITES, "drt", "date=d no-create no-dereference reference=r",
     .examples = "touch -r a b > /etc/b; touch --date now a > /etc/a"},
    {"truncate", PB_USAGE_WRITES, "rs", "no-create reference=r size=s",
     .examples = "truncate -s 0 a > /etc/a; truncate --size=0 a > /etc/a"},
    {"mkdir", PB_USAGE_MAKES, "m", "mode=m parents=p verbose",
     .examples = "mkdir -pm 700 a/b > /etc/a/b"},
    {"rm unlink", PB_USAGE_REMOVES, "", "dir force one-file-system recursive=r verbose",
     .examples = "rm -f a b > /etc/a /etc/b; rm a -R > /etc/a/; rm --rec a > /etc/a ?"},
    {"rmdir", PB_USAGE_REMOVES_EMPTY, "", "ignore-fail-on-non-empty parents=p verbose", .more = "p",
     .examples = "rmdir a > /etc/a; rmdir -p a/b > /etc/a/b ?"},
    {"chmod", PB_USAGE_MARKS, "1", MARKING, "1rwxXst", "HL",
     .examples = "chmod 600 a > /etc/a; chmod -x a > /etc/a; chmod -R go-w a > /etc/a/; "
                 "chmod --reference b a > /etc/a"},
    {"chgrp chown", PB_USAGE_MARKS, "12", MARKING "from=2", "1", "HL", .is_bystander = TRUE,
     .examples = "chown bob: a > /etc/a; chgrp -RL adm a > /etc/a/ ?"},
    {"setfacl", PB_USAGE_MARKS, "mMxX1",
     "default modify=m recursive=R remove=x remove-all remove-default set=1", .more = "L",
     .examples = "setfacl -m u:bob:r a > /etc/a"},
    {"setfattr", PB_USAGE_MARKS, "nvx", "name=n no-dereference remove=x value=v",
     .examples = "setfattr -n user.a -v b c > /etc/c"},
    {"sed", PB_USAGE_EDITS, "efl",
     "expression=e file=f follow-symlinks=F in-place=i null-data quiet regexp-extended sandbox "
     "separate silent",
     "ef", "f",
     .examples = "sed -i s/a/b/ c > /etc/c; sed -Ei.old -e 1d c > /etc/c /etc/c.old; sed 1d c >; "
                 "sed --in-place 1d a b > /etc/a /etc/b; sed -n 'w b' a > ?"},
    {"cp", PB_USAGE_COPIES, "St",
     ARRIVING "archive=a dereference link=l no-dereference=P no-preserve preserve recursive=r "
              "reflink remove-destination symbolic-link=s",
     .more = "bS",
     .examples = "cp a b > /etc/b; cp -a /a b > /etc/b/; cp -t d a b > /etc/d /etc/d; "
                 "cp -b a b > /etc/b ?; cp --parents a/b c > /etc/c ?"},
    {"mv", PB_USAGE_MOVES, "St", ARRIVING, .more = "bS", .examples = "mv a b > /etc/b/ /etc/a/"},
    {"ln", PB_USAGE_LINKS, "St", ARRIVING "no-dereference=n relative symbolic=s", .more = "bS",
     .examples = "ln -s /a b > /etc/b; ln -s /a > /etc; ln -sfn a b > /etc/b /etc/b"},
    {"install", PB_USAGE_INSTALLS, "gmoSt",
     ARRIVING "compare directory=d group=g mode=m owner=o preserve-timestamps strip", .more = "bS",
     .examples = "install -Dm 644 a b > /etc/b; install -d -o bob a b > /etc/a /etc/b"},
    {"dd", PB_USAGE_OUTPUTS, "", "",
     .output = "of=", .examples = "dd if=a of=b > /etc/b; dd of=/dev/sda > ?; dd if=a >"},
    {"sort", PB_USAGE_OUTPUTS, "koStT", "numeric-sort output=o reverse unique", .output = "o",
     .is_bystander = TRUE, .examples = "sort -uo a a > /etc/a; sort a >"},
    {"curl", PB_USAGE_OUTPUTS, "AbcCdDeEFHKmoPQrtTuUwxXyYz", "output=o", .output = "o",
     .does_more = TRUE, .examples = "curl -fsSLo a https://b > /etc/a ?; curl -o - b > ?"},
    {"wget", PB_USAGE_OUTPUTS, "aABDeiIlnoOPQRtTUwX", "output-document=O", .output = "O",
     .does_more = TRUE, .examples = "wget -qO a https://b > /etc/a ?"},
    {"gpg", PB_USAGE_OUTPUTS, "NorRuz", "output=o", .output = "o", .does_more = TRUE,
     .examples = "gpg --dearmor -o a > /etc/a ?"},
    {NULL},
};

/* The rest of the word in `list` that is `name`, or `name` and "=" and more. */
static const char *find_word(const char *list, const char *name, gsize length)
{
    while (list && *list) {
        if (strcspn(list, "= ") == length && strncmp(list, name, length) == 0)
            return list + length;
        list += strcspn(list, " ");
        list += *list == ' ';
    }
    return NULL;
}

const PbChangesRow *pb_catalogue_find_changes(const char *name)
{
    for (const PbChangesRow *row = PB_CATALOGUE_CHANGES; row->names; row++) {
        if (find_word(row->names, name, strlen(name)))
            return row;
    }
    return NULL;
}

/* `attached` is the value within the option's own word, or NULL. Returns how many words follow. */
static guint take_letter(PbCommandLine *line, const PbChangesRow *row, char letter,
                         const char *attached, const char *next)
{
    const gboolean takes_next = !attached && strchr(row->valued, letter);

    g_string_append_c(line->letters, letter);
    line->values[letter & G_MAXINT8] = takes_next ? next : attached;
    line->is_understood &= !takes_next || next;
    return takes_next && next;
}

static guint read_long(PbCommandLine *line, const PbChangesRow *row, const char *const *word)
{
    const char *name = *word + strlen("--");
    const gsize length = strcspn(name, "=");
    const char *listed = find_word(row->longs, name, length);

    line->is_understood &= listed != NULL;
    if (!listed || listed[0] != '=')
        return 0;
    return take_letter(line, row, listed[1], name[length] ? name + length + 1 : NULL, word[1]);
}

static guint read_letters(PbCommandLine *line, const PbChangesRow *row, const char *const *word)
{
    for (const char *letter = *word + 1; *letter; letter++) {
        if (strchr(row->valued, *letter) || (row->usage == PB_USAGE_EDITS && *letter == 'i'))
            return take_letter(line, row, *letter, letter[1] ? letter + 1 : NULL, word[1]);
        g_string_append_c(line->letters, *letter);
    }
    return 0;
}

PbCommandLine *pb_command_line_read(const PbChangesRow *row, const char *const *words)
{
    PbCommandLine *line = g_new(PbCommandLine, 1);
    gboolean options = row->valued != NULL;

    *line =
        (PbCommandLine){g_string_new(NULL), .operands = g_ptr_array_new(), .is_understood = TRUE};
    for (; *words; words++) {
        if (options && g_str_equal(*words, "--"))
            options = FALSE;
        else if (options && **words == '-' && (*words)[1])
            words += ((*words)[1] == '-' ? read_long : read_letters)(line, row, words);
        else if (**words)
            g_ptr_array_add(line->operands, (gpointer)*words);
    }
    return line;
}

void pb_command_line_free(PbCommandLine *line)
{
    g_string_free(line->letters, TRUE);
    g_ptr_array_unref(line->operands);
    g_free(line);
}

gboolean pb_command_line_has(const PbCommandLine *line, const char *letters)
{
    return letters && strpbrk(line->letters->str, letters);
}
