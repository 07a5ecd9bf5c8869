#include "agent-client/setup/entries.h"

#include "base/lookup.h"

#define SERVERS "mcpServers"
#define HOOKS "hooks"

static gboolean fits(JsonObject *object, const char *name, JsonNodeType type)
{
    JsonNode *node = object ? json_object_get_member(object, name) : NULL;

    return !node || JSON_NODE_TYPE(node) == type;
}

const char **pb_entries_list_events(const PbAgent *agent)
{
    const char *const events[] = {
        agent->event, agent->path_way == PB_PATH_BY_SESSION ? PB_SESSION_EVENT : NULL, NULL};

    return g_memdup2(events, sizeof events);
}

const char *pb_entries_find_misfit(const PbAgent *agent, JsonObject *settings)
{
    g_autofree const char **events = pb_entries_list_events(agent);

    if (!fits(settings, SERVERS, JSON_NODE_OBJECT))
        return SERVERS;
    for (gsize i = 0; events[i]; i++) {
        if (!fits(pb_lookup_object(settings, HOOKS), events[i], JSON_NODE_ARRAY))
            return events[i];
    }
    return fits(settings, HOOKS, JSON_NODE_OBJECT) ? NULL : HOOKS;
}

static JsonObject *provide_object(JsonObject *object, const char *name)
{
    if (!json_object_has_member(object, name))
        json_object_set_object_member(object, name, json_object_new());
    return pb_lookup_object(object, name);
}

/* An object that is then empty goes too. */
static void remove_from(JsonObject *settings, const char *object, const char *name)
{
    json_object_remove_member(pb_lookup_object(settings, object), name);
    if (json_object_get_size(pb_lookup_object(settings, object)) == 0)
        json_object_remove_member(settings, object);
}

gboolean pb_entries_have_server(JsonObject *settings)
{
    return pb_lookup_object(pb_lookup_object(settings, SERVERS), PB_SERVER_NAME) != NULL;
}

void pb_entries_set_server(JsonObject *settings, gboolean present)
{
    if (present)
        json_object_set_member(
            provide_object(settings, SERVERS), PB_SERVER_NAME,
            json_from_string("{\"command\":\"planctl\",\"args\":[\"mcp\"]}", NULL));
    else if (pb_entries_have_server(settings))
        remove_from(settings, SERVERS, PB_SERVER_NAME);
}

char *pb_entries_spell_hook(const PbAgent *agent)
{
    return g_strconcat("planctl hook ", agent->name, NULL);
}

static JsonArray *get_array(JsonObject *object, const char *name)
{
    return object && json_object_has_member(object, name) && fits(object, name, JSON_NODE_ARRAY)
               ? json_object_get_array_member(object, name)
               : NULL;
}

static JsonObject *get_element(JsonArray *array, guint index)
{
    JsonNode *node = json_array_get_element(array, index);

    return JSON_NODE_HOLDS_OBJECT(node) ? json_node_get_object(node) : NULL;
}

typedef struct {
    JsonArray *groups;
    guint group;
    JsonArray *handlers; /* NULL where the group is the handler, as for Cursor */
    guint handler;
} Place;

static gboolean find(const PbAgent *agent, JsonObject *settings, const char *event, Place *at)
{
    g_autofree char *command = pb_entries_spell_hook(agent);

    *at = (Place){get_array(pb_lookup_object(settings, HOOKS), event)};
    for (; at->groups && at->group < json_array_get_length(at->groups); at->group++) {
        JsonObject *group = get_element(at->groups, at->group);

        at->handlers = get_array(group, HOOKS);
        for (at->handler = 0; at->handlers && at->handler < json_array_get_length(at->handlers);
             at->handler++) {
            if (pb_lookup_is(get_element(at->handlers, at->handler), "command", command))
                return TRUE;
        }
        if (!at->handlers && pb_lookup_is(group, "command", command))
            return TRUE;
    }
    return FALSE;
}

char *pb_entries_find_hook(const PbAgent *agent, JsonObject *settings, const char *event)
{
    Place at;

    return find(agent, settings, event, &at) ? g_strdup_printf("%u:%u", at.group, at.handler)
                                             : NULL;
}

/* It comes last: Codex knows a hook that was reviewed by its place. */
void pb_entries_add_hook(const PbAgent *agent, JsonObject *settings, const char *event)
{
    g_autofree char *command = pb_entries_spell_hook(agent);
    JsonObject *group = json_object_new();
    JsonObject *handler = group;

    if (g_str_equal(event, agent->event))
        json_object_set_string_member(group, "matcher", agent->matcher);
    if (agent->dialect != PB_DIALECT_CURSOR) {
        handler = json_object_new();
        json_object_set_string_member(handler, "type", "command");
        json_object_set_array_member(group, HOOKS, json_array_new());
        json_array_add_object_element(get_array(group, HOOKS), handler);
    } else if (!json_object_has_member(settings, "version")) {
        json_object_set_int_member(settings, "version", 1);
    }
    json_object_set_string_member(handler, "command", command);

    JsonObject *hooks = provide_object(settings, HOOKS);
    if (!get_array(hooks, event))
        json_object_set_array_member(hooks, event, json_array_new());
    json_array_add_object_element(get_array(hooks, event), group);
}

void pb_entries_remove_hook(const PbAgent *agent, JsonObject *settings, const char *event)
{
    for (Place at; find(agent, settings, event, &at);) {
        if (at.handlers)
            json_array_remove_element(at.handlers, at.handler);
        if (!at.handlers || json_array_get_length(at.handlers) == 0)
            json_array_remove_element(at.groups, at.group);
        if (json_array_get_length(at.groups) == 0)
            remove_from(settings, HOOKS, event);
    }
}
