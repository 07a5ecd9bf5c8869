#include "model.h"

PbtProcess *connect_as(const char *user, const char *flavour)
{
    static const char driver[] = DRIVER;

    return pbt_start_piped(user, PBT_ARGV("node", driver, flavour));
}

void order(PbtProcess *agent, const char *format, ...)
{
    g_autofree char *json = NULL;
    va_list arguments;

    va_start(arguments, format);
    json = pbt_json_valist(format, arguments);
    va_end(arguments);
    pbt_type(agent, json);
    pbt_type(agent, "\n");
}

static char *find_answer(const PbtProcess *agent, const char *tag)
{
    g_autofree char *pattern = g_strdup_printf("^%s (.*)\n", tag);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return g_regex_match(regex, agent->out, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

gboolean is_answered(PbtProcess *agent, const char *tag)
{
    const gboolean has_ended = pbt_poll(agent);
    g_autofree char *json = find_answer(agent, tag);

    return has_ended || json;
}

JsonObject *collect(PbtProcess *agent, const char *tag)
{
    PBT_WAIT_UNTIL(is_answered(agent, tag));

    g_autofree char *json = find_answer(agent, tag);
    g_assert_cmpstr(agent->err, ==, "");
    g_assert_nonnull(json);
    return pbt_parse(json);
}

JsonObject *call(PbtProcess *agent, const char *tool, const char *format, ...)
{
    static int calls;
    g_autofree char *tag = g_strdup_printf("call%d", ++calls);
    g_autofree char *members = NULL;
    va_list arguments;

    va_start(arguments, format);
    members = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    order(agent, "{'tag':'%s','tool':'%s','arguments':{%s}}", tag, tool, members);
    return collect(agent, tag);
}

const char *summary(JsonObject *result)
{
    return pbt_string(result, "content.0.text");
}
