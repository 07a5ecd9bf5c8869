/* History's filter: as the daemon reads it, and as planctl writes it from what a user types. The
 * first line names the parser. */
#include "agent-client/request/filter.h"
#include "api/selection.h"
#include "base/lookup.h"
#include "base/scan.h"
#include "tests/fuzz/choice.h"
#include "tests/unit/plans.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A filter and, after a form feed, a job's result. It takes only the user that it names. */
static void check_filter(char *text, gsize length)
{
    const char *stored = pbt_choice_divide(text);
    g_autoptr(GError) error = NULL;
    g_autoptr(PbSelection) selection = pb_selection_parse(text, &error);
    g_autoptr(JsonNode) node = pb_scan_stored_json(stored, strlen(stored));

    if (!selection) {
        pbt_assert_printable(error->message, FALSE);
        return;
    }
    g_assert_no_error(error);
    g_assert_cmpint(pb_selection_get_since(selection), >=, 0);
    g_assert_cmpuint(pb_selection_get_limit(selection) - 1, <, PB_MAX_HISTORY_JOBS);
    if (!node || !JSON_NODE_HOLDS_OBJECT(node))
        return;

    g_autoptr(JsonNode) filter = pb_scan_json(text, strlen(text), NULL);
    JsonObject *wanted = json_node_get_object(filter);
    JsonObject *result = json_node_get_object(node);

    if (!pb_selection_takes(selection, result))
        g_assert_cmpuint(json_object_get_size(wanted), >, 0);
    else if (json_object_has_member(wanted, "user"))
        g_assert_true(pb_lookup_is(result, "requester", pb_lookup_string(wanted, "user")));
}

/* The time, the user and the path, with form feeds between them. The daemon refuses what is written
 * only for its path. */
static void check_options(char *text, gsize length)
{
    PbFilter filter = {.since = text, .user = pbt_choice_divide(text)};
    char *path = pbt_choice_divide(filter.user);
    g_autoptr(GError) error = NULL;

    filter.path = *path ? path : NULL;

    g_autofree char *written = pb_filter_write(&filter, FALSE, &error);
    g_autoptr(PbSelection) selection = written ? pb_selection_parse(written, &error) : NULL;

    if (selection)
        return;
    pbt_assert_printable(error->message, FALSE);
    g_assert_true(!written || g_str_has_prefix(error->message, "/paths/"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const PbtChoice CHOICES[] = {
        {"filter", check_filter},
        {"options", check_options},
        {NULL},
    };

    return pbt_choice_run(CHOICES, data, size);
}
