#include "agent-client/setup/link.h"

#include "agent-client/setup/entries.h"
#include "agent-client/setup/settings.h"
#include "base/error.h"
#include "base/text.h"

#include <gio/gio.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <string.h>

static JsonObject *read_settings(const PbAgent *agent, const char *path, GError **error)
{
    g_autoptr(JsonObject) settings = pb_settings_read(path, error);
    const char *misfit = settings ? pb_entries_find_misfit(agent, settings) : NULL;
    g_autofree char *shown = pb_text_quote(path);

    if (!misfit)
        return g_steal_pointer(&settings);
    pb_fail(error, PB_ERROR_INVALID_REQUEST,
            _("%s: \"%s\" has another type than %s gives it; mend it"), shown, misfit,
            agent->title);
    return NULL;
}

/* These are the lines that Codex itself writes. Only Codex changes the file. */
static gboolean examine_toml(const char *path, const char *hook, PbLink *link, GError **error)
{
    gsize length = 0;
    g_autofree char *text = pb_settings_read_text(path, &length, error);
    g_autofree char *review = g_strdup_printf("hooks.json:pre_tool_use:%s\"", hook ? hook : "");

    if (!text)
        return FALSE;
    link->has_server = g_regex_match_simple(
        "^(\\xef\\xbb\\xbf)?\\s*\\[\\s*mcp_servers\\.[\"']?" PB_SERVER_NAME "[\"']?\\s*\\]", text,
        G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    link->awaits_trust = hook && !strstr(text, review);
    return TRUE;
}

gboolean pb_link_examine(const PbAgent *agent, PbLink *link, GError **error)
{
    g_autofree char *hooks_path = pb_agent_locate(agent, agent->hooks);
    g_autofree char *servers_path = pb_agent_locate(agent, agent->servers);
    g_autofree const char **events = pb_entries_list_events(agent);
    g_autoptr(JsonObject) hooks = read_settings(agent, hooks_path, error);
    g_autoptr(JsonObject) servers = NULL;
    g_autofree char *place = NULL;

    *link = (PbLink){0};
    if (!hooks)
        return FALSE;
    for (gsize i = 0; events[i]; i++) {
        g_free(place);
        place = pb_entries_find_hook(agent, hooks, events[i]);
        *(place ? &link->hooks : &link->missing_hooks) += 1;
    }
    if (agent->has_toml_servers)
        return examine_toml(servers_path, place, link, error);
    servers = read_settings(agent, servers_path, error);
    link->has_server = servers && pb_entries_have_server(servers);
    return servers != NULL;
}

static void tell(const char *path, PbLinkFlags flags, const char *what)
{
    const char *const verbs[] = {[0] = _("Adding to"),
                                 [PB_LINK_REMOVE] = _("Removing from"),
                                 [PB_LINK_ONLY_SHOW] = _("Would add to"),
                                 [PB_LINK_ONLY_SHOW | PB_LINK_REMOVE] = _("Would remove from")};
    g_autofree char *shown = pb_text_quote(path);

    printf("%s %s:\n  %s\n", verbs[flags], shown, what);
    (void)fflush(stdout);
}

static gboolean run_agent(const char *line, GError **error)
{
    g_auto(GStrv) argv = g_strsplit(line, " ", -1);
    g_autoptr(GSubprocess) agent =
        g_subprocess_newv((const char *const *)argv,
                          G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE, error);
    g_autoptr(GBytes) output = NULL;
    g_autofree char *words = NULL;

    if (!agent || !g_subprocess_communicate(agent, NULL, NULL, &output, NULL, error))
        return FALSE;
    if (g_subprocess_get_successful(agent))
        return TRUE;
    words = g_strndup(g_bytes_get_data(output, NULL), g_bytes_get_size(output));
    return pb_fail(error, PB_ERROR_FAILED, _("\"%s\" failed, so nothing else was changed:\n%s"),
                   line, words ? g_strstrip(words) : "");
}

/* Without the agent's program, as with an editor's extension, only JSON can be changed. */
static gboolean change_server(const PbAgent *agent, const char *path, PbLinkFlags flags,
                              GError **error)
{
    const gboolean removes = flags & PB_LINK_REMOVE;
    g_autofree char *program = agent->add_server ? g_find_program_in_path(agent->name) : NULL;
    g_autofree char *line =
        g_strjoin(" ", agent->name, removes ? agent->remove_server : agent->add_server, NULL);
    g_autofree char *what =
        program ? g_strdup_printf(_("the MCP server %s, by: %s"), PB_SERVER_NAME, line)
                : g_strdup_printf(_("the MCP server %s: planctl mcp"), PB_SERVER_NAME);
    g_autoptr(JsonObject) settings = NULL;

    if (!program && agent->has_toml_servers)
        return pb_fail(
            error, PB_ERROR_INVALID_REQUEST,
            _("%s is not on your PATH, and only it edits its settings; install %s first"),
            agent->name, agent->title);
    tell(path, flags, what);
    if (flags & PB_LINK_ONLY_SHOW)
        return TRUE;
    if (program)
        return run_agent(line, error);
    settings = read_settings(agent, path, error);
    if (settings)
        pb_entries_set_server(settings, !removes);
    return settings && pb_settings_write(path, settings, error);
}

static const char *explain_hook(const PbAgent *agent, const char *event)
{
    if (g_str_equal(event, PB_SESSION_EVENT))
        return _("puts the stand-in for sudo on the shell's PATH");
    switch (agent->path_way) {
    case PB_PATH_BY_SESSION:
        return _("answers sudo with the MCP call to make while the sandbox is on");
    case PB_PATH_BY_COMMAND:
        return _("puts the stand-in for sudo on the PATH of commands that may call sudo");
    case PB_PATH_NEVER:
        break;
    }
    return _("answers sudo with the MCP call to make");
}

static gboolean change_hooks(const PbAgent *agent, const char *path, PbLinkFlags flags,
                             GError **error)
{
    g_autoptr(JsonObject) settings = read_settings(agent, path, error);
    g_autofree const char **events = pb_entries_list_events(agent);
    g_autofree char *command = pb_entries_spell_hook(agent);

    for (gsize i = 0; settings && events[i]; i++) {
        g_autofree char *place = pb_entries_find_hook(agent, settings, events[i]);
        g_autofree char *what = g_strdup_printf(_("a %s hook, \"%s\", which %s"), events[i],
                                                command, explain_hook(agent, events[i]));

        if (!place == ((flags & PB_LINK_REMOVE) != 0))
            continue;
        tell(path, flags, what);
        (place ? pb_entries_remove_hook : pb_entries_add_hook)(agent, settings, events[i]);
    }
    return settings && ((flags & PB_LINK_ONLY_SHOW) || pb_settings_write(path, settings, error));
}

gboolean pb_link_change(const PbAgent *agent, PbLinkFlags flags, GError **error)
{
    const gboolean removes = (flags & PB_LINK_REMOVE) != 0;
    g_autofree char *servers = pb_agent_locate(agent, agent->servers);
    g_autofree char *hooks = pb_agent_locate(agent, agent->hooks);
    PbLink link;

    if (!pb_link_examine(agent, &link, error)) {
        g_prefix_error(error, "%s", _("nothing was changed, since this cannot be read: "));
        return FALSE;
    }

    const gboolean server_changes = link.has_server == removes;
    const gboolean hooks_change = (removes ? link.hooks : link.missing_hooks) > 0;

    if (!server_changes && !hooks_change)
        puts(_("There is nothing to change."));
    if (!(flags & PB_LINK_ONLY_SHOW) &&
        ((server_changes && !pb_settings_check_writable(servers, error)) ||
         (hooks_change && !pb_settings_check_writable(hooks, error)))) {
        g_prefix_error(error, "%s", _("nothing was changed, since this cannot be written: "));
        return FALSE;
    }
    return (!server_changes || change_server(agent, servers, flags, error)) &&
           (!hooks_change || change_hooks(agent, hooks, flags, error));
}
