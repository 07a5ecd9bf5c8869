/* planctl convert */
#include "agent-client/commands/commands.h"
#include "agent-client/request/document.h"
#include "agent-client/request/input-options.h"
#include "agent-client/request/prepare.h"
#include "agent-client/request/sudo-proxy.h"
#include "agent-client/terminal/report.h"
#include "base/error.h"
#include "base/json.h"
#include "base/lookup.h"
#include "base/scan.h"

#include <glib/gi18n.h>
#include <stdio.h>

static char *convert_script(const char *host, const char *text, gsize length, gboolean allow_opaque,
                            GError **error)
{
    g_autoptr(PbConnection) broker = pb_connection_new(host);
    g_auto(PbInput) input = {.script = g_strdup(text), .allow_opaque = allow_opaque};
    g_autoptr(PbDraft) prepared = NULL;

    if (!pb_scan_text(text, length, error))
        return NULL;
    prepared = pb_prepare_draft(broker, &input, error);
    if (!prepared)
        return NULL;
    pb_report_each(prepared->notes);
    return g_steal_pointer(&prepared->request);
}

static char *convert_sudo_proxy(const char *text, gsize length, GError **error)
{
    g_autoptr(JsonNode) input = pb_scan_json(text, length, error);
    g_autoptr(JsonObject) request = input ? pb_sudo_proxy_convert(input, error) : NULL;

    return request ? pb_json_object_to_text(request) : NULL;
}

static gboolean print_request(const char *text, GError **error)
{
    g_autoptr(JsonObject) valid = pb_document_read(text, error);
    g_autoptr(JsonNode) node = valid ? pb_scan_json(text, strlen(text), error) : NULL;
    g_autofree char *pretty = node ? pb_json_to_text(node, TRUE) : NULL;

    if (pretty)
        puts(pretty);
    return pretty != NULL;
}

static gboolean convert(const PbOptions *options, const char *dialect, gboolean allow_opaque,
                        GError **error)
{
    const gboolean is_script = g_strcmp0(dialect, "sh") == 0;
    g_autofree char *request = NULL;
    g_autofree char *text = NULL;
    gsize length;

    if (!is_script && g_strcmp0(dialect, "sudo-proxy") != 0)
        return pb_fail(error, PB_ERROR_INVALID_REQUEST,
                       _("give --from sh or --from sudo-proxy; a dialect is never guessed"));
    if (allow_opaque && !is_script)
        return pb_fail(error, PB_ERROR_INVALID_REQUEST, _("--allow-opaque goes with --from sh"));
    text = pb_input_read_file(options->words[0], &length, error);
    if (!text)
        return FALSE;
    request = is_script ? convert_script(options->host, text, length, allow_opaque, error)
                        : convert_sudo_proxy(text, length, error);
    return request && print_request(request, error);
}

int pb_command_convert(int argc, char **argv)
{
    g_autofree char *dialect = NULL;
    gboolean allow_opaque = FALSE;
    const GOptionEntry entries[] = {
        {"from", 0, 0, PB_OPTION_TEXT, &dialect, N_("What the file holds: sh or sudo-proxy"),
         N_("DIALECT")},
        {"allow-opaque", 0, 0, G_OPTION_ARG_NONE, &allow_opaque,
         N_("Hand what does not compile to a shell"), NULL},
        {NULL},
    };
    g_auto(PbOptions) options = {
        .operands = N_("FILE | -"),
        .summary = N_("Prints the request for a shell script or a sudo-proxy plan.\n"
                      "Runs nothing and needs no daemon."),
        .examples = N_("  planctl convert --from sh deploy.sh > deploy.json\n"
                       "  planctl convert --from sudo-proxy old.json | planctl check -\n"),
        .entries = entries,
        .min_operands = 1,
        .max_operands = 1,
    };
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error) ||
        !convert(&options, dialect, allow_opaque, &error))
        return pb_report_error(error);
    return 0;
}
