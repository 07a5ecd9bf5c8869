#include "plan/show/outline.h"

#include "plan/show/changes.h"
#include "plan/show/licence.h"
#include "plan/show/phrase.h"
#include "plan/show/steps.h"
#include "plan/show/terms.h"

#include <string.h>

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

/* "Step 3" or "Steps 3–5", where `noun` is "Step". */
static char *name_steps(const char *noun, guint first, guint end)
{
    return end - first > 1 ? g_strdup_printf("%ss %u\u2013%u", noun, first + 1, end)
                           : g_strdup_printf("%s %u", noun, end);
}

static void add_allowed(const PbSheet *sheet, guint first, guint end, guint depth)
{
    if (first == end)
        return;

    g_autofree char *steps = name_steps("step", first, end);
    g_string_printf(sheet->span, sheet->sequel ? "(%s, not asked about now)" : "(policy allows %s)",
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

    g_autofree char *steps = name_steps("step", list->first_step, exit->first_step);
    const char *ending = exit->first_step - list->first_step > 1 ? "" : "s";

    if (list->kind == PB_FLOW_SEQ || list->kind == PB_FLOW_ALT)
        g_string_printf(sheet->span, "If %s %s%s: ", steps,
                        list->kind == PB_FLOW_SEQ ? "succeed" : "fail", ending);
    else
        g_string_printf(sheet->span, "After %s: ", steps);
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
    return sheet->is_brief && depth > 0 &&
           (flow->has_logic ||
            (flow->has_exit && (flow->loops > 0 || flow->node->parent->op == PB_OP_IF)));
}

static void begin_part(const PbSheet *sheet, const PbFlow *flow, guint depth, const char *whole,
                       const char *brief)
{
    if (sheet->is_brief && flow->first_step < flow->end_step) {
        g_autofree char *steps = name_steps("Step", flow->first_step, flow->end_step);

        g_string_printf(sheet->span, "%s, %s:", steps, brief);
    } else {
        g_string_printf(sheet->span, "%s:", whole);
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
    g_autofree char *steps = name_steps("step", flow->first_step, cleanup->first_step);
    g_autofree char *brief = g_strdup_printf("however %s end%s", steps,
                                             cleanup->first_step - flow->first_step > 1 ? "" : "s");

    if (sheet->is_brief && !pb_flow_child(flow, 0)->has_logic)
        add_children(sheet, flow, 0, 1, depth + 1);
    else
        add_branch(sheet, flow, 0, depth, "first", "first");
    add_branch(sheet, flow, 1, depth, "and however that ends",
               flow->first_step < cleanup->first_step ? brief : "however that ends");
}

/* An if or a while. A condition that is a test goes into the heading. */
static void add_conditional(const PbSheet *sheet, const PbFlow *flow, guint depth)
{
    const gboolean is_if = flow->kind == PB_FLOW_IF;
    const PbFlow *condition = pb_flow_child(flow, 0);
    g_autoptr(GString) heading = g_string_new(is_if ? "if " : "while ");

    if (condition->kind == PB_FLOW_TEST) {
        pb_formula_append(heading, condition->node->operand, pb_sheet_spell_privately(sheet));
    } else {
        add_branch(sheet, flow, 0, depth, is_if ? "if this succeeds" : "while this succeeds",
                   is_if ? "as a condition" : "as a loop's condition");
        g_string_assign(heading, is_if ? "then" : "repeat");
    }
    pb_phrase_rounds(heading, flow->node);
    add_branch(sheet, flow, 1, depth, heading->str, heading->str);
    if (flow->children->len > 2)
        add_branch(sheet, flow, 2, depth, "else", "else");
}

static char *phrase_modifier(const PbSheet *sheet, const PbFlow *flow, const PbFile *file)
{
    GString *manner = g_string_new(NULL);

    pb_phrase_modifier(manner, flow, file, pb_sheet_spell_privately(sheet));
    if (file && file->mode != PB_FILE_READ &&
        !pb_terms_cover_umask(sheet->umask, file->umask, file->escalated))
        g_string_append_printf(manner, " (umask %03o)", file->umask);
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

    begin_part(sheet, flow, depth, manner, manner);
    if (pb_changes_hide_text(sheet, flow->node))
        add_note(sheet, flow, depth + 1, "(the text of the diff)");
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
    g_autofree char *named = g_strconcat("the block ", flow->node->name, NULL);

    if (flow->node->name)
        add_list(sheet, flow, depth, named, named);
    else
        add_list(sheet, flow, depth, "a block, which an exit leaves", "which an exit leaves");
}

static void add_keep(const PbSheet *sheet, const PbFlow *flow, guint depth)
{
    const PbFlow *body = pb_flow_child(flow, 0);
    g_autoptr(GString) manner =
        g_string_new(flow->node->atomic ? "undone if it fails" : "with saved copies");

    if (flow->node->confirm)
        pb_terms_append_duration(g_string_append(manner, " or is not confirmed within "),
                                 flow->node->confirm);
    begin_part(sheet, body, depth, manner->str, manner->str);
    pb_changes_add_restores(sheet, place_row(PB_ROW_DETAIL, body, depth + 1), sheet->plan);
    add_children(sheet, flow, 0, 1, depth + 1);
    end_part(sheet, body, depth);
    if (flow->children->len > 1)
        add_branch(sheet, flow, 1, depth, "only after that undo", "only after that undo");
}

static void add_flow(const PbSheet *sheet, const PbFlow *flow, guint depth)
{
    switch (flow->kind) {
    case PB_FLOW_STEP:
        pb_steps_add_one(sheet, pb_plan_get_step(sheet->plan, flow->first_step), flow, depth);
        break;
    case PB_FLOW_SEQ:
        add_list(sheet, flow, depth, "in order, stopping at the first failure", "until one fails");
        break;
    case PB_FLOW_ALT:
        add_list(sheet, flow, depth, "in order, stopping at the first success",
                 "until one succeeds");
        break;
    case PB_FLOW_EACH:
        add_list(sheet, flow, depth, "in order, whatever fails", "whatever fails");
        break;
    case PB_FLOW_PIPE:
        if (flow->node->pipefail)
            add_list(sheet, flow, depth, "pipe, failing if a stage fails", "as a pipe");
        else
            add_list(sheet, flow, depth, "pipe, with the last stage's status",
                     "as a pipe, last status");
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
    g_autofree char *steps = name_steps("for step", flow->first_step, flow->end_step);

    if (flow->first_step < flow->end_step)
        g_string_printf(sheet->span, "%s, ", steps);
    g_string_append(sheet->span, manner);
    pb_sheet_end_row(sheet, place_row(PB_ROW_DETAIL, flow, 1), PB_SPAN_TEXT);
}

static void add_started(const PbSheet *sheet)
{
    const char *const *pasts = sheet->sequel->pasts;
    const guint count = pb_plan_count_steps(sheet->plan);

    for (guint first = 0, end = 0; first < count; first = end + 1) {
        for (end = first; end < count && pasts[end];)
            end++;

        g_autofree char *steps = name_steps("step", first, end);

        if (end > first)
            g_string_append_printf(sheet->span, "%s%s",
                                   sheet->span->len ? ", " : "already started: ", steps);
    }
    add_plain_heading(sheet, sheet->span->len ? "." : "no step has started.");
}

static void add_sequel(const PbSheet *sheet)
{
    const PbSequel *sequel = sheet->sequel;
    const PbRow below = place_row(PB_ROW_DETAIL, pb_plan_get_flow(sheet->plan), 1);

    if (sequel->question) {
        add_started(sheet);
        g_string_printf(sheet->span, "question %u, about what is ", sequel->question);
    }
    add_plain_heading(sheet, sequel->renewed ? "to write a file that has changed since:"
                                             : "filled in now:");
    for (guint i = 0; i < pb_plan_count_files(sequel->filled) && !pb_sheet_is_full(sheet); i++)
        add_filled_file(sheet, pb_plan_get_file(sequel->filled, i));
    for (guint i = 0; i < pb_plan_count_steps(sequel->filled) && !pb_sheet_is_full(sheet); i++)
        pb_steps_add_one(sheet, pb_plan_get_step(sequel->filled, i), NULL, 1);
    pb_changes_add_renewed(sheet, below);
    pb_changes_add_restores(sheet, below, sequel->filled);
    if (sequel->stands_alone)
        return;
    add_plain_heading(sheet, "within this plan:");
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
