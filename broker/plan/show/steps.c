#include "plan/show/steps.h"

#include "base/words.h"
#include "plan/show/changes.h"
#include "plan/show/phrase.h"
#include "plan/show/terms.h"

#include <string.h>

enum {
    DETAIL_INDENT = 5,
};

static const struct {
    PbFlags flag;
    const char *meaning;
} WARNINGS[] = {
    /* TRANSLATORS: This and the next three are warnings, which follow "Step 3:". */
    {PB_FLAG_TERMINAL, WN_("the requester can type anything (terminal)")},
    {PB_FLAG_OPAQUE, WN_("can run any code (opaque)")},
    {PB_FLAG_CHANGEABLE, NULL},
    {PB_FLAG_LATE, WN_("program not found yet (late)")},
    {PB_FLAG_BACKGROUND, WN_("may leave processes running")},
};

gboolean pb_steps_has_directory(const PbStep *step)
{
    return pb_step_enters_directory(step) && step->context->directory_use != PB_USE_OPEN;
}

gboolean pb_steps_has_identity(const PbStep *step)
{
    return step->work != PB_WORK_PRINT && step->work != PB_WORK_READ;
}

static gboolean deserves_warning(const PbStep *step, PbFlags flag)
{
    if (flag == PB_FLAG_OPAQUE && (step->flags & PB_FLAG_TERMINAL))
        return FALSE;
    return (step->flags & flag) &&
           (!(step->flags & PB_FLAG_SANDBOXED) || flag == PB_FLAG_BACKGROUND) &&
           (step->escalated || flag != PB_FLAG_LATE);
}

static void add_warning(const PbSheet *sheet, const GPtrArray *steps, const char *meaning)
{
    g_autoptr(GString) numbers = g_string_new(NULL);
    g_autoptr(GString) warning = g_string_new(meaning ? pb_words_get(meaning) : NULL);
    PbRow row = {PB_ROW_WARNING, .first_step = ((const PbStep *)steps->pdata[0])->number - 1};

    for (guint i = 0; i < steps->len; i++) {
        const guint number = ((const PbStep *)steps->pdata[i])->number;

        /* A step in a loop is filled in once for each round. */
        if (number != row.end_step)
            g_string_append_printf(numbers, "%s%u", i > 0 ? ", " : "", number);
        row.end_step = number;
    }
    if (!meaning)
        pb_phrase_changeable(warning, steps, sheet->style);
    g_string_printf(sheet->span,
                    /* TRANSLATORS: Numbers such as "1, 3", and a warning. */
                    strchr(numbers->str, ',') ? W_("Steps %s: %s.") : W_("Step %s: %s."),
                    numbers->str, warning->str);
    pb_sheet_end_row(sheet, row, PB_SPAN_TEXT);
}

static int compare_numbers(gconstpointer one, gconstpointer other)
{
    return (int)(*(const PbStep *const *)one)->number -
           (int)(*(const PbStep *const *)other)->number;
}

void pb_steps_add_warnings(const PbSheet *sheet, const PbPlan *plan, const gboolean *shown)
{
    for (gsize w = 0; w < G_N_ELEMENTS(WARNINGS); w++) {
        g_autoptr(GPtrArray) steps = g_ptr_array_new();

        for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
            if (deserves_warning(pb_plan_get_step(plan, i), WARNINGS[w].flag) &&
                (!shown || shown[i]))
                g_ptr_array_add(steps, (gpointer)pb_plan_get_step(plan, i));
        }
        g_ptr_array_sort(steps, compare_numbers);
        if (steps->len > 0)
            add_warning(sheet, steps, WARNINGS[w].meaning);
    }
    pb_changes_add_warnings(sheet, plan);
}

static void add_directory(const PbSheet *sheet, const PbStep *step)
{
    const gboolean is_known = pb_steps_has_directory(step);

    if (is_known && g_str_equal(step->context->directory, sheet->brief.directory))
        return;

    g_autoptr(GString) directory = g_string_new(NULL);

    if (is_known)
        pb_text_append_word(directory, step->context->directory, sheet->style);
    else
        pb_formula_append_directory(directory, step->node, sheet->style);
    /* TRANSLATORS: %s is a directory. */
    g_string_append_printf(sheet->span, W_("(in %s)"), directory->str);
    pb_sheet_end_span(sheet, PB_SPAN_TEXT);
}

/* The step's own row is the last one when the first setting comes. */
static void add_setting(const PbSheet *sheet, PbRow detail, const PbStep *step, PbSetting setting)
{
    const PbContext *context = step->context;

    switch (setting) {
    case PB_SETTING_DIRECTORY:
        if (pb_step_enters_directory(step))
            add_directory(sheet, step);
        break;
    case PB_SETTING_SANDBOX:
        if (!context->workspace)
            break;
        pb_phrase_sandbox(sheet->span, context, sheet->style);
        pb_sheet_end_row(sheet, detail, PB_SPAN_TEXT);
        break;
    case PB_SETTING_ENVIRONMENT:
        for (gsize i = 0; step->command && context->environment[i] && !pb_sheet_is_full(sheet);
             i++) {
            pb_phrase_variable(sheet->span, pb_step_find_setter(step, context->environment[i]),
                               sheet->style);
            pb_sheet_end_row(sheet, detail, PB_SPAN_TEXT);
        }
        break;
    case PB_SETTING_UMASK:
        if (!step->command || pb_terms_cover_umask(sheet->umask, step->umask, step->escalated))
            break;
        g_string_printf(sheet->span, W_("umask %03o"), step->umask);
        pb_sheet_end_row(sheet, detail, PB_SPAN_TEXT);
        break;
    case PB_SETTING_USER:       /* the step's identity */
    case PB_SETTING_BACKGROUND: /* one of its flags */
    case PB_SETTING_INPUT:      /* these two are headings above it */
    case PB_SETTING_LIMITS:
    case PB_SETTING_COUNT:
        break;
    }
}

/* Most that is printed is one line or a template, and then it shares the step's row. */
static gboolean append_printed(const PbSheet *sheet, const PbNode *node)
{
    const gsize length = strcspn(node->text, "\n");

    if (node->use == PB_USE_OPEN) {
        g_string_append_printf(sheet->span, " %s ", W_("(not shown)"));
        pb_formula_append(sheet->span, node->operand, pb_sheet_spell_privately(sheet));
        return TRUE;
    }
    if (sheet->mode != PB_RENDER_WHOLE || !g_str_equal(node->text + length, "\n"))
        return FALSE;

    g_autofree char *line = g_strndup(node->text, length);

    pb_text_append_word(g_string_append_c(sheet->span, ' '), line, sheet->style);
    return TRUE;
}

static void add_past(const PbSheet *sheet, const PbPast *past)
{
    if (past->runs == 0)
        return;
    if (past->is_running)
        g_string_assign(sheet->span, W_("(is running)"));
    else if (past->runs == 1)
        g_string_printf(sheet->span, W_("(ran, status %d)"), past->status);
    else
        g_string_printf(
            sheet->span,
            WP_("(ran %u time, last status %d)", "(ran %u times, last status %d)", past->runs),
            past->runs, past->status);
    pb_sheet_end_span(sheet, PB_SPAN_NOTE);
}

void pb_steps_add_one(const PbSheet *sheet, const PbStep *step, const PbFlow *flow, guint depth)
{
    PbRow row = pb_sheet_place(PB_ROW_STEP, step->number - 1, step->number, depth);

    g_string_printf(sheet->span, "%u.", step->number);
    pb_sheet_end_row(sheet, row, PB_SPAN_NUMBER);
    if (flow && sheet->sequel)
        add_past(sheet, &sheet->sequel->pasts[flow->first_step]);
    if (!sheet->brief.account && pb_steps_has_identity(step)) {
        pb_phrase_identity(sheet->span, step->account, sheet->style);
        pb_sheet_end_span(sheet, step->account->is_root ? PB_SPAN_ROOT : PB_SPAN_USER);
    }
    if (pb_phrase_flags(sheet->span, step, flow ? pb_sheet_name_use(sheet, flow) : ""))
        pb_sheet_end_span(sheet, PB_SPAN_FLAGS);
    pb_phrase_work(sheet->span, step, pb_sheet_spell_privately(sheet));

    const gboolean in_diff = pb_changes_hide_text(sheet, step->node);
    const gboolean has_text =
        in_diff || (step->work == PB_WORK_PRINT && append_printed(sheet, step->node));

    if (in_diff && step->work == PB_WORK_PRINT)
        g_string_append_printf(sheet->span, " %s", W_("(the text of the diff)"));
    pb_sheet_end_span(sheet, PB_SPAN_TEXT);
    row.kind = PB_ROW_DETAIL;
    row.indent += DETAIL_INDENT;
    for (PbSetting setting = 0; setting < PB_SETTING_COUNT; setting++)
        add_setting(sheet, row, step, setting);
    if (!has_text)
        pb_sheet_add_text(sheet, row, step->node);
    pb_changes_add_effects(sheet, row, step->effects);
}
