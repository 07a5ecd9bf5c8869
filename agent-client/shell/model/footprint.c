#include "agent-client/shell/model/footprint.h"

#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/syntax/vocabulary.h"

#include <string.h>

enum {
    MAX_OPERANDS = 256,      /* a command with more counts as unknown */
    MAX_GUESSED_BYTES = 512, /* a longer argument of an unknown program is taken for data */
};

/* A command line, as getopt_long() reads it. */
typedef struct {
    const PbScope *scope;
    const PbState *state;
    GString *letters;
    GPtrArray *operands;
    const char *target; /* of -t */
    GArray *changes;    /* kept back, since all operands are looked up before any is changed */
} Reading;

typedef struct {
    const char *name;
    const char *valued; /* the options that take a value */
    void (*read)(Reading *reading);
} FileProgram;

static const char *const READERS[] = {
    "basename", "cat",        "cmp",      "cut",         "df",    "diff",  "dirname", "du",
    "echo",     "false",      "getent",   "grep",        "head",  "id",    "ls",      "printenv",
    "printf",   "pwd",        "readlink", "realpath",    "seq",   "stat",  "tac",     "tail",
    "test",     "tr",         "true",     "sha256sum",   "uname", "wc",    "which",   "whoami",
    "arch",     "dpkg-query", "getconf",  "lsb_release", "nproc", "pidof", NULL,
};

/* They change files or the system, but move no directory, make no link and install no program. */
static const char *const BYSTANDERS[] = {
    "chgrp",     "chown",      "date",  "dmesg",   "free",     "groupadd", "hostname",
    "ip",        "journalctl", "kill",  "killall", "modprobe", "pgrep",    "pkill",
    "ps",        "service",    "sleep", "sort",    "ss",       "sync",     "sysctl",
    "systemctl", "ufw",        "uniq",  "uptime",  NULL,
};

static const char *const PACKAGE_MANAGERS[] = {
    "apt", "apt-cache", "apt-get", "aptitude", "dnf", "dpkg", "rpm", "yum", "zypper", NULL,
};

static const char *const WRAPPERS[] = {
    "env", "ionice", "nice", "nohup", "setsid", "stdbuf", "timeout", NULL,
};

static gboolean has(const Reading *reading, const char *letters)
{
    return strpbrk(reading->letters->str, letters) != NULL;
}

static gboolean is_dots(const char *name)
{
    return g_str_equal(name, ".") || g_str_equal(name, "..") || g_str_equal(name, "/");
}

/* Where `path` leads, or NULL if that is in doubt. */
static const char *find_real(const PbScope *scope, const PbState *state, const char *path)
{
    const char *whole = pb_cwd_join(scope, state, path);
    const PbTrace trace = pb_changes_trace(scope, whole ? whole : "/");

    return whole && trace.doubt != PB_DOUBT_SEEN ? trace.real : NULL;
}

/* The name itself, and not what it links to, as a PbChange has it. */
static const char *find_name(const PbScope *scope, const PbState *state, const char *path)
{
    const char *last = pb_arena_take(scope->compiler->arena, g_path_get_basename(path));
    g_autofree char *bare = g_strdup(path);
    g_autofree char *parent = NULL;
    const char *directory;

    if (is_dots(last))
        return find_real(scope, state, path);
    *g_strrstr(bare, last) = '\0';
    parent = g_strconcat(bare, ".", NULL);
    directory = find_real(scope, state, parent);
    return directory ? pb_cwd_flatten(scope, directory, last) : last;
}

static void note(Reading *reading, PbChangeKind kind, const char *path, const char *source)
{
    const PbChange change = {kind, find_name(reading->scope, reading->state, path),
                             source ? find_name(reading->scope, reading->state, source) : NULL};

    g_array_append_val(reading->changes, change);
    /* With a slash at its end, the name of a link stands for the directory. */
    if (kind == PB_CHANGE_REMOVES && g_str_has_suffix(path, "/"))
        note(reading, kind, pb_arena_printf(reading->scope->compiler->arena, "%s.", path), NULL);
}

static void note_each(Reading *reading, PbChangeKind kind)
{
    for (guint i = 0; i < reading->operands->len; i++)
        note(reading, kind, reading->operands->pdata[i], NULL);
}

static gboolean is_directory(const Reading *reading, const char *path, gboolean follows)
{
    const char *real = find_real(reading->scope, reading->state, path);

    return real && pb_changes_leave_directory(reading->scope, real) &&
           (follows || g_strcmp0(real, find_name(reading->scope, reading->state, path)) == 0);
}

static void note_arrival(Reading *reading, PbChangeKind kind, const char *path, const char *source)
{
    /* The slash would make a link's target the source, which is no link. Its files may be. */
    if (kind == PB_CHANGE_COPIES && g_str_has_suffix(source, "/"))
        source = pb_arena_printf(reading->scope->compiler->arena, "%s.", source);
    note(reading, kind, path, kind == PB_CHANGE_COPIES ? source : NULL);
}

/* SOURCE... DESTINATION, as cp, mv, ln and install take it. Leaves only the sources as operands. */
static void note_arrivals(Reading *reading, PbChangeKind kind, gboolean follows)
{
    GPtrArray *sources = reading->operands;
    const char *target = reading->target    ? reading->target
                         : sources->len > 1 ? g_ptr_array_steal_index(sources, sources->len - 1)
                                            : ".";
    const gboolean inside =
        !has(reading, "T") && (reading->target || sources->len > 1 ||
                               (kind == PB_CHANGE_LINKS && g_str_has_suffix(target, "/")) ||
                               is_directory(reading, target, follows));

    for (guint i = 0; i < sources->len; i++) {
        g_autofree char *last = g_path_get_basename(sources->pdata[i]);
        g_autofree char *child = g_strconcat(target, "/", last, NULL);

        if (!inside)
            note_arrival(reading, kind, target, sources->pdata[i]);
        if (!has(reading, "T") && (inside || follows))
            note_arrival(reading, kind, child, sources->pdata[i]);
        if (has(reading, "Tb") && kind != PB_CHANGE_WRITES)
            note(reading, has(reading, "b") ? PB_CHANGE_MOVES : PB_CHANGE_REMOVES,
                 inside ? child : target, NULL);
    }
}

static void read_cp(Reading *reading)
{
    note_arrivals(reading,
                  has(reading, "s")        ? PB_CHANGE_LINKS
                  : has(reading, "adPrRl") ? PB_CHANGE_COPIES
                                           : PB_CHANGE_WRITES,
                  TRUE);
}

static void read_ln(Reading *reading)
{
    note_arrivals(reading, has(reading, "s") ? PB_CHANGE_LINKS : PB_CHANGE_COPIES,
                  !has(reading, "n"));
}

static void read_mv(Reading *reading)
{
    note_arrivals(reading, PB_CHANGE_COPIES, TRUE);
    note_each(reading, PB_CHANGE_MOVES);
    for (guint i = 0; pb_cwd_is_late(reading->state) && i < reading->operands->len; i++) {
        const char *path = reading->operands->pdata[i];
        const char *name = find_name(reading->scope, reading->state, path);

        if (pb_cwd_measure_ascent(path) > 0 || (*path == '/' && is_directory(reading, path, TRUE)))
            pb_changes_add_outer_move(reading->scope, name ? name : "/");
    }
}

static void read_install(Reading *reading)
{
    if (has(reading, "d"))
        note_each(reading, PB_CHANGE_MAKES);
    else
        note_arrivals(reading, PB_CHANGE_WRITES, TRUE);
}

static void read_mkdir(Reading *reading)
{
    const char *made = NULL;

    for (guint i = 0; i < reading->operands->len; i++) {
        g_autofree char *path = g_strdup(reading->operands->pdata[i]);
        g_autofree char *parent = NULL;

        while (strlen(path) > 1 && g_str_has_suffix(path, "/"))
            path[strlen(path) - 1] = '\0';
        parent = g_path_get_dirname(path);
        if (!has(reading, "p") && g_strcmp0(parent, made) != 0 &&
            !is_directory(reading, parent, TRUE))
            continue;
        note(reading, PB_CHANGE_MAKES, path, NULL);
        made = reading->operands->pdata[i];
    }
}

static void read_rm(Reading *reading)
{
    note_each(reading, PB_CHANGE_REMOVES);
}

static void read_rmdir(Reading *reading)
{
    for (guint i = 0; has(reading, "p") && i < reading->operands->len; i++) {
        const char *path = reading->operands->pdata[i];

        for (const char *at = path; *at && (at = strchr(at + 1, '/'));) {
            g_autofree char *parent = g_strndup(path, (gsize)(at - path));

            note(reading, PB_CHANGE_REMOVES, parent, NULL);
        }
    }
    note_each(reading, PB_CHANGE_REMOVES);
}

static void read_writer(Reading *reading)
{
    note_each(reading, PB_CHANGE_WRITES);
}

static const FileProgram FILE_PROGRAMS[] = {
    {"chmod", "", read_writer},
    {"cp", "St", read_cp},
    {"install", "gmoSt", read_install},
    {"ln", "St", read_ln},
    {"mkdir", "m", read_mkdir},
    {"mv", "St", read_mv},
    {"rm", "", read_rm},
    {"rmdir", "", read_rmdir},
    {"tee", "", read_writer},
    {"touch", "drt", read_writer},
    {"truncate", "rs", read_writer},
    {"unlink", "", read_rm},
};

/* The short option for a long one, ' ' for one that does not matter here, or 0 if it is unknown. */
static char shorten(const FileProgram *program, const char *option)
{
    static const struct {
        const char *name;
        char letter;
    } options[] = {
        {"append", ' '},
        {"archive", 'a'},
        {"backup", 'b'},
        {"directory", 'd'},
        {"force", ' '},
        {"group", 'g'},
        {"mode", 'm'},
        {"no-clobber", ' '},
        {"no-dereference", 'P'},
        {"no-preserve", ' '},
        {"no-target-directory", 'T'},
        {"owner", 'o'},
        {"parents", 'p'},
        {"preserve", ' '},
        {"recursive", 'r'},
        {"relative", ' '},
        {"symbolic", 's'},
        {"symbolic-link", 's'},
        {"target-directory", 't'},
        {"update", ' '},
        {"verbose", ' '},
    };
    g_autofree char *name = g_strndup(option, strcspn(option, "="));

    if (g_str_equal(name, "parents") && program->read == read_cp)
        return 0;
    if (g_str_equal(name, "no-dereference") && program->read == read_ln)
        return 'n';
    for (gsize i = 0; i < G_N_ELEMENTS(options); i++) {
        if (g_str_equal(options[i].name, name))
            return options[i].letter;
    }
    return 0;
}

/* Returns the last word that the option takes, or NULL if it is not understood. */
static const char *const *read_option(Reading *reading, const FileProgram *program,
                                      const char *const *word)
{
    const gboolean is_long = (*word)[1] == '-';
    const char letter[] = {is_long ? shorten(program, *word + 2) : 0, '\0'};
    const char *letters = is_long ? letter : *word + 1;
    const gsize count = strcspn(letters, program->valued);
    const char *value;

    g_string_append_len(reading->letters, letters, (gssize)count);
    if (!letters[count])
        return *letters ? word : NULL;
    value = is_long ? strchr(*word, '=') : letters[count + 1] ? letters + count : NULL;
    value = value ? value + 1 : *++word;
    if (letters[count] == 't' && strchr(program->valued, 'S'))
        reading->target = value;
    return value ? word : NULL;
}

static gboolean read_words(Reading *reading, const FileProgram *program, const char *const *words)
{
    gboolean options = TRUE;

    for (; *words; words++) {
        if (options && g_str_equal(*words, "--"))
            options = FALSE;
        else if (options && **words == '-' && (*words)[1])
            words = read_option(reading, program, words);
        else if (**words)
            g_ptr_array_add(reading->operands, (gpointer)*words);
        if (!words)
            return FALSE;
    }
    return reading->operands->len <= MAX_OPERANDS;
}

static const FileProgram *find_file_program(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(FILE_PROGRAMS); i++) {
        if (pb_shell_names_program(name, FILE_PROGRAMS[i].name))
            return &FILE_PROGRAMS[i];
    }
    return NULL;
}

static gboolean add_file_program(const PbScope *scope, const PbState *state,
                                 const char *const *argv)
{
    const FileProgram *program = find_file_program(argv[0]);
    g_autoptr(GString) letters = g_string_new(NULL);
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(PbChange));
    Reading reading = {scope, state, letters, operands, NULL, changes};

    if (!program || !read_words(&reading, program, argv + 1))
        return FALSE;
    program->read(&reading);
    pb_changes_add(scope, PB_CHANGE_ELSEWHERE, NULL, NULL);
    for (guint i = 0; i < changes->len; i++) {
        const PbChange *change = &g_array_index(changes, PbChange, i);

        pb_changes_add(scope, change->kind, change->path, change->source);
    }
    return TRUE;
}

static gboolean is_among(const char *name, const char *const *programs)
{
    for (gsize i = 0; programs[i]; i++) {
        if (pb_shell_names_program(name, programs[i]))
            return TRUE;
    }
    return FALSE;
}

/* What an unknown program names is where it is likely to write, as in `curl -o FILE`. */
static void add_unknown(const PbScope *scope, const PbState *state, const char *const *argv)
{
    const gboolean wraps = is_among(argv[0], WRAPPERS);

    for (gsize i = 1; argv[i] && i <= MAX_OPERANDS; i++) {
        const char *path = strchr(argv[i], '=') ? strchr(argv[i], '=') + 1 : argv[i];

        if (wraps && add_file_program(scope, state, argv + i))
            break;
        if (strchr(path, '/') && !strpbrk(path, " \n") && strlen(path) <= MAX_GUESSED_BYTES)
            pb_footprint_add_write(scope, state, path);
    }
    pb_changes_add(scope, PB_CHANGE_UNKNOWN, NULL, NULL);
}

gboolean pb_footprint_is_known(const char *program)
{
    return is_among(program, READERS) || is_among(program, BYSTANDERS) ||
           is_among(program, PACKAGE_MANAGERS) || find_file_program(program);
}

void pb_footprint_add_command(const PbScope *scope, const PbState *state, const char *const *argv)
{
    if (is_among(argv[0], READERS))
        return;
    if (is_among(argv[0], BYSTANDERS))
        pb_changes_add(scope, PB_CHANGE_ELSEWHERE, NULL, NULL);
    else if (is_among(argv[0], PACKAGE_MANAGERS))
        pb_changes_add(scope, PB_CHANGE_PACKAGES, NULL, NULL);
    else if (!add_file_program(scope, state, argv))
        add_unknown(scope, state, argv);
}

void pb_footprint_add_template(const PbScope *scope, const char *program)
{
    if (!is_among(program, READERS))
        pb_changes_add(scope,
                       is_among(program, BYSTANDERS)         ? PB_CHANGE_ELSEWHERE
                       : is_among(program, PACKAGE_MANAGERS) ? PB_CHANGE_PACKAGES
                                                             : PB_CHANGE_UNKNOWN,
                       NULL, NULL);
}

void pb_footprint_add_write(const PbScope *scope, const PbState *state, const char *path)
{
    const char *name = find_name(scope, state, path);

    pb_changes_add(scope, name ? PB_CHANGE_WRITES : PB_CHANGE_ELSEWHERE, name, NULL);
}
