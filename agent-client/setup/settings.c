#include "agent-client/setup/settings.h"

#include "base/error.h"
#include "base/json.h"
#include "base/scan.h"
#include "base/text.h"

#include <gio/gio.h>
#include <glib/gi18n.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static gboolean fail(const char *path, const char *problem, GError **error)
{
    g_autofree char *shown = pb_text_quote(path);

    return pb_fail(error, PB_ERROR_INVALID_REQUEST, "%s: %s", shown, problem);
}

char *pb_settings_read_text(const char *path, gsize *length, GError **error)
{
    g_autoptr(GError) cause = NULL;
    struct stat status;
    char *text = NULL;

    *length = 0;
    if (stat(path, &status) < 0 && errno == ENOENT)
        return g_strdup("");
    if (access(path, R_OK) < 0)
        fail(path, g_strerror(errno), error);
    else if (!S_ISREG(status.st_mode))
        fail(path, _("this is not a regular file; move it away"), error);
    else if (!g_file_get_contents(path, &text, length, &cause))
        fail(path, cause->message, error);
    return text;
}

JsonObject *pb_settings_read(const char *path, GError **error)
{
    gsize length = 0;
    g_autofree char *text = pb_settings_read_text(path, &length, error);
    g_autoptr(GError) cause = NULL;
    g_autoptr(JsonNode) root = NULL;

    if (!text)
        return NULL;
    if (strspn(text, " \t\r\n") == length)
        return json_object_new();
    root = pb_scan_own_json(text, length, &cause);
    if (root && JSON_NODE_HOLDS_OBJECT(root))
        return json_node_dup_object(root);
    fail(path, cause ? cause->message : _("this is not a JSON object; mend it"), error);
    return NULL;
}

gboolean pb_settings_check_writable(const char *path, GError **error)
{
    return access(path, W_OK) == 0 || errno == ENOENT || fail(path, g_strerror(errno), error);
}

gboolean pb_settings_write(const char *path, JsonObject *settings, GError **error)
{
    g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), settings);
    g_autofree char *json = pb_json_to_text(root, TRUE);
    g_autofree char *text = g_strconcat(json, "\n", NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GError) cause = NULL;

    g_mkdir_with_parents(folder, S_IRWXU);
    return g_file_replace_contents(file, text, strlen(text), NULL, FALSE, G_FILE_CREATE_NONE, NULL,
                                   NULL, &cause) ||
           fail(path, cause->message, error);
}
