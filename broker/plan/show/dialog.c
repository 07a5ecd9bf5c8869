#include "plan/show/dialog.h"

#include "plan/show/phrase.h"
#include "plan/show/wrap.h"

enum {
    MAX_ROWS = 20, /* with more, GNOME Shell's buttons leave a screen of 768 pixels */
    MAX_CLAIM_ROWS = 3,
    NOTICE_ROWS = 4,
};

/* The console's "|" would pass for a pipe, or for the letter l. */
#define TEXT_MARK '>'

typedef enum {
    ROOMY,
    TIGHT,
} Spacing;

typedef struct {
    const PbPlan *plan;
    const gboolean *shown;
    const PbAccount *account; /* said once for all steps, or NULL */
    const char *directory;    /* goes without saying on a step */
    GPtrArray *rows;
    guint most;
    guint whole_steps;
} Dialog;

static void add_flow(Dialog *dialog, const PbFlow *flow);

static gboolean is_full(const Dialog *dialog)
{
    return pb_wrap_measure_height(dialog->rows) > dialog->most;
}

static void add_line(Dialog *dialog, const char *line)
{
    pb_wrap_line(dialog->rows, line, PB_WRAP_WORDS, dialog->most);
}

static void add_text(Dialog *dialog, const char *text, char mark)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    if (text)
        pb_phrase_text(lines, text, mark, PB_TEXT_DIALOG, dialog->most);
    for (guint i = 0; i < lines->len; i++)
        pb_wrap_line(dialog->rows, g_ptr_array_index(lines, i), PB_WRAP_PROSE, dialog->most);
}

static void add_step(Dialog *dialog, const PbStep *step)
{
    const PbContext *context = step->context;
    g_autoptr(GString) line = g_string_new(NULL);

    g_string_printf(line, "%u. ", step->number);
    if (!dialog->account) {
        pb_phrase_identity(line, step->account, PB_TEXT_DIALOG);
        g_string_append_c(line, ' ');
    }
    pb_phrase_step(line, step, PB_TEXT_DIALOG);
    if (step->command && !g_str_equal(context->directory, dialog->directory)) {
        g_string_append(line, " (in ");
        pb_text_append_word(line, context->directory, PB_TEXT_DIALOG);
        g_string_append_c(line, ')');
    }
    add_line(dialog, line->str);
    if (context->workspace) {
        pb_phrase_sandbox(g_string_truncate(line, 0), context, PB_TEXT_DIALOG);
        add_line(dialog, line->str);
    }
    for (gsize i = 0; step->command && context->environment[i] && !is_full(dialog); i++) {
        pb_phrase_variable(g_string_truncate(line, 0), context->environment[i], PB_TEXT_DIALOG);
        add_line(dialog, line->str);
    }
    add_text(dialog, step->node->old, '-');
    add_text(dialog, step->node->text, step->node->old ? '+' : TEXT_MARK);
    dialog->whole_steps += !is_full(dialog);
}

static gboolean is_any(const gboolean *steps, const PbFlow *flow)
{
    for (guint i = flow->first_step; i < flow->end_step; i++) {
        if (steps[i])
            return TRUE;
    }
    return FALSE;
}

/* "Step 3" or "Steps 3–5", where `noun` is "Step". */
static char *name_steps(const char *noun, guint first, guint end)
{
    return end - first > 1 ? g_strdup_printf("%ss %u\u2013%u", noun, first + 1, end)
                           : g_strdup_printf("%s %u", noun, end);
}

static void add_heading(Dialog *dialog, const PbFlow *flow, const char *manner)
{
    g_autofree char *steps = name_steps("Step", flow->first_step, flow->end_step);
    g_autofree char *line = g_strdup_printf("%s, %s:", steps, manner);

    add_line(dialog, line);
}

static void add_allowed(Dialog *dialog, guint first, guint end)
{
    g_autofree char *steps = name_steps("step", first, end);
    g_autofree char *line = g_strdup_printf("(policy allows %s)", steps);

    if (first < end)
        add_line(dialog, line);
}

/* The children from `first` to before `end`. */
static void add_children(Dialog *dialog, const PbFlow *flow, guint first, guint end)
{
    guint next_step = pb_flow_child(flow, first)->first_step;

    for (guint i = first; i < end && !is_full(dialog); i++) {
        const PbFlow *child = pb_flow_child(flow, i);

        if (!is_any(dialog->shown, child))
            continue;
        add_allowed(dialog, next_step, child->first_step);
        add_flow(dialog, child);
        next_step = child->end_step;
    }
    add_allowed(dialog, next_step, pb_flow_child(flow, end - 1)->end_step);
}

static void add_list(Dialog *dialog, const PbFlow *flow, const char *manner)
{
    add_heading(dialog, flow, manner);
    add_children(dialog, flow, 0, flow->children->len);
}

static void add_finally(Dialog *dialog, const PbFlow *flow)
{
    const PbFlow *cleanup = pb_flow_child(flow, 1);
    g_autofree char *steps = name_steps("step", flow->first_step, cleanup->first_step);
    g_autofree char *manner = g_strdup_printf(
        "however %s end%s", steps, cleanup->first_step - flow->first_step > 1 ? "" : "s");

    add_children(dialog, flow, 0, 1);
    add_heading(dialog, cleanup, manner);
    add_children(dialog, flow, 1, 2);
}

static void add_modifier(Dialog *dialog, const PbFlow *flow)
{
    g_autoptr(GString) manner = g_string_new(NULL);

    pb_phrase_modifier(manner, dialog->plan, flow, PB_TEXT_DIALOG);
    add_heading(dialog, flow, manner->str);
    add_text(dialog, flow->node->text, TEXT_MARK);
    add_flow(dialog, pb_flow_child(flow, 0));
}

static void add_flow(Dialog *dialog, const PbFlow *flow)
{
    switch (flow->kind) {
    case PB_FLOW_STEP:
        add_step(dialog, pb_plan_get_step(dialog->plan, flow->first_step));
        break;
    case PB_FLOW_SEQ:
        add_list(dialog, flow, "until one fails");
        break;
    case PB_FLOW_ALT:
        add_list(dialog, flow, "until one succeeds");
        break;
    case PB_FLOW_EACH:
        add_list(dialog, flow, "whatever fails");
        break;
    case PB_FLOW_PIPE:
        add_list(dialog, flow, flow->node->pipefail ? "as a pipe" : "as a pipe, last status");
        break;
    case PB_FLOW_FINALLY:
        add_finally(dialog, flow);
        break;
    case PB_FLOW_REDIRECT:
    case PB_FLOW_INPUT:
    case PB_FLOW_ACCEPT:
    case PB_FLOW_LIMITS:
        add_modifier(dialog, flow);
        break;
    }
}

/* A claim may be cut short: it is no part of what runs. */
static void add_claim(Dialog *dialog, guint most_rows)
{
    const PbRequestOptions *options = pb_plan_get_options(dialog->plan);
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) line = g_string_new("Claimed: \u201c");

    if (!options->label && !options->reason)
        return;
    pb_text_append_escaped(line, options->label ? options->label : "", -1, PB_TEXT_DIALOG);
    g_string_append(line, options->label && options->reason ? ": " : "");
    pb_text_append_escaped(line, options->reason ? options->reason : "", -1, PB_TEXT_DIALOG);
    pb_wrap_line(rows, g_string_append(line, "\u201d")->str, PB_WRAP_PROSE, most_rows);
    for (guint i = 0; i < MIN(rows->len, most_rows); i++) {
        const gboolean cut = i + 1 == most_rows && rows->len > most_rows;
        const char *row = g_ptr_array_index(rows, i);

        g_ptr_array_add(dialog->rows, cut ? pb_wrap_cut_row(row, "\u2026\u201d") : g_strdup(row));
    }
}

static const PbAccount *find_shared_account(const Dialog *dialog)
{
    const PbAccount *shared = pb_plan_get_step(dialog->plan, 0)->account;

    for (guint i = 1; i < pb_plan_count_steps(dialog->plan); i++) {
        if (!g_str_equal(pb_plan_get_step(dialog->plan, i)->account->name, shared->name))
            return NULL;
    }
    return shared;
}

/* The directory that most of the listed commands run in, or "/" where no two share one. */
static const char *find_usual_directory(const Dialog *dialog)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    const char *usual = "/";
    guint most = 1;

    for (guint i = 0; i < pb_plan_count_steps(dialog->plan); i++) {
        const PbStep *step = pb_plan_get_step(dialog->plan, i);
        const char *directory = step->context->directory;

        if (!step->command || !dialog->shown[i])
            continue;

        const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, directory)) + 1;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        g_hash_table_insert(counts, (gpointer)directory, GUINT_TO_POINTER(count));
        if (count > most) {
            most = count;
            usual = directory;
        }
    }
    return usual;
}

static void add_shared_context(Dialog *dialog)
{
    const char *shared = pb_phrase_find_shared_directory(dialog->plan);
    g_autoptr(GString) line = g_string_new(NULL);

    dialog->account = pb_plan_count_steps(dialog->plan) > 1 ? find_shared_account(dialog) : NULL;
    dialog->directory = shared ? shared : find_usual_directory(dialog);
    if (dialog->account) {
        g_string_append(line, dialog->account->is_root ? "All run as " : "All run ");
        pb_phrase_identity(line, dialog->account, PB_TEXT_DIALOG);
    }
    if (!g_str_equal(dialog->directory, "/")) {
        g_string_append(line, !dialog->account ? "In " : shared ? " in " : "; in ");
        pb_text_append_word(line, dialog->directory, PB_TEXT_DIALOG);
        g_string_append(line, shared ? "" : " unless noted");
    }
    if (line->len > 0)
        add_line(dialog, g_string_append_c(line, ':')->str);
}

/* A tight head has a claim of one row, and no empty row. */
static void add_head(Dialog *dialog, Spacing spacing)
{
    const guint steps = pb_plan_count_steps(dialog->plan);
    g_autoptr(GPtrArray) warnings = pb_phrase_warnings(dialog->plan, dialog->shown);
    g_autoptr(GString) line = g_string_new(NULL);

    pb_text_append_word(line, pb_plan_get_requester(dialog->plan)->name, PB_TEXT_DIALOG);
    g_string_append_printf(line, " asks to run %u step%s.", steps, steps > 1 ? "s" : "");
    add_line(dialog, line->str);
    for (guint i = 0; i < warnings->len; i++) {
        g_string_printf(line, "! %s", (const char *)g_ptr_array_index(warnings, i));
        add_line(dialog, line->str);
    }
    add_claim(dialog, spacing == ROOMY ? MAX_CLAIM_ROWS : 1);
    if (spacing == ROOMY)
        g_ptr_array_add(dialog->rows, g_strdup(""));
    add_shared_context(dialog);
}

static void show_all(gboolean *shown, guint first, guint end)
{
    for (guint i = first; i < end; i++)
        shown[i] = TRUE;
}

/* A file that one step writes may feed any later one, so no writer is left out either. */
static void select_steps(const PbPlan *plan, const PbFlow *flow, const PbNeeds *needs,
                         gboolean *shown)
{
    if (flow->kind == PB_FLOW_STEP)
        shown[flow->first_step] |=
            needs->steps[flow->first_step] || !pb_plan_get_step(plan, flow->first_step)->command;
    if (flow->file != PB_NO_FILE && (needs->files[flow->file] || flow->kind == PB_FLOW_REDIRECT))
        show_all(shown, flow->first_step, flow->end_step);
    for (guint i = 0; i < flow->children->len; i++) {
        const PbFlow *child = pb_flow_child(flow, i);

        select_steps(plan, child, needs, shown);
        if (flow->kind == PB_FLOW_PIPE && is_any(shown, child))
            show_all(shown, flow->first_step, child->first_step);
    }
}

static gboolean lay_out(Dialog *dialog, const gboolean *shown, Spacing spacing)
{
    g_ptr_array_set_size(dialog->rows, 0);
    dialog->shown = shown;
    dialog->whole_steps = 0;
    add_head(dialog, spacing);
    add_flow(dialog, pb_plan_get_flow(dialog->plan));
    return !is_full(dialog);
}

static void lay_out_start(Dialog *dialog, const gboolean *all)
{
    const guint steps = pb_plan_count_steps(dialog->plan);
    g_autoptr(GPtrArray) start = NULL;

    dialog->most = MAX_ROWS - NOTICE_ROWS - 1;
    lay_out(dialog, all, TIGHT);
    start = dialog->rows;
    while (is_full(dialog))
        g_ptr_array_remove_index(start, start->len - 1);

    g_autofree char *notice = g_strdup_printf(
        "NOT SHOWN: %u of %u step%s. Go on only if you have read the plan in planctl approve.",
        steps - dialog->whole_steps, steps, steps > 1 ? "s" : "");
    dialog->rows = g_ptr_array_new_null_terminated(MAX_ROWS, g_free, TRUE);
    add_line(dialog, notice);
    for (guint i = 0; i < start->len; i++)
        g_ptr_array_add(dialog->rows, g_strdup(g_ptr_array_index(start, i)));
    g_ptr_array_add(dialog->rows, g_strdup("\u2026"));
}

char *pb_dialog_render(const PbPlan *plan, const PbNeeds *needs, gboolean *whole)
{
    const guint steps = pb_plan_count_steps(plan);
    g_autofree gboolean *all = g_new(gboolean, steps);
    g_autofree gboolean *selected = g_new0(gboolean, steps);
    Dialog dialog = {.plan = plan,
                     .rows = g_ptr_array_new_null_terminated(MAX_ROWS, g_free, TRUE),
                     .most = MAX_ROWS};

    show_all(all, 0, steps);
    select_steps(plan, pb_plan_get_flow(plan), needs, selected);
    *whole = lay_out(&dialog, all, ROOMY) || lay_out(&dialog, all, TIGHT) ||
             lay_out(&dialog, selected, ROOMY) || lay_out(&dialog, selected, TIGHT);
    if (!*whole)
        lay_out_start(&dialog, all);

    g_autoptr(GPtrArray) rows = dialog.rows;
    return g_strjoinv("\n", (char **)rows->pdata);
}
