#include "plan/bound/reach.h"

#include "plan/bound/arguments.h"
#include "plan/bound/catalogue.h"
#include "plan/language/environment.h"

#include <string.h>

#define PATH_OF_LIBC "/bin:/usr/bin"
#define HARMLESS_ASSIGNMENTS                                                                       \
    "PAGER=cat GIT_PAGER=cat SYSTEMD_PAGER= SYSTEMD_PAGER=cat GIT_EDITOR=true"

typedef struct {
    PbLook look;
    guint looks_left;
    /* About one step */
    uid_t identity;
    gboolean sandboxed;
    gboolean is_template;
    guint rows;
    gboolean gave_up;
    PbReach *reach;
} Tracer;

/* What a wrapper passes on to its program. */
typedef struct {
    const char *directory;
    const char *search_path;
} Place;

/* One row, applied to one list of arguments. */
typedef struct {
    Tracer *tracer;
    const PbCatalogueRow *row;
    Place place;
    char *entered;
    GString *script; /* the values of the present trait, where it has a language */
} Reading;

static void trace_program(Tracer *tracer, Place place, const char *name, const char *real_name,
                          const char *const *arguments);
static void trace_row(Tracer *tracer, Place place, const PbCatalogueRow *row,
                      const PbCatalogueRow *parent, const char *const *words);

static void mark_changeable(PbReach *reach, const char *path)
{
    if (!reach->changeable_path)
        reach->changeable_path = g_strdup(path);
}

static void give_up(Tracer *tracer)
{
    tracer->gave_up = TRUE;
    tracer->reach->opaque = TRUE;
    mark_changeable(tracer->reach, "");
}

/* What a value makes of a step is traced once that is filled in. */
static gboolean is_unknown(const Tracer *tracer, const char *word)
{
    return tracer->is_template && strstr(word, PB_PLACEHOLDER);
}

static gboolean count_row(Tracer *tracer)
{
    if (++tracer->rows > PB_MAX_ROWS_PER_STEP)
        give_up(tracer);
    return !tracer->gave_up;
}

/* Without "." and doubled slashes. What ".." means depends on links, so it stays. */
static char *join(const char *directory, const char *name)
{
    GString *path = g_string_new(name[0] == '/' || g_str_equal(directory, "/") ? "" : directory);

    while (*(name += strspn(name, "/"))) {
        const gsize length = strcspn(name, "/");

        if (length > 1 || name[0] != '.')
            g_string_append_len(g_string_append_c(path, '/'), name, (gssize)length);
        name += length;
    }
    return g_string_free(path->len ? path : g_string_assign(path, "/"), FALSE);
}

/* The same for a path to look at, which is paid for. NULL when the tracer has given up. */
static char *locate(Tracer *tracer, const char *directory, const char *name)
{
    g_autofree char *path = tracer->gave_up ? NULL : join(directory, name);
    const gsize length = path ? strlen(path) : PATH_MAX;
    const guint cost = 1 + (guint)(length / PB_BYTES_PER_LOOK);

    if (length >= PATH_MAX || cost > tracer->looks_left) {
        give_up(tracer);
        return NULL;
    }
    tracer->looks_left -= cost;
    return g_steal_pointer(&path);
}

static PbSight look_at(Tracer *tracer, const char *path)
{
    const PbSight sight = tracer->look(path, tracer->identity);

    if (sight.changeable)
        mark_changeable(tracer->reach, path);
    if (sight.kind == PB_SIGHT_STREAM)
        tracer->reach->opaque = TRUE;
    g_ptr_array_add(tracer->reach->paths, g_strdup(path));
    return sight;
}

/* By its name alone, for where the daemon cannot see. */
static gboolean names_a_stream(const char *path)
{
    g_autofree char *plain = g_canonicalize_filename(path, "/");

    return pb_path_is_within(plain, "/proc") ||
           (pb_path_is_within(plain, "/dev") && !pb_path_is_within(plain, "/dev/shm"));
}

static void look_within(Tracer *tracer, const char *directory, const char *within)
{
    g_auto(GStrv) names = g_strsplit(within, " ", -1);

    for (gsize i = 0; names[i]; i++) {
        g_autofree char *path = locate(tracer, directory, names[i]);

        if (path)
            look_at(tracer, path);
    }
}

static void trace_file(const Reading *reading, const char *name)
{
    Tracer *tracer = reading->tracer;
    g_autofree char *path = locate(tracer, reading->place.directory, name);

    if (!path || g_str_equal(path, "/dev/null") || is_unknown(tracer, path))
        return;
    if (g_str_equal(name, "-") || names_a_stream(path)) {
        tracer->reach->opaque = TRUE;
    } else if (!tracer->sandboxed) {
        const PbSight sight = look_at(tracer, path);

        if (reading->row->within && sight.kind != PB_SIGHT_FILE && sight.kind != PB_SIGHT_PROGRAM)
            look_within(tracer, path, reading->row->within);
    }
}

static void trace_package(const Reading *reading, const char *value)
{
    g_autofree char *lower = g_ascii_strdown(value, -1);
    const gboolean is_path = value[0] == '/' || value[0] == '.';
    const char *scheme = is_path ? NULL : strstr(lower, "file:");
    const char *name = scheme ? value + (scheme - lower) + strlen("file:") : value;
    g_autofree char *bare = g_strndup(name, strcspn(name, "[#;@"));

    if (!is_path && !scheme && strstr(name, "://"))
        return;
    /* The program would decode or expand it, or take a host's name off. */
    if (strpbrk(name, scheme ? "%*?{" : "*?{") ||
        (scheme && g_str_has_prefix(name, "//") && name[2] != '/'))
        reading->tracer->reach->opaque = TRUE;
    trace_file(reading, name);
    if (bare[0] && !g_str_equal(bare, name))
        trace_file(reading, g_strchomp(bare));
}

/* The wrapper searches when it runs, so every directory before the right one counts too. */
static PbSight search(Tracer *tracer, Place place, const char *name)
{
    PbSight sight = {PB_SIGHT_MISSING};

    for (const char *at = place.search_path; at && sight.kind != PB_SIGHT_PROGRAM;) {
        const gsize length = strcspn(at, ":");
        g_autofree char *entry = g_strndup(at, length);
        g_autofree char *candidate = g_build_filename(entry, name, NULL);
        g_autofree char *path = locate(tracer, place.directory, candidate);

        if (!path)
            break;
        sight = look_at(tracer, path);
        at = at[length] ? at + length + 1 : NULL;
    }
    return sight;
}

static const char *const *skip_assignments(Tracer *tracer, Place *place, const char *const *words)
{
    for (; *words && strchr(*words, '='); words++) {
        const gboolean sets_path = g_str_has_prefix(*words, "PATH=");

        if (sets_path)
            place->search_path = *words + strlen("PATH=");
        /* With POSIXLY_CORRECT, programs read their options in another way than the rows say. */
        if (sets_path || g_str_has_prefix(*words, "POSIXLY_CORRECT=") ||
            (pb_environment_loads_code(*words) &&
             !pb_catalogue_matches(HARMLESS_ASSIGNMENTS, *words)))
            tracer->reach->opaque = TRUE;
    }
    return words;
}

static void note_innermost(PbReach *reach, const char *const *argv, const char *directory)
{
    reach->innermost = argv;
    g_free(reach->directory);
    reach->directory = g_strdup(directory);
}

static void trace_wrapped(const Reading *reading, const char *const *argv)
{
    Tracer *tracer = reading->tracer;
    Place place = reading->place;
    PbSight sight = {PB_SIGHT_PROGRAM}; /* what only a sandbox can judge */

    if (reading->row->syntax & PB_SYNTAX_ASSIGNMENTS)
        argv = skip_assignments(tracer, &place, argv);
    if (!argv[0])
        return;
    tracer->reach->wraps = TRUE;
    if (is_unknown(tracer, argv[0]))
        return;
    if (argv[0][0] == '-') {
        tracer->reach->opaque = TRUE;
        return;
    }
    if (!strchr(argv[0], '/')) {
        sight = search(tracer, place, argv[0]);
    } else if (!tracer->sandboxed) {
        g_autofree char *path = locate(tracer, place.directory, argv[0]);

        if (!path)
            return;
        tracer->reach->opaque |= names_a_stream(path);
        sight = look_at(tracer, path);
    }
    note_innermost(tracer->reach, argv, place.directory);
    tracer->reach->late |= !tracer->gave_up && sight.kind != PB_SIGHT_PROGRAM;
    trace_program(tracer, place, argv[0], sight.kind == PB_SIGHT_PROGRAM ? sight.real_name : NULL,
                  argv + 1);
}

/* Programs differ on whether a second directory counts from the first. */
static void enter(Reading *reading, const char *directory)
{
    if (reading->entered) {
        give_up(reading->tracer);
        return;
    }
    reading->entered = locate(reading->tracer, reading->place.directory, directory);
    if (reading->entered)
        reading->place.directory = reading->entered;
}

/* To forget PATH takes directories out of the search, so it can spare a flag as an exception does.
 */
static gboolean holds_for(const PbTrait *trait, const char *value)
{
    if (pb_catalogue_matches(trait->except, value))
        return FALSE;
    return !trait->matching ||
           (trait->does == PB_FORGETS_PATH ? pb_catalogue_matches(trait->matching, value)
                                           : pb_catalogue_matches_any_case(trait->matching, value));
}

/* The value is the first of `words`. An operand has the rest of the arguments after it. */
static void apply_words(Reading *reading, const PbTrait *trait, const char *const *words)
{
    const char *value = words[0];

    if (!holds_for(trait, value))
        return;
    switch (trait->does) {
    case PB_RUNS_CODE:
        if (!trait->language)
            reading->tracer->reach->opaque = TRUE;
        else if (!is_unknown(reading->tracer, value))
            g_string_append_c(g_string_append(reading->script, value), '\n');
        break;
    case PB_RUNS_FILE:
        trace_file(reading, value);
        break;
    case PB_RUNS_PACKAGE:
        trace_package(reading, value);
        break;
    case PB_WRAPS:
        trace_wrapped(reading, words);
        break;
    case PB_ACTS_AS:
        trace_program(reading->tracer, reading->place, value, NULL, words + 1);
        break;
    case PB_ENTERS:
        enter(reading, value);
        break;
    case PB_FORGETS_PATH:
        reading->place.search_path = PATH_OF_LIBC;
        break;
    case PB_CLASS_NONE:
        break;
    }
}

static void apply_value(Reading *reading, const PbTrait *trait, const char *value)
{
    apply_words(reading, trait, (const char *const[]){value, NULL});
}

static void apply_options(Reading *reading, const PbTrait *trait, const GArray *values, guint bit)
{
    for (guint i = 0; i < values->len; i++) {
        const PbOptionValue *value = &g_array_index(values, PbOptionValue, i);

        if (!(value->traits & bit))
            continue;
        apply_value(reading, trait, value->text);
        /* Programs in Go and Python read "-f=x" as "-f x". */
        if (value->text[0] == '=')
            apply_value(reading, trait, value->text + 1);
    }
}

static void apply_operands(Reading *reading, const PbTrait *trait, const GArray *operands)
{
    for (guint i = 0; i < operands->len && !reading->tracer->gave_up; i++) {
        const PbOperand *operand = &g_array_index(operands, PbOperand, i);

        if (operand->most >= trait->skip &&
            (trait->by == PB_BY_EVERY_OPERAND || operand->least <= trait->skip))
            apply_words(reading, trait, operand->word);
    }
}

static gboolean has_command(const PbArguments *arguments, const char *commands)
{
    for (guint i = 0; i < arguments->operands->len; i++) {
        const PbOperand *operand = &g_array_index(arguments->operands, PbOperand, i);

        if (operand->least == 0 && pb_catalogue_matches_any_case(commands, *operand->word))
            return TRUE;
    }
    return FALSE;
}

static void apply_trait(Reading *reading, const PbTrait *trait, const PbArguments *arguments)
{
    const guint bit = 1U << (trait - reading->row->traits);
    GString *script = g_string_truncate(reading->script, 0);

    if ((trait->with && !(arguments->with & bit)) || (arguments->without & bit) ||
        (trait->command && !has_command(arguments, trait->command)))
        return;
    switch (trait->by) {
    case PB_BY_OPTION:
        apply_options(reading, trait, arguments->values, bit);
        break;
    case PB_BY_OPERAND:
    case PB_BY_EVERY_OPERAND:
        apply_operands(reading, trait, arguments->operands);
        break;
    case PB_BY_NO_OPERAND:
    case PB_ALWAYS:
        if (trait->by == PB_ALWAYS || arguments->sure_operands <= trait->skip)
            apply_value(reading, trait, ".");
        break;
    }
    if (script->len > 0 &&
        pb_script_runs_code(trait->language, g_string_truncate(script, script->len - 1)->str))
        reading->tracer->reach->opaque = TRUE;
}

static gboolean is_query(const PbCatalogueRow *row, const char *const *words)
{
    g_auto(GStrv) queries = g_strsplit(row->queries ? row->queries : "", " ", -1);

    return words[0] && !words[1] && g_strv_contains((const char *const *)queries, words[0]);
}

/* Programs differ on whether a command's letter case counts, so it is read both ways. */
static void trace_command(const Reading *reading, const char *const *words)
{
    const PbCatalogueRow *parent = reading->row->syntax & PB_SYNTAX_IN_ORDER ? NULL : reading->row;
    const PbCatalogueRow *exact = pb_catalogue_find_command(reading->row, words[0]);
    const PbCatalogueRow *alike = pb_catalogue_find_command_any_case(reading->row, words[0]);

    if (exact)
        trace_row(reading->tracer, reading->place, exact, parent, words + 1);
    if (alike && alike != exact)
        trace_row(reading->tracer, reading->place, alike, parent, words + 1);
}

static void trace_row(Tracer *tracer, Place place, const PbCatalogueRow *row,
                      const PbCatalogueRow *parent, const char *const *words)
{
    if (!count_row(tracer) || is_query(row, words))
        return;

    g_autoptr(PbArguments) arguments = pb_arguments_read(row, parent, words);
    g_autoptr(GString) script = g_string_new(NULL);
    Reading reading = {tracer, row, place, NULL, script};

    /* What follows such an option cannot be told from its value. */
    if (arguments->has_unlisted && (row->syntax & PB_SYNTAX_CLOSED)) {
        tracer->reach->opaque = TRUE;
        return;
    }
    for (const PbTrait *trait = row->traits; trait && trait->does; trait++)
        apply_trait(&reading, trait, arguments);
    for (guint i = 0; i < arguments->operands->len && !tracer->gave_up; i++) {
        const PbOperand *operand = &g_array_index(arguments->operands, PbOperand, i);

        if (operand->least == 0)
            trace_command(&reading, operand->word);
    }
    g_free(reading.entered);
}

/* A link is judged by its own name and by that of its file, since programs go by either. */
static void trace_program(Tracer *tracer, Place place, const char *name, const char *real_name,
                          const char *const *arguments)
{
    const gboolean is_service = pb_catalogue_is_service_script(name, real_name);
    const PbCatalogueRow *named = is_service ? NULL : pb_catalogue_find(name);
    const PbCatalogueRow *real = is_service || !real_name ? NULL : pb_catalogue_find(real_name);

    if (named && real && (real == named || (real->syntax & PB_SYNTAX_MULTI_CALL)))
        real = NULL;
    if (named)
        trace_row(tracer, place, named, NULL, arguments);
    else if (count_row(tracer))
        tracer->reach->opaque |= pb_catalogue_finds_inline_code(arguments);
    if (real)
        trace_row(tracer, place, real, NULL, arguments);
}

static void trace_step(Tracer *tracer, const PbCompiledStep *step, const char *search_path,
                       PbProgram *program)
{
    const char *const *environment = step->context.environment;
    const char *own_path = g_environ_getenv((char **)environment, "PATH");

    tracer->sandboxed = step->context.workspace != NULL;
    tracer->is_template = step->use == PB_USE_OPEN;
    tracer->rows = 0;
    tracer->gave_up = FALSE;
    tracer->reach = &program->reach;
    tracer->reach->paths = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    note_innermost(tracer->reach, step->node->words, step->context.directory);
    for (gsize i = 0; environment[i]; i++)
        tracer->reach->opaque |= pb_environment_loads_code(environment[i]);
    trace_program(tracer, (Place){step->context.directory, own_path ? own_path : search_path},
                  step->path ? step->path : step->node->words[0], program->real_name,
                  step->node->words + 1);
}

void pb_reach_trace(PbFacts *facts, const PbCompiled *compiled, const char *search_path,
                    PbLook look)
{
    Tracer tracer = {.look = look, .looks_left = PB_MAX_LOOKS};

    for (guint i = 0; i < compiled->steps->len; i++) {
        const PbCompiledStep *step = &g_array_index(compiled->steps, PbCompiledStep, i);
        const PbAccount *account = pb_facts_find_account(facts, step->context.user);

        if (!account || step->work != PB_WORK_COMMAND)
            continue;
        tracer.identity = account->uid;
        trace_step(&tracer, step, search_path, &g_array_index(facts->programs, PbProgram, i));
    }
}
