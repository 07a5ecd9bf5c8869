#include "agent-client/shell/model/footprint.h"

#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "plan/bound/catalogue-changes.h"

#include <string.h>

enum {
    MAX_OPERANDS = 256,      /* a command with more counts as unknown */
    MAX_GUESSED_BYTES = 512, /* a longer argument of an unknown program is taken for data */
};

typedef struct {
    const PbScope *scope;
    const PbState *state;
    const PbCommandLine *line;
    GPtrArray *operands; /* the line's */
    GArray *changes;     /* kept back, since all operands are looked up before any is changed */
} Reading;

static const char *const WRAPPERS[] = {
    "env", "ionice", "nice", "nohup", "setsid", "stdbuf", "timeout", NULL,
};

static gboolean has(const Reading *reading, const char *letters)
{
    return pb_command_line_has(reading->line, letters);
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
    const char *target = reading->line->values['t'] ? reading->line->values['t']
                         : sources->len > 1 ? g_ptr_array_steal_index(sources, sources->len - 1)
                                            : ".";
    const gboolean inside =
        !has(reading, "T") && (reading->line->values['t'] || sources->len > 1 ||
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

static const PbChangesRow *find_row(const char *program)
{
    const char *name = pb_shell_get_base_name(program);

    return pb_shell_names_program(program, name) ? pb_catalogue_find_changes(name) : NULL;
}

static void read_writer(Reading *reading)
{
    note_each(reading, PB_CHANGE_WRITES);
}

typedef void (*Reader)(Reading *reading);

/* NULL for a program whose operands do not tell all that it does to names and programs. */
static Reader find_reader(const PbChangesRow *row)
{
    static const Reader READERS[PB_USAGE_OUTPUTS + 1] = {
        [PB_USAGE_WRITES] = read_writer,    [PB_USAGE_MAKES] = read_mkdir,
        [PB_USAGE_REMOVES] = read_rm,       [PB_USAGE_REMOVES_EMPTY] = read_rmdir,
        [PB_USAGE_MARKS] = read_writer,     [PB_USAGE_COPIES] = read_cp,
        [PB_USAGE_MOVES] = read_mv,         [PB_USAGE_LINKS] = read_ln,
        [PB_USAGE_INSTALLS] = read_install,
    };

    return row && !row->is_bystander ? READERS[row->usage] : NULL;
}

static gboolean add_file_program(const PbScope *scope, const PbState *state,
                                 const char *const *argv)
{
    const PbChangesRow *row = find_row(argv[0]);
    g_autoptr(PbCommandLine) line = find_reader(row) ? pb_command_line_read(row, argv + 1) : NULL;
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(PbChange));

    if (!line || !line->is_understood || line->operands->len > MAX_OPERANDS)
        return FALSE;
    find_reader(row)(&(Reading){scope, state, line, line->operands, changes});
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

/* Returns FALSE for a program of which its name alone does not tell enough. */
static gboolean add_by_name(const PbScope *scope, const PbChangesRow *row)
{
    if (row && row->is_bystander)
        pb_changes_add(scope, PB_CHANGE_ELSEWHERE, NULL, NULL);
    else if (row && row->usage == PB_USAGE_PACKAGES)
        pb_changes_add(scope, PB_CHANGE_PACKAGES, NULL, NULL);
    else
        return row && row->usage == PB_USAGE_READS;
    return TRUE;
}

gboolean pb_footprint_is_known(const char *program)
{
    const PbChangesRow *row = find_row(program);

    return row && (row->is_bystander || row->usage == PB_USAGE_READS ||
                   row->usage == PB_USAGE_PACKAGES || find_reader(row));
}

void pb_footprint_add_command(const PbScope *scope, const PbState *state, const char *const *argv)
{
    if (!add_by_name(scope, find_row(argv[0])) && !add_file_program(scope, state, argv))
        add_unknown(scope, state, argv);
}

void pb_footprint_add_template(const PbScope *scope, const char *program)
{
    if (!add_by_name(scope, find_row(program)))
        pb_changes_add(scope, PB_CHANGE_UNKNOWN, NULL, NULL);
}

void pb_footprint_add_write(const PbScope *scope, const PbState *state, const char *path)
{
    const char *name = find_name(scope, state, path);

    pb_changes_add(scope, name ? PB_CHANGE_WRITES : PB_CHANGE_ELSEWHERE, name, NULL);
}
