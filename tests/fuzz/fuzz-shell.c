/* Any script gives either a valid plan or a printable error. Without
 * --allow-opaque there is no `system` step, and with it a script that compiled is unchanged. */
#include "base/lookup.h"
#include "base/text.h"
#include "plan/language/environment.h"
#include "plan/language/request.h"
#include "plan/language/tree.h"
#include "tests/unit/shell-world.h"

#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static gboolean has_op(JsonObject *node, const char *op)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    gboolean found = pb_lookup_is(node, "op", op);

    for (guint i = 0; !found && i < children->len; i++)
        found = has_op(children->pdata[i], op);
    return found;
}

static void assert_valid(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PbRequest) request = pb_request_new(
        text, strlen(text), (const char *[]){PB_SECRET_MARK "SITE_SECRET", NULL}, &error);

    if (!request)
        g_error("%s: %s", text, error->message);
}

static char *compile(const char *script, gboolean allow_opaque)
{
    PbShellOptions options = pbt_shell_options();
    g_autoptr(GError) error = NULL;
    g_autoptr(JsonObject) request = NULL;
    char *text;

    options.allow_opaque = allow_opaque;
    request = pb_shell_compile(script, &options, &error);
    g_assert_true((request == NULL) != (error == NULL));
    if (!request) {
        g_assert_true(g_utf8_validate(error->message, -1, NULL));
        g_assert_cmpuint(pb_text_find_refused(error->message), ==, 0);
        return NULL;
    }
    g_assert_true(allow_opaque || !has_op(pb_lookup_object(request, "plan"), "system"));
    text = pb_json_object_to_text(request);
    assert_valid(text);
    return text;
}

/* Whatever a word holds, quoting it gives that word back as one argument. */
static void assert_quoting_holds(const char *word)
{
    const PbShellOptions options = pbt_shell_options();
    g_autofree char *quoted = g_shell_quote(word);
    g_autofree char *script = g_strconcat("/usr/bin/x ", quoted, NULL);
    g_autoptr(JsonObject) request = pb_shell_compile(script, &options, NULL);
    g_auto(GStrv) argv = pb_lookup_strings(pb_lookup_object(request, "plan"), "argv");

    if (request)
        g_assert_true(g_strv_length(argv) == 2 && g_str_equal(argv[1], word));
    else
        g_assert_true(!g_utf8_validate(word, -1, NULL) || pb_text_find_refused(word) ||
                      strlen(word) > 4096);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *script = g_strndup(size ? (const char *)data : "", size);
    g_autofree char *strict = compile(script, FALSE);
    g_autofree char *lenient = compile(script, TRUE);

    /* With --allow-opaque, a real shell gets a sourced file, which may then hold commands. */
    if (strict && !strstr(strict, "/read-settings") && !strstr(strict, "/check-venv"))
        g_assert_cmpstr(strict, ==, lenient);
    assert_quoting_holds(script);
    return 0;
}
