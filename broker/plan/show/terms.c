#include "plan/show/terms.h"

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
    static const struct {
        guint seconds;
        const char *name;
    } UNITS[] = {{24 * 3600, "day"}, {3600, "hour"}, {60, "minute"}, {1, "second"}};
    gsize unit = 0;

    while (seconds % UNITS[unit].seconds != 0)
        unit++;
    g_string_append_printf(out, "%u %s%s", seconds / UNITS[unit].seconds, UNITS[unit].name,
                           seconds > UNITS[unit].seconds ? "s" : "");
}

gboolean pb_terms_phrase(GString *out, const PbPlan *plan, guint umask)
{
    const guint timeout = pb_plan_get_options(plan)->timeout;

    if (timeout == PB_DEFAULT_TIMEOUT_SECONDS && umask == PB_USUAL_UMASK)
        return FALSE;
    if (timeout != PB_DEFAULT_TIMEOUT_SECONDS) {
        g_string_append(out, "for at most ");
        pb_terms_append_duration(out, timeout);
        g_string_append(out, umask == PB_USUAL_UMASK ? "" : ", ");
    }
    if (umask != PB_USUAL_UMASK)
        g_string_append_printf(out, "with umask %03o", umask);
    if ((umask | PB_USUAL_UMASK) != umask && count_creators(plan).escalated > 0)
        g_string_append_printf(out, " (%03o as others)", umask | PB_USUAL_UMASK);
    g_string_append_c(out, ':');
    return TRUE;
}
