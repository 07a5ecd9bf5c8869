#include "plan/show/outline.h"

#include "base/words.h"
#include "plan/show/changes.h"
#include "plan/show/licence.h"
#include "plan/show/phrase.h"
#include "plan/show/steps.h"
#include "plan/show/terms.h"

static void add_flow(const PbSheet *sheet, const PbFlow *flow, guint depth);

const char *pb_outline_find_shared_directory(const PbPlan *plan)
{
    const char *shared = NULL;

    for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
        const PbStep *step = pb_plan_get_step(plan, i);

        if (!pb_steps_has_directory(step))
            continue;
        if (shared && !g_str_equal(shared, step->context->directory))
            return NULL;
        shared = step->context->directory;
    }
    return shared;
}

gboolean pb_outline_selects(const gboolean *steps, const PbFlow *flow)
{
    for (guint i = flow->first_step; i < flow->end_step; i++) {
        if (steps[i])
            return TRUE;
    }
    return FALSE;
}

static PbRow place_row(PbRowKind kind, const PbFlow *flow, guint depth)
{
    return pb_sheet_place(kind, flow->first_step, flow->end_step, depth);
}

/* "3" or "3–5". */
static char *number_steps(guint first, guint end)
{
    return end - first > 1 ? g_strdup_printf("%u\u2013%u", first + 1, end)
                           : g_strdup_printf("%u", end);
}

static void add_allowed(const PbSheet *sheet, guint first, guint end, guint depth)
{
    if (first == end)
        return;

    g_autofree char *steps = number_steps(first, end);
    const gboolean many = end - first > 1;

    if (sheet->sequel)
        g_string_printf(sheet->span,
                        /* TRANSLATORS: After "steps", %s is a range such as "3-5". After "step" it
                           is a number. */
                        many ? W_("(steps %s, not asked about now)")
                             : W_("(step %s, not asked about now)"),
                        steps);
    else
        g_string_printf(sheet->span,
                        many ? W_("(policy allows steps %s)") : W_("(policy allows step %s)"),
                        steps);
    pb_sheet_end_row(sheet, pb_sheet_place(PB_ROW_DETAIL, first, end, depth), PB_SPAN_NOTE);
}

/* In a dialog, where nothing is indented, an exit names the steps of `list` on which it depends. */
static void append_cause(const PbSheet *sheet, const PbFlow *list, const PbFlow *exit)
{
    const gboolean is_list =
        list->kind == PB_FLOW_SEQ || list->kind == PB_FLOW_ALT || list->kind == PB_FLOW_EACH;

    if (!sheet->is_brief || exit->kind != PB_FLOW_EXIT || list->first_step == exit->first_step ||
        list->has_logic ||
        (!is_list && list->kind != PB_FLOW_PIPE && list->kind != PB_FLOW_FINALLY))
        return;

    g_autofree char *steps = number_steps(list->first_step, exit->first_step);
    const gboolean many = exit->first_step - list->first_step > 1;

    if (list->kind == PB_FLOW_SEQ)
        /* TRANSLATORS: Here and in the next five, a phrase such as "exit with status 1" follows. */
        g_string_printf(sheet->span, many ? W_("If steps %s succeed:") : W_("If step %s succeeds:"),
                        steps);
    else if (list->kind == PB_FLOW_ALT)
        g_string_printf(sheet->span, many ? W_("If steps %s fail:") : W_("If step %s fails:"),
                        steps);
    else
        g_string_printf(sheet->span, many ? W_("After steps %s:") : W_("After step %s:"), steps);
    g_string_append_c(sheet->span, ' ');
}

/* The children from `first` to before `end`. */
static void add_children(const PbSheet *sheet, const PbFlow *flow, guint first, guint end,
                         guint depth)
{
    const gboolean *shown = sheet->brief.shown;
    guint next_step = pb_flow_child(flow, first)->first_step;

    for (guint i = first; i < end; i++) {
        const PbFlow *child = pb_flow_child(flow, i);

        if (pb_sheet_is_full(sheet))
            return;
        if (shown && !child->has_exit && !child->has_logic && child->first_step < child->end_step &&
            !pb_outline_selects(shown, child))
            continue;
        add_allowed(sheet, next_step, child->first_step, depth);
        append_cause(sheet, flow, child);
        add_flow(sheet, child, depth);
        next_step = child->end_step;
    }
    add_allowed(sheet, next_step, pb_flow_child(flow, end - 1)->end_step, depth);
}

/* A dialog's heading cannot name the rows that have no number, so braces say how far it goes. */
static gboolean needs_braces(const PbSheet *sheet, const PbFlow *flow, guint depth)
{
    const PbNode *parent = flow->node->parent;

    return sheet->is_brief && depth > 0 &&
           (flow->has_logic ||
            (flow->has_exit && (flow->loops > 0 || (parent && parent->op == PB_OP_IF))));
}

static char *close_heading(const char *words)
{
    /* TRANSLATORS: This ends a heading. */
    return g_strdup_printf(W_("%s:"), words);
}

/* Each heading comes with its colon, so that a client can look a whole row up. */
static void begin_part(const PbSheet *sheet, const PbFlow *flow, guint depth, const char *whole,
                       const char *brief)
{
    if (sheet->is_brief && flow->first_step < flow->end_step) {
        g_autofree char *steps = number_steps(flow->first_step, flow->end_step);

        g_string_printf(sheet->span,
                        /* TRANSLATORS: The second %s is a heading with its colon, such as "until
                           one fails:". */
                        flow->end_step - flow->first_step > 1 ? W_("Steps %s, %s")
                                                              : W_("Step %s, %s"),
                        steps, brief);
    } else {
        g_string_assign(sheet->span, whole);
    }
    g_string_append(sheet->span, needs_braces(sheet, flow, depth) ? " {" : "");
    pb_sheet_end_row(sheet, place_row(PB_ROW_HEADING, flow, depth), PB_SPAN_TEXT);
}

static void end_part(const PbSheet *sheet, const PbFlow *flow, guint depth)
{
    if (!needs_braces(sheet, flow, depth))
        return;
    g_string_assign(sheet->span, "}");
    pb_sheet_end_row(sheet, place_row(PB_ROW_HEADING, flow, depth), PB_SPAN_TEXT);
}

static void add_list(const PbSheet *sheet, const PbFlow *flow, guint depth, const char *whole,
                     const char *brief)
{
    begin_part(sheet, flow, depth, whole, brief);
    add_children(sheet, flow, 0, flow->children->len, depth + 1);
    end_part(sheet, flow, depth);
}

/* One child, under a heading of its own. */
static void add_branch(const PbSheet *sheet, const PbFlow *flow, guint index, guint depth,
                       const char *whole, const char *brief)
{
    const guint level = depth + (sheet->is_brief ? 1 : 0);

    begin_part(sheet, pb_flow_child(flow, index), level, whole, brief);
    add_children(sheet, flow, index, index + 1, depth + 1);
    end_part(sheet, pb_flow_child(flow, index), level);
}

static void add_finally(const PbSheet *sheet, const PbFlow *flow, guint depth)
{
    const PbFlow *cleanup = pb_flow_child(flow, 1);
    g_autofree char *steps = number_steps(flow->first_step, cleanup->first_step);
    g_autofree char *brief = g_strdup_printf(
        /* TRANSLATORS: This follows "Step 6," which cleans up after those steps. */
        cleanup->first_step - flow->first_step > 1 ? W_("however steps %s end:")
                                                   : W_("however step %s ends:"),
        steps);

    if (sheet->is_brief && !pb_flow_child(flow, 0)->has_logic)
        add_children(sheet, flow, 0, 1, depth + 1);
    else
        add_branch(sheet, flow, 0, depth, W_("first:"), W_("first:"));
    add_branch(sheet, flow, 1, depth, W_("and however that ends:"),
               flow->first_step < cleanup->first_step ? brief : W_("however that ends:"));
}

/* An if or a while. A condition that is a test goes into the heading. */
static void add_conditional(const PbSheet *sheet, const PbFlow *flow, guint depth)
{
    const gboolean is_if = flow->kind == PB_FLOW_IF;
    const PbFlow *condition = pb_flow_child(flow, 0);
    g_autoptr(GString) heading = g_string_new(NULL);

    if (condition->kind == PB_FLOW_TEST) {
        g_autofree char *test =
            pb_formula_spell(condition->node->operand, pb_sheet_spell_privately(sheet));

        /* TRANSLATORS: %s is a condition. */
        g_string_printf(heading, is_if ? W_("if %s") : W_("while %s"), test);
    } else {
        add_branch(sheet, flow, 0, depth,
                   is_if ? W_("if this succeeds:") : W_("while this succeeds:"),
                   is_if ? W_("as a condition:") : W_("as a loop's condition:"));
        pb_phrase_open_heading(heading, is_if ? W_("then:") : W_("repeat:"));
    }
    pb_phrase_rounds(heading, flow->node);

    g_autofree char *closed = close_heading(heading->str);

    add_branch(sheet, flow, 1, depth, closed, closed);
    if (flow->children->len > 2)
        add_branch(sheet, flow, 2, depth, W_("else:"), W_("else:"));
}

static char *phrase_modifier(const PbSheet *sheet, const PbFlow *flow, const PbFile *file)
{
    GString *manner = g_string_new(NULL);

    pb_phrase_modifier(manner, flow, file, pb_sheet_spell_privately(sheet));
    if (file && file->mode != PB_FILE_READ &&
        !pb_terms_cover_umask(sheet->umask, file->umask, file->escalated))
        g_string_append_printf(g_string_append_c(manner, ' '), W_("(umask %03o)"), file->umask);
    if (flow->use != PB_USE_NONE && *pb_sheet_name_use(sheet, flow))
        g_string_append_printf(manner, " (%s)", pb_sheet_name_use(sheet, flow));
    return g_string_free(manner, FALSE);
}

static void add_note(const PbSheet *sheet, const PbFlow *flow, guint depth, const char *note)
{
    g_string_assign(sheet->span, note);
    pb_sheet_end_row(sheet, place_row(PB_ROW_DETAIL, flow, depth), PB_SPAN_NOTE);
}

static void add_modifier(const PbSheet *sheet, const PbFlow *flow, guint depth)
{
    g_autofree char *manner = phrase_modifier(
        sheet, flow,
        flow->file == PB_NO_FILE ? NULL : pb_plan_get_file(sheet->plan, (guint)flow->file));
    g_autofree char *heading = close_heading(manner);

    begin_part(sheet, flow, depth, heading, heading);
    if (pb_changes_hide_text(sheet, flow->node))
        add_note(sheet, flow, depth + 1, W_("(the text of the diff)"));
    else
        pb_sheet_add_text(sheet, place_row(PB_ROW_INPUT, flow, depth + 1), flow->node);
    add_flow(sheet, pb_flow_child(flow, 0), depth + 1);
    if (flow->file != PB_NO_FILE)
        pb_changes_add_effects(sheet, place_row(PB_ROW_INPUT, flow, depth + 1),
                               pb_plan_get_file(sheet->plan, (guint)flow->file)->effects);
    end_part(sheet, flow, depth);
}

static void add_block(const PbSheet *sheet, const PbFlow *flow, guint depth)
{
    g_autofree char *named =
        flow->node->name ? g_strdup_printf(W_("the block %s:"), flow->node->name) : NULL;

    if (named)
        add_list(sheet, flow, depth, named, named);
    else
        add_list(sheet, flow, depth, W_("a block, which an exit leaves:"),
                 W_("which an exit leaves:"));
}

static char *phrase_keep(const PbNode *node)
{
    g_autoptr(GString) duration = g_string_new(NULL);

    if (!node->confirm)
        return g_strdup(node->atomic ? W_("undone if it fails:") : W_("with saved copies:"));
    pb_terms_append_duration(duration, node->confirm);
    /* TRANSLATORS: %s is a duration. */
    return g_strdup_printf(W_("undone if it fails or is not confirmed within %s:"), duration->str);
}

static void add_keep(const PbSheet *sheet, const PbFlow *flow, guint depth)
{
    const PbFlow *body = pb_flow_child(flow, 0);
    g_autofree char *heading = phrase_keep(flow->node);

    begin_part(sheet, body, depth, heading, heading);
    pb_changes_add_restores(sheet, place_row(PB_ROW_DETAIL, body, depth + 1), sheet->plan);
    add_children(sheet, flow, 0, 1, depth + 1);
    end_part(sheet, body, depth);
    if (flow->children->len > 1)
        add_branch(sheet, flow, 1, depth, W_("only after that undo:"), W_("only after that undo:"));
}

static void add_flow(const PbSheet *sheet, const PbFlow *flow, guint depth)
{
    switch (flow->kind) {
    case PB_FLOW_STEP:
        pb_steps_add_one(sheet, pb_plan_get_step(sheet->plan, flow->first_step), flow, depth);
        break;
    case PB_FLOW_SEQ:
        /* TRANSLATORS: Of each such pair, the short heading follows "Steps 1-3," in a dialog. */
        add_list(sheet, flow, depth, W_("in order, stopping at the first failure:"),
                 W_("until one fails:"));
        break;
    case PB_FLOW_ALT:
        add_list(sheet, flow, depth, W_("in order, stopping at the first success:"),
                 W_("until one succeeds:"));
        break;
    case PB_FLOW_EACH:
        add_list(sheet, flow, depth, W_("in order, whatever fails:"), W_("whatever fails:"));
        break;
    case PB_FLOW_PIPE:
        if (flow->node->pipefail)
            add_list(sheet, flow, depth, W_("pipe, failing if a stage fails:"), W_("as a pipe:"));
        else
            add_list(sheet, flow, depth, W_("pipe, with the last stage's status:"),
                     W_("as a pipe, last status:"));
        break;
    case PB_FLOW_FINALLY:
        add_finally(sheet, flow, depth);
        break;
    case PB_FLOW_KEEP:
        add_keep(sheet, flow, depth);
        break;
    case PB_FLOW_IF:
    case PB_FLOW_WHILE:
        add_conditional(sheet, flow, depth);
        break;
    case PB_FLOW_EXIT:
    case PB_FLOW_LET:
    case PB_FLOW_TEST:
    case PB_FLOW_STATUS:
        pb_phrase_logic(sheet->span, flow->node, pb_sheet_spell_privately(sheet));
        pb_sheet_end_row(sheet, place_row(PB_ROW_DETAIL, flow, depth), PB_SPAN_TEXT);
        break;
    case PB_FLOW_BLOCK:
        add_block(sheet, flow, depth);
        break;
    case PB_FLOW_REDIRECT:
    case PB_FLOW_INPUT:
    case PB_FLOW_ACCEPT:
    case PB_FLOW_LIMITS:
    case PB_FLOW_CAPTURE:
    case PB_FLOW_FOR:
        add_modifier(sheet, flow, depth);
        break;
    }
}

static void add_plain_heading(const PbSheet *sheet, const char *text)
{
    g_string_append(sheet->span, text);
    pb_sheet_end_row(sheet, place_row(PB_ROW_HEADING, pb_plan_get_flow(sheet->plan), 0),
                     PB_SPAN_TEXT);
}

static void add_filled_file(const PbSheet *sheet, const PbFile *file)
{
    const PbFlow *flow = pb_plan_get_file(sheet->plan, file->number - 1)->flow;
    g_autofree char *manner = phrase_modifier(sheet, file->flow, file);
    g_autofree char *steps = number_steps(flow->first_step, flow->end_step);

    if (flow->first_step < flow->end_step)
        g_string_printf(sheet->span,
                        /* TRANSLATORS: The second %s is a phrase such as "stdout to FILE". */
                        flow->end_step - flow->first_step > 1 ? W_("for steps %s, %s")
                                                              : W_("for step %s, %s"),
                        steps, manner);
    else
        g_string_append(sheet->span, manner);
    pb_sheet_end_row(sheet, place_row(PB_ROW_DETAIL, flow, 1), PB_SPAN_TEXT);
}

static void add_started(const PbSheet *sheet)
{
    const PbPast *pasts = sheet->sequel->pasts;
    const guint count = pb_plan_count_steps(sheet->plan);
    g_autoptr(GString) list = g_string_new(NULL);

    for (guint first = 0, end = 0; first < count; first = end + 1) {
        for (end = first; end < count && pasts[end].runs > 0;)
            end++;

        g_autofree char *steps = number_steps(first, end);

        if (end > first)
            g_string_append_printf(g_string_append(list, list->len > 0 ? ", " : ""),
                                   /* TRANSLATORS: An item of the list in "already started: %s." */
                                   end - first > 1 ? W_("steps %s") : W_("step %s"), steps);
    }
    if (list->len > 0)
        g_string_printf(sheet->span, W_("already started: %s."), list->str);
    add_plain_heading(sheet, list->len > 0 ? "" : W_("no step has started."));
}

static char *phrase_question(const PbSequel *sequel)
{
    if (!sequel->question)
        return g_strdup(sequel->renewed ? W_("to write a file that has changed since:")
                                        : W_("filled in now:"));
    return g_strdup_printf(
        sequel->renewed ? W_("question %u, about what is to write a file that has changed since:")
                        : W_("question %u, about what is filled in now:"),
        sequel->question);
}

static void add_sequel(const PbSheet *sheet)
{
    const PbSequel *sequel = sheet->sequel;
    const PbRow below = place_row(PB_ROW_DETAIL, pb_plan_get_flow(sheet->plan), 1);
    g_autofree char *heading = phrase_question(sequel);

    if (sequel->question)
        add_started(sheet);
    add_plain_heading(sheet, heading);
    for (guint i = 0; i < pb_plan_count_files(sequel->filled) && !pb_sheet_is_full(sheet); i++)
        add_filled_file(sheet, pb_plan_get_file(sequel->filled, i));
    for (guint i = 0; i < pb_plan_count_steps(sequel->filled) && !pb_sheet_is_full(sheet); i++)
        pb_steps_add_one(sheet, pb_plan_get_step(sequel->filled, i), NULL, 1);
    pb_changes_add_renewed(sheet, below);
    pb_changes_add_restores(sheet, below, sequel->filled);
    if (sequel->stands_alone)
        return;
    add_plain_heading(sheet, W_("within this plan:"));
    add_flow(sheet, pb_plan_get_flow(sheet->plan), 1);
}

static PbRows *walk(PbSheet *sheet)
{
    const PbFlow *flow = pb_plan_get_flow(sheet->plan);
    const char *seal = pb_plan_get_seal(sheet->plan);
    g_autoptr(GString) span = g_string_new(NULL);

    sheet->rows = pb_rows_new();
    sheet->span = span;
    if (pb_plan_get_grant(sheet->plan)) {
        pb_licence_add_rows(sheet);
        return sheet->rows;
    }
    sheet->umask = pb_terms_find_umask(sheet->plan);
    if (sheet->sequel)
        pb_steps_add_warnings(sheet, sheet->sequel->filled, NULL);
    else
        pb_steps_add_warnings(sheet, sheet->plan, sheet->brief.shown);
    if (pb_terms_phrase(span, sheet->plan, sheet->umask))
        add_plain_heading(sheet, "");
    if (!sheet->is_brief && !g_str_equal(sheet->brief.directory, "/")) {
        pb_text_append_word(g_string_append(span, "in "), sheet->brief.directory, sheet->style);
        add_plain_heading(sheet, ":");
    }
    if (sheet->sequel)
        add_sequel(sheet);
    else
        add_flow(sheet, flow, 0);
    if (seal && !sheet->is_brief && sheet->mode == PB_RENDER_WHOLE) {
        g_autofree char *note = g_strdup_printf("(seal %s)", seal);

        add_note(sheet, flow, 0, note);
    }
    return sheet->rows;
}

PbRows *pb_outline_sequel(const PbPlan *plan, const PbSequel *sequel, PbRenderMode mode)
{
    const char *shared = (sequel ? !sequel->stands_alone : pb_plan_count_steps(plan) > 1)
                             ? pb_outline_find_shared_directory(plan)
                             : NULL;

    return walk(&(PbSheet){plan,
                           sequel,
                           mode,
                           FALSE,
                           {.directory = shared ? shared : "/", .most_rows = G_MAXUINT},
                           PB_TEXT_PLAIN});
}

PbRows *pb_outline_plan(const PbPlan *plan, PbRenderMode mode)
{
    return pb_outline_sequel(plan, NULL, mode);
}

PbRows *pb_outline_briefly(const PbPlan *plan, const PbSequel *sequel, const PbBrief *brief)
{
    return walk(&(PbSheet){plan, sequel, PB_RENDER_WHOLE, TRUE, *brief, PB_TEXT_DIALOG});
}
