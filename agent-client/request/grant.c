#include "agent-client/request/grant.h"

#include "agent-client/connection/follow.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "plan/language/bounds.h"

#include <glib/gi18n.h>

#define PART(unit) "(?:(\\d{1,6}) ?(?:" unit ") ?)?"
#define TIME "\\A" PART("h|hours?") PART("m|mins?|minutes?") PART("s|secs?|seconds?") "\\z"

gboolean pb_grant_parse_time(const char *text, guint *seconds, GError **error)
{
    g_autoptr(GRegex) time = g_regex_new(TIME, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *excerpt = pb_text_excerpt(text);
    const gboolean matches = g_regex_match(time, text, 0, &match);
    guint64 total = 0;

    for (int part = 1; matches && part <= g_regex_get_capture_count(time); part++) {
        g_autofree char *digits = g_match_info_fetch(match, part);

        total = (total * 60) + (digits ? g_ascii_strtoull(digits, NULL, 10) : 0);
    }
    *seconds = (guint)total;
    return (total > 0 && total <= PB_MAX_GRANT_SECONDS) ||
           pb_fail(error, PB_ERROR_INVALID_REQUEST,
                   _("%s is no time for a grant; give one with its unit, such as 30m or 2h, of at "
                     "most %d h"),
                   excerpt, PB_MAX_GRANT_SECONDS / 3600);
}

char *pb_grant_write_request(const PbGrantTerms *terms, const PbInput *input)
{
    GString *out = g_string_new("{");

    pb_json_begin_object(out, "grant");
    pb_grant_terms_write(out, terms);
    pb_json_end_object(out);
    pb_json_add_string(out, "reason", input->reason);
    pb_json_add_string(out, "label", input->label);
    pb_json_add_string(out, "id", input->id);
    pb_json_end_object(out);
    return g_string_free(out, FALSE);
}

static guint hear_until_in_force(const PbSnapshot *grant, gpointer unused)
{
    return grant->is_in_force ? PB_FOLLOW_STOP : PB_FOLLOW_ON;
}

static gboolean approve_offer(PbConnection *broker, const char *grant, const PbGiver *giver,
                              GError **error)
{
    g_autoptr(PbPreview) preview = pb_broker_describe(broker, grant, error);

    return preview && giver->approve(grant, preview, giver->data, error);
}

char *pb_grant_give(PbConnection *broker, const char *job, guint seconds, const PbGiver *giver,
                    GError **error)
{
    const PbFollower follower = {hear_until_in_force, .cancellable = giver->cancellable};
    g_autofree char *grant = pb_broker_offer_grant(broker, job, seconds, error);
    g_autoptr(PbSnapshot) offered = grant ? pb_broker_read_job(broker, grant, error) : NULL;
    g_autoptr(PbSnapshot) result = NULL;

    if (offered && (pb_snapshot_has_ended(offered) || approve_offer(broker, grant, giver, error)))
        result = pb_follow_job(broker, grant, &follower, error);
    if (result && !result->error)
        return g_steal_pointer(&grant);
    if (result)
        pb_fail(error, result->error, "%s", result->error_message);
    else if (grant)
        pb_broker_cancel(broker, grant, NULL);
    return NULL;
}
