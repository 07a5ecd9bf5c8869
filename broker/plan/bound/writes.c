#include "plan/bound/writes.h"

#include "plan/bound/catalogue-changes.h"
#include "plan/bound/spots.h"

#include <string.h>

typedef struct {
    PbFacts *facts;
    const PbCompiled *compiled;
    GPtrArray *changed;      /* the paths so far, each with all beneath it */
    GPtrArray *destinations; /* and those that may be directories */
    guint diffs;
} Search;

/* All that something writes or reads. */
typedef struct {
    GString *bytes;
    GPtrArray *sources; /* PbNode */
    /* Who runs a process that it passes through, other than root; or NULL. They can add to it. */
    const PbAccount *carrier;
} Text;

static void text_clear(Text *text)
{
    g_string_free(text->bytes, TRUE);
    g_ptr_array_unref(text->sources);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Text, text_clear)

static Text text_new(void)
{
    return (Text){g_string_new(NULL), g_ptr_array_new()};
}

static const PbCompiledStep *get_step(const Search *search, const PbFlow *flow)
{
    return &g_array_index(search->compiled->steps, PbCompiledStep, flow->first_step);
}

/* Its arguments if it is a step of that program, with no value in it. Otherwise NULL. */
static const char *const *match(const Search *search, const PbFlow *flow, const char *program)
{
    if (flow->kind != PB_FLOW_STEP || flow->use != PB_USE_NONE)
        return NULL;

    const char *name =
        pb_spots_name_program(get_step(search, flow),
                              &g_array_index(search->facts->programs, PbProgram, flow->first_step));
    return g_strcmp0(name, program) == 0 ? flow->node->words + 1 : NULL;
}

/* Fails for a second such account, since no writer is both. */
static gboolean note_carrier(const Search *search, const PbFlow *flow, Text *text)
{
    const PbAccount *account =
        pb_facts_find_account(search->facts, get_step(search, flow)->context.user);

    if (!account || account->is_root)
        return account != NULL;
    if (!text->carrier)
        text->carrier = account;
    return g_str_equal(text->carrier->name, account->name);
}

/* Whether only root and the account that writes it decide what arrives. */
static gboolean arrives_whole(const Search *search, const Text *text, const PbContext *writer)
{
    const PbAccount *account = pb_facts_find_account(search->facts, writer->user);

    return !text->carrier || (account && g_str_equal(text->carrier->name, account->name));
}

static gboolean append_own_text(Text *text, const PbFlow *flow)
{
    if (!flow->node->text || flow->use != PB_USE_NONE)
        return FALSE;
    g_string_append(text->bytes, flow->node->text);
    g_ptr_array_add(text->sources, (gpointer)flow->node);
    return TRUE;
}

static gboolean append_echo(Text *text, const char *const *words)
{
    g_autofree char *line = g_strjoinv(" ", (char **)words);

    g_string_append_c(g_string_append(text->bytes, line), '\n');
    return line[0] != '-' && !strchr(line, '\\');
}

/* Whether all that `flow` writes to standard output is known. */
static gboolean append_output(const Search *search, const PbFlow *flow, Text *text)
{
    const char *const *echoed = match(search, flow, "echo");
    gboolean known =
        flow->kind == PB_FLOW_SEQ || flow->kind == PB_FLOW_EACH || flow->kind == PB_FLOW_BLOCK;

    if (echoed)
        return note_carrier(search, flow, text) && append_echo(text, echoed);
    if (flow->node->op == PB_OP_PRINT)
        return flow->node->streams == PB_STREAMS_STDOUT && append_own_text(text, flow);
    if (flow->kind == PB_FLOW_INPUT) {
        const char *const *files = match(search, pb_flow_child(flow, 0), "cat");

        return files && !files[0] && note_carrier(search, pb_flow_child(flow, 0), text) &&
               append_own_text(text, flow);
    }
    for (guint i = 0; known && i < flow->children->len; i++)
        known = append_output(search, pb_flow_child(flow, i), text);
    return known;
}

static gboolean was_changed(const Search *search, const char *path)
{
    for (guint i = 0; i < search->changed->len; i++) {
        if (pb_path_is_within(path, search->changed->pdata[i]))
            return TRUE;
    }
    return g_ptr_array_find_with_equal_func(search->destinations, path, g_str_equal, NULL);
}

static void add_diff(Search *search, PbEffects *effects, PbDiff model, gboolean is_sole_use)
{
    if (search->diffs == PB_MAX_DIFFS || was_changed(search, model.path))
        return;

    PbDiff *diff = pb_diff_new(model.path, model.text, model.appends);
    if (is_sole_use)
        g_ptr_array_extend(diff->sources, model.sources, NULL, NULL);
    g_ptr_array_add(effects->diffs, diff);
    g_ptr_array_add(search->changed, g_strdup(model.path));
    search->diffs++;
}

static void note_spots(const Search *search, const PbEffects *effects)
{
    for (guint i = 0; i < effects->spots->len; i++) {
        const PbSpot *spot = effects->spots->pdata[i];

        if (spot->inside)
            g_ptr_array_add(search->destinations, spot->path);
        if (!(spot->manner & PB_IMAGE_BARE))
            g_ptr_array_add(search->changed, g_build_filename(spot->path, spot->inside, NULL));
    }
}

static void add_tee(Search *search, const PbFlow *flow, const char *const *words, const Text *text)
{
    g_autoptr(PbCommandLine) line = pb_command_line_read(pb_catalogue_find_changes("tee"), words);
    const gboolean is_sole_use = line->operands->len == 1 && !pb_node_feeds(flow->node) &&
                                 !pb_node_find_around(flow->node, PB_OP_CAPTURE, NULL);

    for (guint i = 0; line->is_understood && i < line->operands->len; i++) {
        const char *name = line->operands->pdata[i];
        g_autofree char *path =
            g_canonicalize_filename(name, get_step(search, flow)->context.directory);

        if (!pb_path_turns_back(name))
            add_diff(
                search, search->facts->step_effects->pdata[flow->first_step],
                (PbDiff){path, text->bytes->str, pb_command_line_has(line, "a"), text->sources},
                is_sole_use);
    }
}

static void visit_step(Search *search, const PbFlow *flow, const Text *input)
{
    const PbCompiledStep *step = get_step(search, flow);
    PbEffects *effects = search->facts->step_effects->pdata[flow->first_step];
    const char *const *words = input ? match(search, flow, "tee") : NULL;
    g_auto(Text) text = text_new();

    if (words && flow->loops == 0 && arrives_whole(search, input, &step->context))
        add_tee(search, flow, words, input);
    if (step->work == PB_WORK_WRITE_FILE && flow->node->replace && flow->loops == 0 &&
        !step->context.workspace && append_own_text(&text, flow))
        add_diff(search, effects,
                 (PbDiff){(char *)step->path, text.bytes->str, FALSE, text.sources}, TRUE);
    note_spots(search, effects);
}

static void visit_file(Search *search, const PbFlow *flow)
{
    const PbCompiledFile *file =
        &g_array_index(search->compiled->files, PbCompiledFile, flow->file);
    PbEffects *effects = search->facts->file_effects->pdata[flow->file];
    g_auto(Text) text = text_new();

    if (flow->kind == PB_FLOW_REDIRECT && flow->node->streams != PB_STREAMS_STDERR &&
        flow->use == PB_USE_NONE && flow->loops == 0 && !file->context.workspace &&
        flow->children->len > 0 && append_output(search, pb_flow_child(flow, 0), &text) &&
        arrives_whole(search, &text, &file->context))
        add_diff(search, effects,
                 (PbDiff){(char *)file->path, text.bytes->str, file->mode == PB_FILE_APPEND,
                          text.sources},
                 TRUE);
    note_spots(search, effects);
}

static gboolean passes_input_on(const PbFlow *flow)
{
    return flow->kind == PB_FLOW_REDIRECT || flow->kind == PB_FLOW_BLOCK ||
           flow->kind == PB_FLOW_ACCEPT || flow->kind == PB_FLOW_LIMITS ||
           flow->kind == PB_FLOW_PIPE;
}

/* `input` is all that `flow` reads, or NULL. */
static void visit(Search *search, const PbFlow *flow, const Text *input)
{
    if (flow->kind == PB_FLOW_STEP)
        visit_step(search, flow, input);
    if (flow->file != PB_NO_FILE)
        visit_file(search, flow);
    for (guint i = 0; i < flow->children->len; i++) {
        g_auto(Text) text = text_new();
        const gboolean is_known =
            flow->kind == PB_FLOW_INPUT
                ? append_own_text(&text, flow)
                : flow->kind == PB_FLOW_PIPE && i > 0 &&
                      append_output(search, pb_flow_child(flow, i - 1), &text);

        visit(search, pb_flow_child(flow, i),
              is_known                          ? &text
              : i == 0 && passes_input_on(flow) ? input
                                                : NULL);
    }
}

void pb_writes_find(PbFacts *facts, const PbCompiled *compiled)
{
    g_autoptr(GPtrArray) changed = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) destinations = g_ptr_array_new();

    visit(&(Search){facts, compiled, changed, destinations}, compiled->flow, NULL);
}
