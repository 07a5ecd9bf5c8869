#include "plan/show/terms.h"

#include "base/words.h"
#include "plan/language/bounds.h"

typedef struct {
    guint own;
    guint escalated;
} Creators;

/* Counts the commands, and the files that may be created. */
static Creators count_creators(const PbPlan *plan)
{
    Creators creators = {0};

    for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
        const PbStep *step = pb_plan_get_step(plan, i);

        *(step->escalated ? &creators.escalated : &creators.own) += step->command != NULL;
    }
    for (guint i = 0; i < pb_plan_count_files(plan); i++) {
        const PbFile *file = pb_plan_get_file(plan, i);

        *(file->escalated ? &creators.escalated : &creators.own) += file->mode != PB_FILE_READ;
    }
    return creators;
}

guint pb_terms_find_umask(const PbPlan *plan)
{
    for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
        const PbStep *step = pb_plan_get_step(plan, i);

        if (step->command)
            return count_creators(plan).own > 0 ? step->context->umask : step->umask;
    }
    return PB_USUAL_UMASK;
}

gboolean pb_terms_cover_umask(guint shared, guint umask, gboolean escalated)
{
    return umask == (escalated ? shared | PB_USUAL_UMASK : shared);
}

void pb_terms_append_duration(GString *out, guint seconds)
{
    const guint minutes = seconds / 60;
    const guint hours = minutes / 60;
    const guint days = hours / 24;

    if (seconds % 60 != 0)
        /* TRANSLATORS: A duration follows "for", "for at most" or "within". */
        g_string_append_printf(out, WP_("%u second", "%u seconds", seconds), seconds);
    else if (minutes % 60 != 0)
        g_string_append_printf(out, WP_("%u minute", "%u minutes", minutes), minutes);
    else if (hours % 24 != 0)
        g_string_append_printf(out, WP_("%u hour", "%u hours", hours), hours);
    else
        g_string_append_printf(out, WP_("%u day", "%u days", days), days);
}

static char *name_umask(const PbPlan *plan, guint umask)
{
    if ((umask | PB_USUAL_UMASK) == umask || count_creators(plan).escalated == 0)
        return g_strdup_printf("%03o", umask);
    /* TRANSLATORS: Two umasks. The second is for steps that run as other users. */
    return g_strdup_printf(W_("%03o (%03o as others)"), umask, umask | PB_USUAL_UMASK);
}

gboolean pb_terms_phrase(GString *out, const PbPlan *plan, guint umask)
{
    const guint timeout = pb_plan_get_options(plan)->timeout;

    if (timeout == PB_DEFAULT_TIMEOUT_SECONDS && umask == PB_USUAL_UMASK)
        return FALSE;

    g_autoptr(GString) duration = g_string_new(NULL);
    g_autofree char *mask = name_umask(plan, umask);

    pb_terms_append_duration(duration, timeout);
    if (timeout == PB_DEFAULT_TIMEOUT_SECONDS)
        g_string_append_printf(out, W_("with umask %s:"), mask);
    else if (umask == PB_USUAL_UMASK)
        /* TRANSLATORS: %s is a duration. */
        g_string_append_printf(out, W_("for at most %s:"), duration->str);
    else
        g_string_append_printf(out, W_("for at most %s, with umask %s:"), duration->str, mask);
    return TRUE;
}
