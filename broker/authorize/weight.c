#include "authorize/weight.h"

#include "authorize/details.h"
#include "base/error.h"

#include <string.h>

#define ADVICE "split the command, or pass the list in a file or on standard input"

gsize pb_weight_measure(PolkitDetails *details)
{
    g_auto(GStrv) keys = details ? polkit_details_get_keys(details) : NULL;
    gsize bytes = 0;

    for (gsize i = 0; keys && keys[i]; i++)
        bytes += PB_DETAIL_BYTES + strlen(polkit_details_lookup(details, keys[i]));
    return bytes;
}

static gboolean check_step(const PbStep *step, GError **error)
{
    const guint arguments = step->command ? g_strv_length((char **)step->command) - 1 : 0;

    if (arguments > PB_MAX_STEP_ARGUMENTS)
        return pb_fail(
            error, PB_ERROR_LIMIT_EXCEEDED,
            "step %u has %u arguments, and polkit's rules can be shown at most %d; " ADVICE,
            step->number, arguments, PB_MAX_STEP_ARGUMENTS);

    g_autoptr(PolkitDetails) details = pb_details_for_step(step);
    const gsize bytes = pb_weight_measure(details);
    return bytes <= PB_MAX_DETAILS_BYTES ||
           pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                   "step %u takes %zu bytes to describe, and polkit's rules can be shown at most "
                   "%d; " ADVICE,
                   step->number, bytes, PB_MAX_DETAILS_BYTES);
}

gboolean pb_weight_check_plan(const PbPlan *plan, GError **error)
{
    for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
        if (!check_step(pb_plan_get_step(plan, i), error))
            return FALSE;
    }
    return TRUE;
}
