/* An agent's settings. "planctl setup" refuses the file, or adds its entries and takes them out
 * again, through a rewriting of the file that loses nothing else. */
#include "agent-client/setup/entries.h"
#include "agent-client/setup/settings.h"
#include "base/lookup.h"
#include "tests/unit/plans.h"
#include "tests/unit/scratch.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static guint count_other_hooks(const PbAgent *agent, JsonObject *settings)
{
    g_autofree char *own = pb_entries_spell_hook(agent);
    g_autoptr(GPtrArray) all = pb_lookup_objects(pb_lookup_object(settings, "hooks"), agent->event);
    guint count = 0;

    for (guint i = 0; i < all->len; i++) {
        const char *command = pb_lookup_string(all->pdata[i], "command");

        /* A group has no command, and a handler no hooks. */
        if (!json_object_has_member(all->pdata[i], "hooks"))
            count += !g_str_equal(command, own);
        else if (!*command)
            g_ptr_array_extend_and_steal(all, pb_lookup_objects(all->pdata[i], "hooks"));
    }
    return count;
}

static void set_entries(const PbAgent *agent, JsonObject *settings, gboolean present)
{
    g_autofree const char **events = pb_entries_list_events(agent);
    const guint others = count_other_hooks(agent, settings);

    pb_entries_set_server(settings, present);
    for (gsize i = 0; events[i]; i++)
        (present ? pb_entries_add_hook : pb_entries_remove_hook)(agent, settings, events[i]);
    g_assert_cmpuint(count_other_hooks(agent, settings), ==, others);
    g_assert_cmpint(pb_entries_have_server(settings), ==, present);
    for (gsize i = 0; events[i]; i++) {
        g_autofree char *place = pb_entries_find_hook(agent, settings, events[i]);

        g_assert_cmpint(place != NULL, ==, present);
    }
}

static gboolean is_empty(JsonNode *node)
{
    return (JSON_NODE_HOLDS_OBJECT(node) &&
            json_object_get_size(json_node_get_object(node)) == 0) ||
           (JSON_NODE_HOLDS_ARRAY(node) && json_array_get_length(json_node_get_array(node)) == 0);
}

static void drop_empty(JsonObject *object, const char *name)
{
    if (object && json_object_has_member(object, name) &&
        is_empty(json_object_get_member(object, name)))
        json_object_remove_member(object, name);
}

/* Leaves out what may differ: Cursor's version, and lists that held only planbroker's entries. */
static void tidy(const PbAgent *agent, JsonObject *settings)
{
    g_autofree const char **events = pb_entries_list_events(agent);

    for (gsize i = 0; events[i]; i++)
        drop_empty(pb_lookup_object(settings, "hooks"), events[i]);
    drop_empty(settings, "hooks");
    drop_empty(settings, "mcpServers");
    if (agent->dialect == PB_DIALECT_CURSOR)
        json_object_remove_member(settings, "version");
}

static void assert_round_trip(const PbAgent *agent, JsonObject *settings, const char *path)
{
    g_autoptr(JsonObject) before = pb_settings_read(path, NULL);

    set_entries(agent, settings, TRUE);
    g_assert_true(pb_settings_write(path, settings, NULL));

    g_autoptr(JsonObject) after = pb_settings_read(path, NULL);
    g_assert_nonnull(after);
    g_assert_null(pb_entries_find_misfit(agent, after));
    g_assert_true(json_object_equal(after, settings));

    pb_entries_set_server(before, TRUE); /* in the place of anything else by that name */
    set_entries(agent, before, FALSE);
    set_entries(agent, after, FALSE);
    tidy(agent, before);
    tidy(agent, after);
    g_assert_true(json_object_equal(after, before));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(PbtScratch) scratch = pbt_scratch_new();
    g_autofree char *path = g_build_filename(scratch, "settings.json", NULL);

    for (const PbAgent *agent = PB_AGENTS; agent->name; agent++) {
        g_autoptr(GError) error = NULL;

        pbt_scratch_write(scratch, "settings.json", size ? (const char *)data : "", (gssize)size);

        g_autoptr(JsonObject) settings = pb_settings_read(path, &error);
        if (!settings) {
            pbt_assert_printable(error->message, FALSE);
            break;
        }
        if (!pb_entries_find_misfit(agent, settings))
            assert_round_trip(agent, settings, path);
    }
    return 0;
}
