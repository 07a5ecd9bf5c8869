#include "execute/site.h"

#include "common/cleanup.h"
#include "spawn/sealed-file.h"

#include <string.h>

enum {
    HELPER_SLACK_MILLISECONDS = 500,
};

gint64 pb_site_get_time(const PbSite *site)
{
    return (site->pause_began ? site->pause_began : g_get_monotonic_time()) - site->paused;
}

guint64 pb_site_tell_deadline(const PbSite *site, gint64 deadline)
{
    return (guint64)MAX(deadline - pb_site_get_time(site), 0) / G_TIME_SPAN_MILLISECOND +
           HELPER_SLACK_MILLISECONDS;
}

static void append_strings(GString *spec, const char *const *strings)
{
    for (gsize i = 0; strings && strings[i]; i++)
        g_string_append_len(spec, strings[i], (gssize)strlen(strings[i]) + 1);
}

static int write_spec(const PbSite *site, const PbErrand *errand, GError **error)
{
    g_autoptr(GString) spec = g_string_new(NULL);

    append_strings(spec, (const char *const[]){errand->anchor.directory, site->settings.search_path,
                                               errand->anchor.relative, NULL});
    append_strings(spec, errand->guarded);
    append_strings(spec, errand->environment);
    g_string_append_c(spec, '\0');
    append_strings(spec, errand->escalated ? NULL : errand->words);
    return pb_sealed_file_new(spec->str, spec->len, error);
}

static PbChannel *spawn_helper(const PbSite *site, const PbAccount *account, const char *mode,
                               const char *const *words, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_add_many(builder, "step-helper", "--user", account->name, mode, NULL);
    if (words)
        g_strv_builder_addv(builder, (const char **)words);

    g_auto(GStrv) argv = g_strv_builder_end(builder);
    return pb_channel_spawn(site->settings.escalator, (const char *const *)argv, error);
}

PbChannel *pb_site_summon(const PbSite *site, const PbAccount *account, const char *const *words)
{
    return spawn_helper(site, account, "--", words, NULL);
}

static PbChannel *reach_helper(PbSite *site, const PbErrand *errand, gboolean opening,
                               GError **error)
{
    if (errand->escalated)
        return spawn_helper(site, errand->account, opening ? "--open" : "--", errand->words, error);
    if (site->spare)
        return g_steal_pointer(&site->spare);
    if (!site->own_helper)
        site->own_helper = spawn_helper(site, errand->account, "--shared", NULL, error);
    return site->own_helper ? pb_channel_fork(site->own_helper, errand->account->uid, error) : NULL;
}

PbChannel *pb_site_send(PbSite *site, const PbErrand *errand, PbWireMessage message, GError **error)
{
    pb_autofd int spec = write_spec(site, errand, error);
    PbChannel *channel = errand->helper;

    if (spec < 0)
        g_clear_pointer(&channel, pb_channel_free);
    else if (!channel)
        channel = reach_helper(site, errand, message.header.type == PB_WIRE_OPEN, error);
    if (!channel)
        return NULL;
    message.header.uid = errand->account->uid;
    message.header.flags |= PB_WIRE_UMASK | errand->anchor.flags;
    message.header.value = (int32_t)errand->umask;
    if (errand->escalated)
        message.header.flags |= PB_WIRE_GUARD_PATHS;
    message.fds[PB_SLOT_SPEC] = spec;
    message.fds[PB_SLOT_DIRECTORY] = errand->anchor.held;
    pb_channel_send(channel, &message);
    if (!errand->escalated && pb_plan_count_steps(site->plan) > 1)
        site->spare = pb_channel_fork(site->own_helper, errand->account->uid, NULL);
    return channel;
}
