#include "plan/show/changes.h"

#include "base/words.h"
#include "plan/show/phrase.h"

#include <string.h>

enum {
    MAX_WARNINGS = 20,
};

/* A running plan's diffs may be out of date. */
static gboolean shows_diffs(const PbSheet *sheet)
{
    return sheet->mode == PB_RENDER_WHOLE && !sheet->sequel && !sheet->brief.without_diffs;
}

static gboolean stands_for(const PbEffects *effects, const PbNode *node)
{
    const PbDiff *diff = effects->diffs->len > 0 ? effects->diffs->pdata[0] : NULL;

    return diff && g_ptr_array_find(diff->sources, node, NULL);
}

gboolean pb_changes_hide_text(const PbSheet *sheet, const PbNode *node)
{
    gboolean found = FALSE;

    if (!node->text || !shows_diffs(sheet))
        return FALSE;
    for (guint i = 0; !found && i < pb_plan_count_steps(sheet->plan); i++)
        found = stands_for(pb_plan_get_step(sheet->plan, i)->effects, node);
    for (guint i = 0; !found && i < pb_plan_count_files(sheet->plan); i++)
        found = stands_for(pb_plan_get_file(sheet->plan, i)->effects, node);
    return found;
}

static void add_hunks(const PbSheet *sheet, PbRow row, const char *hunks)
{
    row.kind = PB_ROW_INPUT;
    while (*hunks && !pb_sheet_is_full(sheet)) {
        const gsize length = strcspn(hunks, "\n");

        if (hunks[0] == '@')
            g_string_append_len(sheet->span, hunks, (gssize)length);
        else if (hunks[0] == '\\' || length == 0)
            g_string_append(sheet->span, W_("(no newline at the end)"));
        if (sheet->span->len > 0)
            pb_sheet_end_row(sheet, row, PB_SPAN_NOTE);
        else
            pb_sheet_add_line(sheet, row, hunks + 1, length - 1,
                              hunks[0] == '-'   ? PB_SPAN_REMOVED
                              : hunks[0] == '+' ? PB_SPAN_ADDED
                                                : PB_SPAN_TEXT);
        hunks += length + (hunks[length] == '\n');
    }
}

/* The broker's words come first, since a path could spell them. */
static void add_file_row(const PbSheet *sheet, PbRow row, const char *words, const char *path)
{
    row.kind = PB_ROW_DETAIL;
    g_string_assign(sheet->span, words);
    pb_sheet_end_row(sheet, row, PB_SPAN_NOTE);
    pb_text_append_word(sheet->span, path, sheet->style);
    pb_sheet_end_span(sheet, PB_SPAN_TEXT);
}

static void add_diff(const PbSheet *sheet, PbRow row, const PbDiff *diff)
{
    /* TRANSLATORS: A verb, which a path follows. */
    add_file_row(sheet, row, diff->hunks[0] ? W_("(changes)") : W_("(has this text already)"),
                 diff->path);
    add_hunks(sheet, row, diff->hunks);
}

static void add_reversal(const PbSheet *sheet, PbRow row, const PbReversal *reversal)
{
    row.kind = PB_ROW_DETAIL;
    pb_text_append_word(sheet->span, reversal->path, sheet->style);
    pb_sheet_end_row(sheet, row, PB_SPAN_TEXT);
    pb_text_append_escaped(g_string_append_c(sheet->span, '('), reversal->summary, -1,
                           sheet->style);
    g_string_append_c(sheet->span, ')');
    pb_sheet_end_span(sheet, PB_SPAN_NOTE);
    if (reversal->hunks && sheet->mode == PB_RENDER_WHOLE)
        add_hunks(sheet, row, reversal->hunks);
}

void pb_changes_add_effects(const PbSheet *sheet, PbRow row, const PbEffects *effects)
{
    for (guint i = 0; shows_diffs(sheet) && i < effects->diffs->len; i++)
        add_diff(sheet, row, effects->diffs->pdata[i]);
    for (guint i = 0; i < effects->reversals->len && !pb_sheet_is_full(sheet); i++)
        add_reversal(sheet, row, effects->reversals->pdata[i]);
}

void pb_changes_add_renewed(const PbSheet *sheet, PbRow row)
{
    const GPtrArray *diffs = sheet->sequel->renewed;

    for (guint i = 0; diffs && i < diffs->len; i++) {
        const PbDiff *diff = diffs->pdata[i];

        if (diff->base && sheet->mode == PB_RENDER_WHOLE)
            add_diff(sheet, row, diff);
        else
            add_file_row(sheet, row, W_("(no diff)"), diff->path);
    }
}

void pb_changes_add_restores(const PbSheet *sheet, PbRow row, const PbPlan *plan)
{
    const gboolean atomic = pb_plan_get_options(plan)->atomic;

    for (guint i = 0; i < pb_plan_count_restores(plan) && !pb_sheet_is_full(sheet); i++) {
        const PbRestore *restore = pb_plan_get_restore(plan, i);

        if (restore->cause == PB_RESTORE_UNDO)
            continue;
        /* TRANSLATORS: An account and the path of a saved copy follow. */
        g_string_assign(sheet->span, atomic ? W_("(may put back)") : W_("(keeps)"));
        pb_sheet_end_row(sheet, row, PB_SPAN_NOTE);
        pb_phrase_identity(sheet->span, restore->account, sheet->style);
        pb_sheet_end_span(sheet, restore->account->is_root ? PB_SPAN_ROOT : PB_SPAN_USER);
        pb_text_append_word(sheet->span, restore->path, sheet->style);
        pb_sheet_end_span(sheet, PB_SPAN_TEXT);
    }
}

static void warn(const PbSheet *sheet, guint first, guint end)
{
    pb_sheet_end_row(sheet, (PbRow){PB_ROW_WARNING, .first_step = first, .end_step = end},
                     PB_SPAN_TEXT);
}

static void add_obstacles(const PbSheet *sheet, const PbEffects *effects, const PbFlow *flow,
                          guint *count)
{
    for (guint i = 0; i < effects->spots->len; i++) {
        const PbSpot *spot = effects->spots->pdata[i];

        if (!spot->obstacle || ++*count > MAX_WARNINGS)
            continue;

        g_autofree char *path = pb_formula_quote(spot->path, sheet->style);

        /* TRANSLATORS: A path, and the cause. */
        g_string_printf(sheet->span, W_("No undo for %s: %s."), path, pb_words_get(spot->obstacle));
        warn(sheet, flow->first_step, flow->end_step);
    }
}

/* Whoever forgets sudo there finds out only when it is too late. */
static void warn_of_weak_steps(const PbSheet *sheet, const PbPlan *plan, const PbFlow *flow)
{
    gboolean escalated = FALSE;

    for (guint i = flow->first_step; i < flow->end_step; i++)
        escalated |= pb_plan_get_step(plan, i)->escalated;
    if (escalated || pb_plan_get_keeper(plan) == pb_plan_get_requester(plan))
        return;
    g_string_assign(sheet->span, W_("The steps after an undo run without privileges."));
    warn(sheet, flow->first_step, flow->end_step);
}

void pb_changes_add_warnings(const PbSheet *sheet, const PbPlan *plan)
{
    const PbFlow *flow = pb_plan_get_flow(plan);
    guint count = 0;

    for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
        const PbStep *step = pb_plan_get_step(plan, i);
        const PbFlow place = {.first_step = step->number - 1, .end_step = step->number};

        add_obstacles(sheet, step->effects, &place, &count);
        for (guint j = 0; j < step->effects->caveats->len; j++) {
            pb_text_append_escaped(sheet->span, step->effects->caveats->pdata[j], -1, sheet->style);
            warn(sheet, place.first_step, place.end_step);
        }
    }
    for (guint i = 0; i < pb_plan_count_files(plan); i++)
        add_obstacles(sheet, pb_plan_get_file(plan, i)->effects, pb_plan_get_file(plan, i)->flow,
                      &count);
    if (count > MAX_WARNINGS) {
        const guint more = count - MAX_WARNINGS;

        g_string_printf(sheet->span,
                        WP_("No undo for %u more paths.", "No undo for %u more paths.", more),
                        more);
        warn(sheet, flow->first_step, flow->end_step);
    }
    while (pb_plan_get_compiled(plan)->keep && flow->kind != PB_FLOW_KEEP)
        flow = pb_flow_child(flow, 0);
    if (flow->kind == PB_FLOW_KEEP && flow->children->len > 1)
        warn_of_weak_steps(sheet, plan, pb_flow_child(flow, 1));
}
