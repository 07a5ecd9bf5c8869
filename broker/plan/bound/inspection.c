#include "plan/bound/inspection.h"

#include "plan/bound/arguments.h"
#include "plan/bound/catalogue-inspect.h"
#include "plan/language/environment.h"

#include <string.h>

/* What a word such as "-20" is read as. No real option has this name. */
#define COUNT "--0"

enum {
    WITH_REQUIRED = 1 << 0,
    WITH_SCRIPT_OPTION = 1 << 1,
};

typedef struct {
    PbLookAtLog look;
    const PbAccount *requester;
    guint looks_left;
} Inspector;

/* The program's first row from `row` on. */
static const PbInspectRow *find_row(const char *path, const PbInspectRow *row)
{
    static const char *const SYSTEM[] = {"/usr/bin", "/usr/sbin", "/bin", "/sbin", NULL};
    g_autofree char *directory = g_path_get_dirname(path);
    const char *name = strrchr(path, '/') + 1;
    const gsize length = strlen(name);

    if (!g_strv_contains(SYSTEM, directory) || length == 0 || strchr(name, ' '))
        return NULL;
    for (; row->names; row++) {
        for (const char *at = row->names; (at = strstr(at, name)); at++) {
            if ((at == row->names || at[-1] == ' ') && (!at[length] || at[length] == ' '))
                return row;
        }
    }
    return NULL;
}

static gboolean sets_only_harmless_variables(const PbContext *context)
{
    for (const char *const *assignment = context->environment; *assignment; assignment++) {
        g_auto(GStrv) parts = g_strsplit(*assignment, "=", 2);

        if (!pb_environment_is_builtin(parts[0], parts[1]))
            return FALSE;
    }
    return TRUE;
}

static gboolean is_count(const char *word)
{
    return word[0] == '-' && word[1] && !word[1 + strspn(word + 1, G_CSET_DIGITS)];
}

/* Fills `operands`, and tells which options were among the words. */
static gboolean read_options(const PbInspectRow *row, const char *const *words, GPtrArray *operands,
                             guint *with)
{
    const guint count = g_strv_length((GStrv)words);
    g_autofree const char **plain = g_memdup2(words, (count + 1) * sizeof *words);
    g_autofree char *options = g_strconcat(row->has_counts ? COUNT " " : "", row->options, NULL);
    const PbCatalogueRow syntax = {
        row->names,
        PB_SYNTAX_CLOSED | PB_SYNTAX_UNABRIDGED | (row->in_order ? PB_SYNTAX_IN_ORDER : 0), options,
        PB_TRAITS({PB_RUNS_CODE, .with = row->required},
                  {PB_RUNS_CODE, .with = row->script_option})};

    for (guint i = 0; row->has_counts && i < count; i++)
        plain[i] = is_count(words[i]) ? COUNT : words[i];

    g_autoptr(PbArguments) arguments = pb_arguments_read(&syntax, NULL, plain);
    for (guint i = 0; i < arguments->operands->len; i++)
        g_ptr_array_add(
            operands,
            (gpointer)words[g_array_index(arguments->operands, PbOperand, i).word - plain]);
    *with = arguments->with;
    return !arguments->has_unlisted && (!row->required || (*with & WITH_REQUIRED));
}

static gboolean read_words(const char *const *words, GPtrArray *operands)
{
    for (; *words; words++) {
        if (!**words || strchr(*words, ' '))
            return FALSE;
        g_ptr_array_add(operands, (gpointer)*words);
    }
    return TRUE;
}

static gboolean match_operands(const PbInspectRow *row, const char *const *operands, guint count)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *whole = NULL;

    if (!row->operands || (row->has_script && count == 0))
        return count == 0;
    for (guint i = 0; i < count; i++) {
        if (row->is_spaceless && strchr(operands[i], ' '))
            return FALSE;
        g_string_append(g_string_append(line, i > 0 ? " " : ""), operands[i]);
    }
    whole = g_strdup_printf("\\A(?:%s)\\z", row->operands);
    return g_regex_match_simple(whole, line->str, G_REGEX_RAW, 0);
}

static gboolean is_log(Inspector *inspector, const char *name, const char *directory,
                       GPtrArray *unseen)
{
    g_autofree char *path = g_canonicalize_filename(name, directory);

    /* What ".." means depends on links. */
    if (!*name || strstr(name, "..") || !pb_path_is_within(path, PB_LOG_DIRECTORY) ||
        inspector->looks_left == 0)
        return FALSE;
    inspector->looks_left--;

    const PbLogSight sight = inspector->look(path, inspector->requester);
    if (sight == PB_LOG_UNSEEN)
        g_ptr_array_add(unseen, g_steal_pointer(&path));
    return sight != PB_LOG_NOT;
}

/* A template is classified again once it is filled in. Until then each value counts as a number. */
static GStrv guess_words(const char *const *words)
{
    g_autoptr(GStrvBuilder) guessed = g_strv_builder_new();

    for (; *words; words++) {
        g_autoptr(GString) word = g_string_new(*words);

        g_string_replace(word, PB_PLACEHOLDER, "1", 0);
        g_strv_builder_add(guessed, word->str);
    }
    return g_strv_builder_end(guessed);
}

static gboolean only_looks(Inspector *inspector, const PbInspectRow *row,
                           const PbCompiledStep *step, GPtrArray *unseen)
{
    g_auto(GStrv) guessed = step->use == PB_USE_OPEN ? guess_words(step->node->words + 1) : NULL;
    const char *const *words = guessed ? (const char *const *)guessed : step->node->words + 1;
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    guint with = 0;

    if (row->options ? !read_options(row, words, list, &with) : !read_words(words, list))
        return FALSE;

    const char *const *operands = (const char *const *)list->pdata;
    const guint scripts = row->has_script && !(with & WITH_SCRIPT_OPTION) && list->len > 0;
    const guint first_log = row->logs == PB_LOGS_NONE ? list->len : scripts;
    for (guint i = first_log; i < list->len; i++) {
        if ((row->logs != PB_LOGS_OR_INPUT || !g_str_equal(operands[i], "-")) &&
            !is_log(inspector, operands[i], step->context.directory, unseen))
            return FALSE;
    }
    return (row->logs != PB_LOGS_ONLY || list->len > 0) && match_operands(row, operands, first_log);
}

static gboolean is_small(const char *const *words)
{
    gsize bytes = 0;

    while (*words && bytes <= PB_MAX_INSPECTED_BYTES)
        bytes += strlen(*words++) + 1;
    return bytes <= PB_MAX_INSPECTED_BYTES;
}

static void classify(Inspector *inspector, const PbCompiledStep *step, gboolean is_own,
                     PbProgram *program)
{
    const PbInspectRow *row = program->path ? find_row(program->path, PB_CATALOGUE_INSPECT) : NULL;

    if (!row || program->changeable || program->reach.paths->len > 0 ||
        !is_small(step->node->words) || !sets_only_harmless_variables(&step->context))
        return;
    program->unseen_logs = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (; row && !program->inspects; row = find_row(program->path, row + 1))
        program->inspects = row->inspector != (is_own ? PB_INSPECTOR_OTHER : PB_INSPECTOR_OWN) &&
                            only_looks(inspector, row, step, program->unseen_logs);
}

void pb_inspection_classify(PbFacts *facts, const PbCompiled *compiled, PbLookAtLog look)
{
    Inspector inspector = {look, facts->requester, PB_MAX_INSPECTED_LOGS};

    for (guint i = 0; i < compiled->steps->len; i++) {
        const PbCompiledStep *step = &g_array_index(compiled->steps, PbCompiledStep, i);
        const PbAccount *account = pb_facts_find_account(facts, step->context.user);

        if (account && step->work == PB_WORK_COMMAND)
            classify(&inspector, step, account->uid == facts->requester->uid,
                     &g_array_index(facts->programs, PbProgram, i));
    }
}
