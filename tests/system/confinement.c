#include "confinement.h"

void pbt_workspace(const char *set_up)
{
    pbt_allow_all();
    pbt_shell("alice", "set -e; mkdir " WS "; cd " WS "; %s", set_up);
}

char *pbt_escape(const char *text)
{
    GString *escaped = g_string_new(NULL);

    for (const char *c = text; *c; c++) {
        if (strchr("'\"`\\\n", *c))
            g_string_append_printf(escaped, "\\u%04x", (guint)*c);
        else
            g_string_append_c(escaped, *c);
    }
    return g_string_free(escaped, FALSE);
}

JsonObject *pbt_sandboxed(const char *script)
{
    g_autofree char *escaped = pbt_escape(script);

    return pbt_execute("alice", SANDBOX("{'op':'system','shell':'bash','script':'%s'}"), escaped);
}

void pbt_assert_items(JsonObject *result, const char *expected)
{
    JsonNode *node = pbt_find(result, "steps.0.items");
    g_autoptr(GString) seen = g_string_new(NULL);
    gboolean all_ok = TRUE;

    if (!node)
        pbt_assert_json(result, "{'steps':[{'items':[]}]}");
    for (guint i = 0; i < json_array_get_length(json_node_get_array(node)); i++) {
        JsonObject *item = json_array_get_object_element(json_node_get_array(node), i);
        const gboolean ok = json_object_get_boolean_member(item, "ok");

        g_string_append_printf(seen, "%s%s", i ? " " : "", ok ? "ok" : pbt_string(item, "error"));
        all_ok = all_ok && ok;
    }
    g_assert_cmpstr(seen->str, ==, expected);
    g_assert_cmpstr(pbt_string(result, "state"), ==, all_ok ? "succeeded" : "failed");
}

void pbt_assert_prints(const char *command, const char *expected)
{
    g_autofree char *printed = pbt_shell_output("root", "%s", command);

    g_assert_cmpstr(printed, ==, expected);
}

void pbt_assert_tree(const char *directory, const char *expected)
{
    g_autofree char *command = g_strdup_printf(
        "find %s -mindepth 1 -printf '%%P\\n' | LC_ALL=C sort | paste -s -d ' '", directory);

    pbt_assert_prints(command, expected);
}

PbtProcess *pbt_start_swapping(const char *user, const char *one, const char *other)
{
    PbtProcess *swapper = pbt_start(user, NULL, PBT_ARGV(PBT_BIN "/keep-swapping", one, other));

    pbt_expect(swapper, "swapping");
    return swapper;
}

void pbt_save_output(const char *user, JsonObject *result, const char *path)
{
    const gint64 size = pbt_int(result, "stdout_bytes");
    g_autoptr(PbtClient) client = pbt_client_new(user);
    g_autoptr(GByteArray) output = g_byte_array_new();
    g_autoptr(GError) error = NULL;

    while (output->len < size) {
        g_autoptr(GVariant) reply =
            pbt_call(client, pbt_string(result, "job"), "ReadOutput",
                     g_variant_new("(stu)", "stdout", (guint64)output->len, 65536), &error);
        g_assert_no_error(error);

        g_autoptr(GVariant) bytes = g_variant_get_child_value(reply, 0);
        g_assert_cmpuint(g_variant_get_size(bytes), >, 0);
        g_byte_array_append(output, g_variant_get_data(bytes), g_variant_get_size(bytes));
    }
    g_file_set_contents(path, (const char *)output->data, output->len, &error);
    g_assert_no_error(error);
}
