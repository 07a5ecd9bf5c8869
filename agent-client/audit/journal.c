#include "agent-client/audit/journal.h"

#include "base/error.h"
#include "base/lookup.h"
#include "build-config.h"

#include <gio/gio.h>
#include <glib/gi18n.h>
#include <pwd.h>

#define IDENTIFIER_MATCH "SYSLOG_IDENTIFIER=planbroker"

enum {
    MAX_SYSTEM_UID = 999
};

typedef struct {
    GSubprocess *process;
    GDataInputStream *lines;
} Reader;

static void clear_reader(Reader *reader)
{
    if (reader->process)
        g_subprocess_force_exit(reader->process);
    g_clear_object(&reader->process);
    g_clear_object(&reader->lines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, clear_reader)

static void add_word(GStrvBuilder *command, const char *prefix, const char *value)
{
    g_autofree char *word = g_strconcat(prefix, value, NULL);

    if (value)
        g_strv_builder_add(command, word);
}

static GStrvBuilder *new_command(const char *directory)
{
    GStrvBuilder *command = g_strv_builder_new();

    g_strv_builder_add_many(command, "journalctl", "--output=json", "--all", "--no-pager",
                            IDENTIFIER_MATCH, NULL);
    add_word(command, "--directory=", directory);
    return command;
}

static gboolean open_reader(Reader *reader, GStrvBuilder *command, GError **error)
{
    g_auto(GStrv) argv = g_strv_builder_end(command);
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE);

    g_subprocess_launcher_setenv(launcher, "SYSTEMD_COLORS", "0", TRUE);
    reader->process = g_subprocess_launcher_spawnv(launcher, (const char *const *)argv, error);
    if (reader->process)
        reader->lines = g_data_input_stream_new(g_subprocess_get_stdout_pipe(reader->process));
    return reader->process != NULL;
}

/* journalctl writes a value that is not plain text as a list of bytes, and a field that comes
 * several times as a list of its values. Those get a line each. */
static void spell_out(JsonObject *fields, const char *name, JsonNode *value, gpointer record)
{
    JsonArray *bytes = JSON_NODE_HOLDS_ARRAY(value) ? json_node_get_array(value) : NULL;
    g_autoptr(GString) text = g_string_new(pb_lookup_string(fields, name));
    g_autofree char *valid = NULL;

    for (guint i = 0; bytes && i < json_array_get_length(bytes); i++) {
        const GType type = json_node_get_value_type(json_array_get_element(bytes, i));

        if (type == G_TYPE_INT64)
            g_string_append_c(text, (char)json_array_get_int_element(bytes, i));
        else if (type == G_TYPE_STRING)
            g_string_append_printf(text, "%s%s", i > 0 ? "\n" : "",
                                   json_array_get_string_element(bytes, i));
    }
    valid = g_utf8_make_valid(text->str, (gssize)text->len);
    json_object_set_string_member(record, name, valid);
}

/* NULL at the end. A line that cannot be read gives a record without fields. */
static JsonObject *read_record(Reader *reader)
{
    g_autofree char *line = g_data_input_stream_read_line(reader->lines, NULL, NULL, NULL);
    g_autoptr(JsonObject) fields = line ? pb_json_parse_object(line, NULL) : NULL;
    JsonObject *record = line ? json_object_new() : NULL;

    if (fields)
        json_object_foreach_member(fields, spell_out, record);
    return record;
}

/* Another machine's accounts are not known here. But no step starts before the daemon has written
 * a record, so the first system account to write from the daemon's unit is the daemon's. */
static char *learn_broker_uid(const char *directory, const char *machine)
{
    g_autoptr(GStrvBuilder) command = new_command(directory);
    g_auto(Reader) reader = {0};

    g_strv_builder_add(command, "_SYSTEMD_UNIT=planbroker.service");
    add_word(command, "_MACHINE_ID=", machine);
    if (!*machine || !open_reader(&reader, command, NULL))
        return NULL;
    for (;;) {
        g_autoptr(JsonObject) record = read_record(&reader);
        const char *uid = pb_lookup_string(record, "_UID");

        if (!record)
            return NULL;
        if (strstr(pb_lookup_string(record, "_EXE"), "/planbroker/planbrokerd") &&
            g_ascii_string_to_unsigned(uid, 10, 1, MAX_SYSTEM_UID, NULL, NULL))
            return g_strdup(uid);
    }
}

static char *find_broker_uid(const char *directory, const char *machine)
{
    const struct passwd *account = getpwnam(PB_BROKER_USER);
    g_autofree char *this_machine = NULL;

    if (account && g_file_get_contents("/etc/machine-id", &this_machine, NULL, NULL) &&
        g_str_equal(g_strstrip(this_machine), machine))
        return g_strdup_printf("%u", account->pw_uid);
    return learn_broker_uid(directory, machine);
}

/* `uids` remembers the broker's account on each machine. */
static gboolean is_genuine(JsonObject *record, const char *directory, GHashTable *uids)
{
    const char *machine = pb_lookup_string(record, "_MACHINE_ID");

    if (!g_hash_table_contains(uids, machine))
        g_hash_table_insert(uids, g_strdup(machine), find_broker_uid(directory, machine));
    return g_strcmp0(g_hash_table_lookup(uids, machine), pb_lookup_string(record, "_UID")) == 0;
}

gboolean pb_journal_read(const PbJournalQuery *query, PbRecordFunc take, gpointer data,
                         guint *forged, GError **error)
{
    g_autoptr(GHashTable) uids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GStrvBuilder) command = new_command(query->directory);
    g_auto(Reader) reader = {0};

    add_word(command, "--since=", query->since);
    add_word(command, "PLANBROKER_JOB=", query->job);
    add_word(command, "PLANBROKER_REQUESTER_UID=", query->requester_uid);
    if (!open_reader(&reader, command, error))
        return FALSE;
    for (;;) {
        g_autoptr(JsonObject) record = read_record(&reader);

        if (!record)
            break;
        if (!json_object_has_member(record, "PLANBROKER_EVENT"))
            continue;
        if (is_genuine(record, query->directory, uids))
            take(record, data);
        else
            (*forged)++;
    }
    return g_subprocess_wait_check(reader.process, NULL, NULL) ||
           pb_fail(error, PB_ERROR_FAILED, _("journalctl could not read the journal"));
}
