#include "agent-client/terminal/verdicts.h"

#include "agent-client/connection/snapshot.h"
#include "base/text.h"

#include <glib/gi18n.h>

#define GRANT_FORMAT "%-8s  %-10s  %-15s  %-10s  %s"

char *pb_verdicts_name_subject(const PbActionPreview *answer)
{
    g_autofree char *path = answer->path ? pb_text_quote(answer->path) : NULL;

    if (path)
        return g_strdup_printf(_("file %s"), path);
    return answer->step ? g_strdup_printf(_("step %d"), answer->step)
                        : g_strdup(_("printing and values"));
}

gboolean pb_verdicts_need_answer(const PbActionPreview *answer)
{
    return answer->decision == PB_DECISION_ASK && !answer->granted;
}

/* Adds the steps that follow one another from the one at `at`, and returns the place of the last.
 */
static guint add_steps(GPtrArray *needs, const GArray *answers, guint at)
{
    const int first = g_array_index(answers, PbActionPreview, at).step;
    int last = first;

    for (guint i = at + 1; i < answers->len; i++) {
        const PbActionPreview *next = &g_array_index(answers, PbActionPreview, i);

        if (next->step != last && next->step != (gint64)last + 1)
            break;
        if (pb_verdicts_need_answer(next)) {
            last = next->step;
            at = i;
        }
    }
    g_ptr_array_add(needs, last > first ? g_strdup_printf(_("steps %d to %d"), first, last)
                                        : g_strdup_printf(_("step %d"), first));
    return at;
}

char *pb_verdicts_tell_needs(const PbPreview *preview)
{
    g_autoptr(GPtrArray) needs = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    gboolean granted = FALSE;

    for (guint i = 0; i < preview->actions->len; i++)
        granted |= g_array_index(preview->actions, PbActionPreview, i).granted;
    for (guint i = 0; preview->decision == PB_DECISION_ASK && i < preview->actions->len; i++) {
        const PbActionPreview *answer = &g_array_index(preview->actions, PbActionPreview, i);
        g_autofree char *subject = pb_verdicts_name_subject(answer);

        if (pb_verdicts_need_answer(answer) && answer->step)
            i = add_steps(needs, preview->actions, i);
        else if (pb_verdicts_need_answer(answer) && (answer->path || needs->len == 0) &&
                 !g_ptr_array_find_with_equal_func(needs, subject, g_str_equal, NULL))
            g_ptr_array_add(needs, g_steal_pointer(&subject));
    }

    g_autofree char *list = g_strjoinv(", ", (char **)needs->pdata);
    if (needs->len == 0)
        return NULL;
    return g_strdup_printf(granted ? _("The grant in force does not cover %s.")
                                   : _("An answer is needed for %s."),
                           list);
}

void pb_verdicts_add_grants(PbView *view, const GPtrArray *grants)
{
    if (grants->len == 0)
        pb_view_add_line(view, PB_STYLE_PLAIN, "%s", _("No grant is in force."));
    else
        pb_view_add_line(view, PB_STYLE_HEADING, GRANT_FORMAT, _("GRANT"), _("FOR"), _("LEFT"),
                         _("GIVEN BY"), _("TERMS"));
    for (guint i = 0; i < grants->len; i++) {
        const PbSnapshot *grant = grants->pdata[i];
        g_autofree char *left = pb_view_format_seconds(grant->grant_expires_in);

        pb_view_add_line(view, PB_STYLE_PLAIN, GRANT_FORMAT, grant->job, grant->requester, left,
                         grant->granted_by, grant->summary);
    }
}
