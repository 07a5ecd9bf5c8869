#include "plan/bound/spots.h"

#include "plan/bound/catalogue-changes.h"
#include "plan/language/bounds.h"

#include <string.h>

#define IS_ONE_OF(path, ...) g_strv_contains((const char *const[]){__VA_ARGS__, NULL}, path)

typedef struct {
    const char *directory;
    gboolean is_kept;
    PbEffects *effects;
    guint *room;
} Finder;

static void add(const Finder *finder, const char *name, const char *inside, PbImageFlags manner)
{
    g_autofree char *joined = g_canonicalize_filename(name, finder->directory);
    const char *path = joined + (joined[1] == '/');

    if (IS_ONE_OF(path, "/dev/null", "/dev/stdout", "/dev/stderr"))
        return;
    /* What a ".." after a name means depends on links. */
    if (!finder->is_kept || *finder->room == 0 || pb_path_turns_back(name) ||
        pb_path_is_of_kernel(path) || strlen(path) > PB_MAX_PATH_BYTES) {
        finder->effects->is_whole = FALSE;
        return;
    }
    --*finder->room;
    /* Spelled so, a link stands for its directory: "rm -r link/" empties that. */
    if (!inside && (g_str_has_suffix(name, "/") || g_str_has_suffix(name, "/.")))
        manner |= PB_IMAGE_FOLLOW;
    pb_effects_add_spot(finder->effects, path, inside, manner);
}

static void add_each(const Finder *finder, const GPtrArray *names, PbImageFlags manner)
{
    for (guint i = 0; i < names->len; i++)
        add(finder, names->pdata[i], NULL, manner);
}

/* Leaves only the sources as operands. */
static void add_arrivals(const Finder *finder, PbCommandLine *line, PbImageFlags manner)
{
    GPtrArray *sources = line->operands;
    const char *destination = line->values['t'] ? line->values['t']
                              : sources->len > 1
                                  ? g_ptr_array_steal_index(sources, sources->len - 1)
                                  : ".";

    for (guint i = 0; i < sources->len; i++) {
        g_autofree char *last = g_path_get_basename(sources->pdata[i]);
        const gboolean merges = pb_command_line_has(line, "T") ||
                                ((manner & PB_IMAGE_TREE) && IS_ONE_OF(last, ".", ".."));
        /* The Rust ln takes "a/." for "a". */
        g_autofree char *whole = g_canonicalize_filename(sources->pdata[i], finder->directory);
        const char *name = strrchr(whole, '/') + 1;

        add(finder, destination, merges || !*name ? NULL : name, manner);
    }
}

/* GNU's cp is a file of its own, or Ubuntu's gnucp. The Rust one is a link. It calls chmod() on the
 * links that it makes, and can put one in place of a link to a directory. */
static void add_copies(const Finder *finder, PbCommandLine *line, const PbProgram *program,
                       PbImageFlags tree)
{
    const gboolean is_rust = program->is_link && !g_str_equal(program->real_name, "gnucp");

    finder->effects->strays =
        (tree ? PB_STRAYS_BY_OLD_LINKS : 0) | (is_rust ? PB_STRAYS_BY_NEW_LINKS : 0);
    if (is_rust && tree && !line->values['t'] && line->operands->len == 2)
        add(finder, line->operands->pdata[1], NULL, PB_IMAGE_BARE);
    add_arrivals(finder, line, PB_IMAGE_FOLLOW | tree);
}

static void add_links(const Finder *finder, PbCommandLine *line)
{
    /* It then replaces a link to a directory, and still goes into a real one. */
    if (pb_command_line_has(line, "n") && line->operands->len == 2)
        add(finder, line->operands->pdata[1], NULL, 0);
    add_arrivals(finder, line, 0);
}

static void add_edited(const Finder *finder, const PbCommandLine *line, const char *const *words)
{
    const char *suffix = line->values['i'];

    for (; *words; words++)
        finder->effects->is_whole &= !strstr(*words, "w ");
    for (guint i = 0; pb_command_line_has(line, "i") && i < line->operands->len; i++) {
        g_autofree char *backup = g_strconcat(line->operands->pdata[i], suffix, NULL);

        add(finder, line->operands->pdata[i], NULL,
            pb_command_line_has(line, "F") ? PB_IMAGE_FOLLOW : 0);
        if (suffix && (strpbrk(suffix, "*/") || pb_command_line_has(line, "F")))
            finder->effects->is_whole = FALSE;
        else if (suffix)
            add(finder, backup, NULL, 0);
    }
}

static void add_output(const Finder *finder, const PbCommandLine *line, const char *output)
{
    const char *name = output[1] ? NULL : line->values[(guchar)output[0]];

    for (guint i = 0; output[1] && i < line->operands->len; i++) {
        if (g_str_has_prefix(line->operands->pdata[i], output))
            name = (const char *)line->operands->pdata[i] + strlen(output);
    }
    if (name && *name && !g_str_equal(name, "-"))
        add(finder, name, NULL, PB_IMAGE_FOLLOW);
}

/* A file that gets another writer goes back only from a copy. This is a guess at that, and the
 * looks decide. */
static gboolean may_admit_writer(const PbChangesRow *row, const PbCommandLine *line)
{
    if (row != pb_catalogue_find_changes("chmod"))
        return TRUE;
    if (pb_command_line_has(line, row->unless) || line->operands->len == 0)
        return pb_command_line_has(line, "1+=");
    return g_regex_match_simple("[2367][0-7]?$|(^|,)(?!u+[-+=])[^,]*[+=][rxXst]*[wugo]",
                                line->operands->pdata[0], G_REGEX_RAW, 0);
}

static void add_by_row(const Finder *finder, const PbChangesRow *row, const PbProgram *program)
{
    const char *const *words = program->reach.innermost + 1;
    g_autoptr(PbCommandLine) line = pb_command_line_read(row, words);
    const PbImageFlags tree =
        pb_command_line_has(line, row->usage == PB_USAGE_MARKS ? "R" : "arR") ? PB_IMAGE_TREE : 0;
    const PbImageFlags bare = may_admit_writer(row, line) ? 0 : PB_IMAGE_BARE;

    finder->effects->is_whole &=
        line->is_understood && !row->does_more && !pb_command_line_has(line, row->more);
    if (row->unless && !pb_command_line_has(line, row->unless) && line->operands->len > 0)
        g_ptr_array_remove_index(line->operands, 0);
    switch (row->usage) {
    case PB_USAGE_UNKNOWN:
    case PB_USAGE_PACKAGES:
        finder->effects->is_whole = FALSE;
        break;
    case PB_USAGE_READS:
        break;
    case PB_USAGE_WRITES:
        add_each(finder, line->operands, PB_IMAGE_FOLLOW);
        break;
    case PB_USAGE_MAKES:
    case PB_USAGE_REMOVES_EMPTY:
        add_each(finder, line->operands, PB_IMAGE_BARE);
        break;
    case PB_USAGE_REMOVES:
        add_each(finder, line->operands, tree);
        break;
    case PB_USAGE_MARKS:
        add_each(finder, line->operands, PB_IMAGE_FOLLOW | bare | tree);
        break;
    case PB_USAGE_EDITS:
        add_edited(finder, line, words);
        break;
    case PB_USAGE_COPIES:
        add_copies(finder, line, program, tree);
        break;
    case PB_USAGE_MOVES:
        add_arrivals(finder, line, PB_IMAGE_TREE);
        add_each(finder, line->operands, PB_IMAGE_TREE);
        break;
    case PB_USAGE_LINKS:
        add_links(finder, line);
        break;
    case PB_USAGE_INSTALLS:
        if (pb_command_line_has(line, "d"))
            add_each(finder, line->operands, PB_IMAGE_FOLLOW | PB_IMAGE_BARE);
        else
            add_arrivals(finder, line, 0);
        break;
    case PB_USAGE_OUTPUTS:
        add_output(finder, line, row->output);
        break;
    }
}

const char *pb_spots_name_program(const PbCompiledStep *step, const PbProgram *program)
{
    if (step->work != PB_WORK_COMMAND || !program->path || program->changeable ||
        program->reach.opaque || program->reach.wraps || step->context.workspace)
        return NULL;

    g_autofree char *directory = g_path_get_dirname(program->path);
    return IS_ONE_OF(directory, "/usr/bin", "/usr/sbin", "/bin", "/sbin")
               ? strrchr(program->path, '/') + 1
               : NULL;
}

static void add_command(Finder finder, const PbCompiledStep *step, const PbProgram *program)
{
    const PbReach *reach = &program->reach;
    g_autofree char *name = reach->innermost ? g_path_get_basename(reach->innermost[0]) : NULL;
    const PbChangesRow *row = name ? pb_catalogue_find_changes(name) : NULL;

    if (program->inspects)
        return;
    finder.effects->is_whole = row && pb_spots_name_program(step, program) &&
                               (step->use != PB_USE_OPEN || row->usage == PB_USAGE_READS);
    finder.directory = reach->directory;
    if (row && step->use != PB_USE_OPEN)
        add_by_row(&finder, row, program);
}

static void add_items(Finder finder, const PbCompiledStep *step)
{
    const PbNode *node = step->node;

    finder.directory = step->path;
    for (gsize i = 0; !pb_workspace_action_reads(node->action) && node->words[i]; i++) {
        g_autofree char *last = g_path_get_basename(node->words[i]);

        add(&finder, node->words[i], NULL,
            node->action == PB_WORKSPACE_MKDIR ? PB_IMAGE_BARE : PB_IMAGE_TREE);
        if (node->name)
            add(&finder, node->name, node->action == PB_WORKSPACE_MOVE ? last : NULL,
                PB_IMAGE_TREE);
    }
}

static void add_file(const Finder *finder, const char *path, PbValueUse use)
{
    if (use == PB_USE_OPEN)
        finder->effects->is_whole = FALSE;
    else
        add(finder, path, NULL, PB_IMAGE_FOLLOW);
}

static void add_step(const Finder *finder, const PbCompiledStep *step, const PbProgram *program)
{
    switch (step->work) {
    case PB_WORK_COMMAND:
        add_command(*finder, step, program);
        break;
    case PB_WORK_WRITE_FILE:
    case PB_WORK_EDIT_FILE:
        add_file(finder, step->path, step->use);
        break;
    case PB_WORK_WORKSPACE:
        add_items(*finder, step);
        break;
    case PB_WORK_UNDO: /* its spots are those of another job */
    case PB_WORK_GLOB:
    case PB_WORK_READ:
    case PB_WORK_PRINT:
        break;
    }
}

/* Also makes the keep's identity root, or else the first other one. */
static Finder begin(PbFacts *facts, const PbContext *context, PbEffects *effects, guint *room)
{
    const PbAccount *account = pb_facts_find_account(facts, context->user);
    const gboolean is_kept = account && !context->workspace &&
                             (account->is_root || pb_facts_is_escalated(facts, account));

    if (is_kept &&
        (facts->keeper == facts->requester || (account->uid == 0 && facts->keeper->uid != 0)))
        facts->keeper = account;
    effects->is_whole = TRUE;
    return (Finder){context->directory, is_kept, effects, room};
}

void pb_spots_find(PbFacts *facts, const PbCompiled *compiled)
{
    guint room = PB_MAX_SPOTS;

    for (guint i = 0; compiled->kept_paths && compiled->kept_paths[i]; i++)
        pb_effects_add_spot(facts->keep, compiled->kept_paths[i], NULL,
                            PB_IMAGE_TREE | PB_IMAGE_FOLLOW);
    for (guint i = 0; i < compiled->steps->len; i++) {
        const PbCompiledStep *step = &g_array_index(compiled->steps, PbCompiledStep, i);
        const Finder finder = begin(facts, &step->context, facts->step_effects->pdata[i], &room);

        add_step(&finder, step, &g_array_index(facts->programs, PbProgram, i));
    }
    for (guint i = 0; i < compiled->files->len; i++) {
        const PbCompiledFile *file = &g_array_index(compiled->files, PbCompiledFile, i);
        const Finder finder = begin(facts, &file->context, facts->file_effects->pdata[i], &room);

        if (file->mode != PB_FILE_READ)
            add_file(&finder, file->path, file->use);
    }
}
