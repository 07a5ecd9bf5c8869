#include "plan/show/dialog.h"

#include "base/words.h"
#include "plan/show/outline.h"
#include "plan/show/phrase.h"
#include "plan/show/steps.h"
#include "plan/show/wrap.h"

enum {
    MAX_ROWS = 20, /* with more, GNOME Shell's buttons leave a screen of 768 pixels */
    MAX_CLAIM_ROWS = 3,
    NOTICE_ROWS = 4, /* in English */
    MAX_NOTICE_ROWS = 10,
};

typedef enum {
    ROOMY,
    TIGHT,
} Spacing;

typedef struct {
    const PbPlan *plan;
    const PbSequel *sequel;
    PbBrief brief;
    GPtrArray *lines; /* wrapped */
    guint whole_steps;
} Dialog;

static gboolean is_full(const Dialog *dialog)
{
    return pb_wrap_measure_height(dialog->lines) > dialog->brief.most_rows;
}

static void add_line(Dialog *dialog, const char *line)
{
    pb_wrap_line(dialog->lines, line, PB_WRAP_WORDS, dialog->brief.most_rows);
}

static void add_row(Dialog *dialog, const PbRows *rows, guint index)
{
    g_autofree char *line = pb_rows_get_line(rows, index);
    const PbRowKind kind = pb_rows_get(rows, index)->kind;
    g_autofree char *marked = kind == PB_ROW_WARNING ? g_strconcat("! ", line, NULL) : NULL;

    pb_wrap_line(dialog->lines, marked ? marked : line,
                 kind == PB_ROW_INPUT ? PB_WRAP_PROSE : PB_WRAP_WORDS, dialog->brief.most_rows);
}

/* A claim may be cut short: it is no part of what runs. */
static void add_claim(Dialog *dialog, guint most_rows)
{
    const PbRequestOptions *options = pb_plan_get_options(dialog->plan);
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) line = g_string_new("\u201c");

    if (!options->label && !options->reason)
        return;
    pb_text_append_escaped(line, options->label ? options->label : "", -1, PB_TEXT_DIALOG);
    g_string_append(line, options->label && options->reason ? ": " : "");
    pb_text_append_escaped(line, options->reason ? options->reason : "", -1, PB_TEXT_DIALOG);
    g_string_append(line, "\u201d");

    /* TRANSLATORS: %s is the requester's reason, which nobody has checked. Keep it at the end. */
    g_autofree char *claim = g_strdup_printf(W_("Claimed: %s"), line->str);

    pb_wrap_line(rows, claim, PB_WRAP_PROSE, most_rows);
    for (guint i = 0; i < MIN(rows->len, most_rows); i++) {
        const gboolean cut = i + 1 == most_rows && rows->len > most_rows;
        const char *row = g_ptr_array_index(rows, i);

        g_ptr_array_add(dialog->lines, cut ? pb_wrap_cut_row(row, "\u2026\u201d") : g_strdup(row));
    }
}

static const PbAccount *find_shared_account(const Dialog *dialog)
{
    const PbAccount *shared = NULL;

    for (guint i = 0; !dialog->sequel && i < pb_plan_count_steps(dialog->plan); i++) {
        const PbStep *step = pb_plan_get_step(dialog->plan, i);

        if (!pb_steps_has_identity(step))
            continue;
        if (shared && !g_str_equal(step->account->name, shared->name))
            return NULL;
        shared = step->account;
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

        if (!pb_steps_has_directory(step) || !dialog->brief.shown[i])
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

/* `directory` is NULL where it goes without saying. */
static char *phrase_account(const PbAccount *account, const char *directory, gboolean shared)
{
    g_autoptr(GString) identity = g_string_new(NULL);
    const gboolean root = account->is_root;

    pb_phrase_identity(identity, account, PB_TEXT_DIALOG);
    if (!directory)
        /* TRANSLATORS: About all steps. "as %s" gets "[ROOT]", and a bare %s gets "[as bob]". */
        return g_strdup_printf(root ? W_("All run as %s:") : W_("All run %s:"), identity->str);
    if (shared)
        /* TRANSLATORS: The second %s is a directory. */
        return g_strdup_printf(root ? W_("All run as %s in %s:") : W_("All run %s in %s:"),
                               identity->str, directory);
    return g_strdup_printf(root ? W_("All run as %s; in %s unless noted:")
                                : W_("All run %s; in %s unless noted:"),
                           identity->str, directory);
}

static void add_shared_context(Dialog *dialog)
{
    const PbBrief *brief = &dialog->brief;
    const gboolean shared =
        pb_outline_find_shared_directory(dialog->plan) && !pb_plan_get_flow(dialog->plan)->may_ask;
    g_autofree char *directory = g_str_equal(brief->directory, "/")
                                     ? NULL
                                     : pb_formula_quote(brief->directory, PB_TEXT_DIALOG);
    g_autofree char *line = NULL;

    if (brief->account)
        line = phrase_account(brief->account, directory, shared);
    else if (directory)
        /* TRANSLATORS: %s is the directory in which the steps run. */
        line = g_strdup_printf(shared ? W_("In %s:") : W_("In %s unless noted:"), directory);
    if (line)
        add_line(dialog, line);
}

/* A tight head has a claim of one row, and no empty row. Returns how many of `rows` it took. */
static guint add_head(Dialog *dialog, const PbRows *rows, Spacing spacing)
{
    const guint steps = pb_plan_count_steps(dialog->plan);
    const char *parent = pb_plan_get_options(dialog->plan)->parent;
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *user =
        pb_formula_quote(pb_plan_get_requester(dialog->plan)->name, PB_TEXT_DIALOG);
    guint taken = 0;

    if (dialog->sequel)
        /* TRANSLATORS: Here and in the next two, %s is a user. */
        g_string_printf(line, W_("%s asks to go on with a running plan."), user);
    else if (pb_plan_get_grant(dialog->plan))
        g_string_printf(line, W_("%s asks for a grant."), user);
    else
        g_string_printf(line, WP_("%s asks to run %u step.", "%s asks to run %u steps.", steps),
                        user, steps);
    add_line(dialog, line->str);
    if (parent) {
        g_string_printf(line, W_("Part of job %s."), parent);
        add_line(dialog, line->str);
    }
    while (pb_rows_get(rows, taken)->kind == PB_ROW_WARNING)
        add_row(dialog, rows, taken++);
    add_claim(dialog, spacing == ROOMY ? MAX_CLAIM_ROWS : 1);
    if (spacing == ROOMY)
        g_ptr_array_add(dialog->lines, g_strdup(""));
    add_shared_context(dialog);
    return taken;
}

static void show_all(gboolean *shown, guint first, guint end)
{
    for (guint i = first; i < end; i++)
        shown[i] = TRUE;
}

/* Of a later question, the approver must also see where it goes. */
static gboolean takes_filled_text(const PbFlow *flow, const PbNeeds *needs)
{
    return (flow->kind == PB_FLOW_PIPE || flow->kind == PB_FLOW_INPUT) &&
           pb_outline_selects(needs->steps, flow);
}

static gboolean may_write(const PbStep *step)
{
    return !step->command && step->work != PB_WORK_PRINT;
}

/* A file that one step writes, or a value that it makes, may feed any later one. So none of those
 * is left out either. */
static void select_steps(const PbPlan *plan, const PbFlow *flow, const PbNeeds *needs,
                         gboolean *shown)
{
    if (flow->kind == PB_FLOW_STEP)
        shown[flow->first_step] |=
            needs->steps[flow->first_step] || may_write(pb_plan_get_step(plan, flow->first_step));
    if (flow->kind == PB_FLOW_CAPTURE || (needs->sequel && takes_filled_text(flow, needs)))
        show_all(shown, flow->first_step, flow->end_step);
    if (flow->file != PB_NO_FILE && (needs->files[flow->file] || flow->kind == PB_FLOW_REDIRECT))
        show_all(shown, flow->first_step, flow->end_step);
    for (guint i = 0; i < flow->children->len; i++) {
        const PbFlow *child = pb_flow_child(flow, i);

        select_steps(plan, child, needs, shown);
        if (flow->kind == PB_FLOW_PIPE && pb_outline_selects(shown, child))
            show_all(shown, flow->first_step, child->first_step);
    }
}

static gboolean lay_out(Dialog *dialog, const gboolean *shown, Spacing spacing)
{
    const char *shared = pb_outline_find_shared_directory(dialog->plan);

    dialog->brief.shown = shown;
    dialog->brief.account =
        pb_plan_count_steps(dialog->plan) > 1 ? find_shared_account(dialog) : NULL;
    dialog->brief.directory = shared ? shared : find_usual_directory(dialog);
    g_ptr_array_set_size(dialog->lines, 0);

    g_autoptr(PbRows) rows = pb_outline_briefly(dialog->plan, dialog->sequel, &dialog->brief);
    for (guint i = add_head(dialog, rows, spacing); i < pb_rows_count(rows); i++) {
        add_row(dialog, rows, i);
        if (is_full(dialog)) {
            dialog->whole_steps = pb_rows_get(rows, i)->first_step;
            return FALSE;
        }
    }
    dialog->whole_steps = pb_plan_count_steps(dialog->plan);
    return TRUE;
}

static void add_notice(Dialog *dialog)
{
    const guint steps = pb_plan_count_steps(dialog->plan);
    g_autofree char *missing = dialog->sequel || steps == 0
                                   /* TRANSLATORS: This and the next follow "NOT SHOWN:". */
                                   ? g_strdup(W_("some of this question"))
                                   : g_strdup_printf(WP_("%u of %u step", "%u of %u steps", steps),
                                                     steps - dialog->whole_steps, steps);
    g_autofree char *notice = g_strdup_printf(
        /* TRANSLATORS: "planctl approve" is a command. */
        W_("NOT SHOWN: %s. Go on only if you have read the plan in the review window or planctl "
           "approve."),
        missing);

    pb_wrap_line(dialog->lines, notice, PB_WRAP_WORDS, MAX_NOTICE_ROWS);
    g_ptr_array_set_size(dialog->lines, (int)MIN(dialog->lines->len, MAX_NOTICE_ROWS));
}

/* Gives the plan `room` rows below the notice. */
static gboolean lay_out_start(Dialog *dialog, const gboolean *all, guint room)
{
    g_autoptr(GPtrArray) start = NULL;

    dialog->brief.most_rows = room;
    lay_out(dialog, all, TIGHT);
    start = dialog->lines;
    while (is_full(dialog))
        g_ptr_array_remove_index(start, start->len - 1);

    dialog->lines = g_ptr_array_new_null_terminated(MAX_ROWS, g_free, TRUE);
    add_notice(dialog);
    for (guint i = 0; i < start->len; i++)
        g_ptr_array_add(dialog->lines, g_strdup(g_ptr_array_index(start, i)));
    g_ptr_array_add(dialog->lines, g_strdup("\u2026"));
    return pb_wrap_measure_height(dialog->lines) <= MAX_ROWS;
}

/* Commands that nothing feeds, and that feed nothing, can be judged without the plan around them.
 */
static gboolean lay_out_alone(Dialog *dialog, const gboolean *shown)
{
    const PbSequel *sequel = dialog->sequel;

    if (!sequel || pb_plan_count_files(sequel->filled) > 0)
        return FALSE;
    for (guint i = 0; i < pb_plan_count_steps(sequel->filled); i++) {
        const PbStep *step = pb_plan_get_step(sequel->filled, i);

        if (step->work == PB_WORK_PRINT || step->context->input != PB_INPUT_NONE ||
            pb_node_feeds(pb_plan_get_step(dialog->plan, step->number - 1)->node))
            return FALSE;
    }
    dialog->sequel = &(PbSequel){sequel->filled, sequel->question, sequel->pasts, TRUE,
                                 .renewed = sequel->renewed};

    const gboolean fits = lay_out(dialog, shown, TIGHT);

    dialog->sequel = sequel;
    return fits;
}

static gboolean lay_out_somehow(Dialog *dialog, const gboolean *all, const gboolean *selected)
{
    return lay_out(dialog, all, ROOMY) || lay_out(dialog, all, TIGHT) ||
           lay_out(dialog, selected, ROOMY) || lay_out(dialog, selected, TIGHT) ||
           lay_out_alone(dialog, selected);
}

char *pb_dialog_render(const PbPlan *plan, const PbNeeds *needs, gboolean *whole)
{
    const guint steps = pb_plan_count_steps(plan);
    g_autofree gboolean *all = g_new0(gboolean, steps);
    g_autofree gboolean *selected = g_new0(gboolean, steps);
    Dialog dialog = {.plan = plan,
                     .sequel = needs->sequel,
                     .lines = g_ptr_array_new_null_terminated(MAX_ROWS, g_free, TRUE),
                     .brief.most_rows = MAX_ROWS};

    show_all(all, 0, steps);
    select_steps(plan, pb_plan_get_flow(plan), needs, selected);
    *whole = lay_out_somehow(&dialog, all, selected);
    /* A short text can replace a long file. */
    dialog.brief.without_diffs = !*whole;
    *whole = *whole || lay_out_somehow(&dialog, all, selected);
    for (guint room = MAX_ROWS - NOTICE_ROWS - 1; !*whole && !lay_out_start(&dialog, all, room);)
        room--;

    g_autoptr(GPtrArray) rows = dialog.lines;
    return g_strjoinv("\n", (char **)rows->pdata);
}

char *pb_dialog_translate(const PbPlan *plan, const PbNeeds *needs, gboolean *whole)
{
    if (!pb_words_begin_translating())
        return NULL;

    char *text = pb_dialog_render(plan, needs, whole);

    pb_words_end_translating();
    return text;
}
