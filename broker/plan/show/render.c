#include "plan/show/render.h"

#include "plan/show/licence.h"
#include "plan/show/phrase.h"

enum {
    SUMMARY_CHARACTERS = 160,
};

char *pb_render_plan(const PbPlan *plan, PbRenderMode mode)
{
    g_autoptr(PbRows) rows = pb_outline_plan(plan, mode);

    return pb_rows_to_text(rows);
}

char *pb_render_step(const PbStep *step)
{
    GString *out = g_string_new(NULL);

    pb_phrase_identity(out, step->account, PB_TEXT_PLAIN);
    if (pb_phrase_flags(g_string_append_c(out, ' '), step,
                        step->use == PB_USE_OPEN && !pb_step_computes(step) ? "template" : ""))
        g_string_append_c(out, ' ');
    pb_phrase_work(out, step, (PbSpelling){PB_TEXT_PLAIN, TRUE});
    return g_string_free(out, FALSE);
}

char *pb_render_step_briefly(const PbStep *step)
{
    g_autofree char *whole = pb_render_step(step);
    g_autofree char *start =
        g_utf8_substring(whole, 0, MIN(g_utf8_strlen(whole, -1), SUMMARY_CHARACTERS));

    return g_strconcat(start, g_str_equal(start, whole) ? "" : " (cut)", NULL);
}

static const PbStep *find_first_deed(const PbPlan *plan)
{
    for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
        if (!pb_step_computes(pb_plan_get_step(plan, i)))
            return pb_plan_get_step(plan, i);
    }
    return pb_plan_get_step(plan, 0);
}

char *pb_render_summary(const PbPlan *plan)
{
    if (pb_plan_get_grant(plan))
        return pb_licence_summarize(plan);

    g_autofree char *first = pb_render_step_briefly(find_first_deed(plan));
    const guint more = pb_plan_count_steps(plan) - 1;
    GString *out = g_string_new(first);

    if (more > 0)
        g_string_append_printf(out, " (and %u more step%s)", more, more > 1 ? "s" : "");
    return g_string_free(out, FALSE);
}
