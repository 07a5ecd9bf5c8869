#include "agent-client/request/sudo-proxy.h"

#include "base/lookup.h"
#include "plan/language/member.h"

#include <glib/gi18n.h>

static JsonArray *get_array(JsonObject *object, const char *name)
{
    JsonNode *node = json_object_get_member(object, name);

    return node && JSON_NODE_HOLDS_ARRAY(node) ? json_node_get_array(node) : NULL;
}

/* No plan may set HOME, so each step shows that it does. */
static JsonArray *with_home(JsonArray *argv, const char *home)
{
    g_autofree char *assignment = g_strconcat("HOME=", home, NULL);
    JsonArray *words = json_array_new();

    json_array_add_string_element(words, "env");
    json_array_add_string_element(words, assignment);
    for (guint i = 0; i < json_array_get_length(argv); i++)
        json_array_add_element(words, json_array_dup_element(argv, i));
    return words;
}

static void set_home(JsonObject *step, const char *home)
{
    JsonArray *argv = get_array(step, "argv");

    if (argv && json_array_get_length(argv) > 0) {
        json_object_set_array_member(step, "argv", with_home(argv, home));
    } else if (*pb_lookup_string(step, "script")) {
        g_autofree char *quoted = g_shell_quote(home);
        g_autofree char *script =
            g_strdup_printf("export HOME=%s; %s", quoted, pb_lookup_string(step, "script"));

        json_object_set_string_member(step, "script", script);
    }
}

static gboolean rename_op(JsonObject *node, const char *pointer, GError **error)
{
    static const char *const theirs[] = {
        "exec",   "run",      "seq",    "shell",           "alt",
        "pipe",   "chdir",    "setenv", "with-stdin-from", "with-accepted-exit-codes",
        "run-as", "redirect", NULL};
    static const char *const ours[] = {"run", "seq", "each", "system"};
    const char *op = pb_lookup_string(node, "op");

    if (!g_strv_contains(theirs, op))
        return pb_refuse_choice(error, pointer, "op", _("sudo-proxy op"), op, theirs);
    if (g_str_equal(op, "run") && json_object_has_member(node, "argv"))
        return pb_refuse(
            error, pointer, NULL,
            _("in sudo-proxy, \"run\" has \"steps\" and \"exec\" has \"argv\"; if this "
              "is a planbroker plan, it needs no converting"));
    for (gsize i = 0; i < G_N_ELEMENTS(ours); i++) {
        if (g_str_equal(op, theirs[i])) {
            json_object_set_string_member(node, "op", ours[i]);
            break;
        }
    }
    return TRUE;
}

static gboolean convert_node(JsonNode *json, const char *pointer, const char *home, GError **error)
{
    JsonObject *node = JSON_NODE_HOLDS_OBJECT(json) ? json_node_get_object(json) : NULL;
    const char *list_name = node && get_array(node, "stages") ? "stages" : "steps";
    JsonArray *list = node ? get_array(node, list_name) : NULL;
    g_autofree char *inner = g_strconcat(pointer, "/do", NULL);

    if (!node)
        return TRUE;
    if (!rename_op(node, pointer, error))
        return FALSE;
    if (home)
        set_home(node, home);
    for (guint i = 0; list && i < json_array_get_length(list); i++) {
        g_autofree char *place = g_strdup_printf("%s/%s/%u", pointer, list_name, i);

        if (!convert_node(json_array_get_element(list, i), place, home, error))
            return FALSE;
    }
    if (!pb_lookup_object(node, "do"))
        return TRUE;
    if (!pb_lookup_is(node, "op", "setenv") || !pb_lookup_is(node, "key", "HOME"))
        return convert_node(json_object_get_member(node, "do"), inner, home, error);
    if (!*pb_lookup_string(node, "value"))
        return pb_refuse(error, pointer, "value", _("must name a directory"));
    if (!convert_node(json_object_get_member(node, "do"), inner, pb_lookup_string(node, "value"),
                      error))
        return FALSE;
    json_node_take_object(json, json_object_ref(pb_lookup_object(node, "do")));
    return TRUE;
}

static gboolean convert_members(JsonObject *request, GError **error)
{
    /* These describe one message on sudo-proxy's socket, not what it asks for. */
    static const char *const dropped[] = {"requester", "time", "version"};
    JsonNode *forwards = json_object_get_member(request, "forward_agent");

    if (*pb_lookup_string(request, "host"))
        return pb_refuse(error, "", "host",
                         _("remove it, and run the request with planctl --host"));
    if (forwards && (!JSON_NODE_HOLDS_VALUE(forwards) || json_node_get_boolean(forwards)))
        return pb_refuse(error, "", "forward_agent", _("steps get no SSH agent; remove it"));
    json_object_remove_member(request, "host");
    json_object_remove_member(request, "forward_agent");
    for (gsize i = 0; i < G_N_ELEMENTS(dropped); i++)
        json_object_remove_member(request, dropped[i]);
    if (json_object_has_member(request, "session")) {
        json_object_set_member(request, "label", json_object_dup_member(request, "session"));
        json_object_remove_member(request, "session");
    }
    if (!json_object_has_member(request, "privileged"))
        json_object_set_boolean_member(request, "privileged", TRUE);
    return TRUE;
}

static void convert_pipeline(JsonObject *request, const char *home)
{
    JsonArray *pipeline = get_array(request, "pipeline");

    if (pipeline && json_array_get_length(pipeline) == 0 &&
        json_object_has_member(request, "plan")) {
        json_object_remove_member(request, "pipeline");
        return;
    }
    for (guint i = 0; home && pipeline && i < json_array_get_length(pipeline); i++) {
        JsonNode *stage = json_array_get_element(pipeline, i);

        if (JSON_NODE_HOLDS_ARRAY(stage) && json_array_get_length(json_node_get_array(stage)) > 0)
            json_node_take_array(stage, with_home(json_node_get_array(stage), home));
    }
}

JsonObject *pb_sudo_proxy_convert(JsonNode *input, GError **error)
{
    g_autoptr(JsonObject) request = NULL;
    g_autofree char *home = NULL;
    JsonObject *environment;
    PbMembers members;

    if (!pb_members_open(&members, input, "", error))
        return NULL;
    request = pb_members_has(&members, "op") ? json_object_new() : json_object_ref(members.object);
    if (request != members.object)
        json_object_set_object_member(request, "plan", json_object_ref(members.object));
    environment = pb_lookup_object(request, "env");
    if (*pb_lookup_string(environment, "HOME")) {
        home = g_strdup(pb_lookup_string(environment, "HOME"));
        json_object_remove_member(environment, "HOME");
    }
    convert_pipeline(request, home);
    if (json_object_has_member(request, "plan") &&
        !convert_node(json_object_get_member(request, "plan"),
                      request == members.object ? "/plan" : "", home, error))
        return NULL;
    return convert_members(request, error) ? g_steal_pointer(&request) : NULL;
}
