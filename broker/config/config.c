#include "config/config.h"

#include "base/error.h"
#include "base/scan.h"
#include "base/text.h"
#include "common/cleanup.h"
#include "common/walk.h"
#include "plan/language/bounds.h"
#include "plan/language/environment.h"

#include <string.h>

#define GROUP "Broker"
#define MOST_BYTES ((guint64)G_MAXINT64 / 4)

enum {
    MOST_COUNT = 1000000,
    GIBIBYTE = 1024 * 1024 * 1024,
    MOST_SESSION_SECONDS = 8 * 3600,
};

typedef struct Key Key;
struct Key {
    const char *name;
    const char *standard;
    /* Returns NULL, or what the value has to be. */
    char *(*read)(const Key *key, const char *value, PbConfig *config);
    gsize offset; /* these three for numbers */
    guint64 least;
    guint64 most;
};

static char *read_number(const Key *key, const char *value, PbConfig *config)
{
    if (g_ascii_string_to_unsigned(value, 10, key->least, key->most,
                                   G_STRUCT_MEMBER_P(config, key->offset), NULL))
        return NULL;
    return g_strdup_printf("a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT,
                           key->least, key->most);
}

static char *read_size(const Key *key, const char *value, PbConfig *config)
{
    guint64 *bytes = G_STRUCT_MEMBER_P(config, key->offset);

    if (pb_text_parse_size(value, bytes) && *bytes >= key->least && *bytes <= key->most)
        return NULL;
    if (key->most < MOST_BYTES)
        return g_strdup_printf("a size such as 64M, of at most %" G_GUINT64_FORMAT "G",
                               key->most / GIBIBYTE);
    return g_strdup_printf("a size such as 64M, of at least %" G_GUINT64_FORMAT " bytes",
                           key->least);
}

static char *read_escalator(const Key *key, const char *value, PbConfig *config)
{
    for (guint i = 0; PB_ESCALATOR_NAMES[i]; i++) {
        if (g_ascii_strcasecmp(value, PB_ESCALATOR_NAMES[i]) == 0) {
            config->escalator = (PbEscalator)i;
            return NULL;
        }
    }
    return g_strdup("auto, sudo or pkexec");
}

static char *read_path(const Key *key, const char *value, PbConfig *config)
{
    g_auto(GStrv) directories = g_strsplit(value, ":", -1);
    /* These would be a comment or another separator, read as part of a directory's name. */
    gboolean sound = directories[0] != NULL && !strpbrk(value, "#;,") && !strstr(value, " /");

    for (gsize i = 0; directories[i]; i++)
        sound = sound && directories[i][0] == '/';
    g_free(config->path);
    config->path = g_strdup(value);
    return sound ? NULL : g_strdup("absolute directories, separated by colons");
}

/* Two keys share the list, so each keeps what the other has put there. */
static gboolean read_names(const char *value, gboolean secret, PbConfig *config)
{
    g_auto(GStrv) words = g_strsplit_set(value, " \t;,", -1);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    if (config->environment)
        g_strv_builder_addv(names, (const char **)config->environment);
    for (gsize i = 0; words[i]; i++) {
        g_autofree char *marked = g_strconcat(secret ? PB_SECRET_MARK : "", words[i], NULL);
        g_autofree char *stem =
            g_strndup(words[i], strlen(words[i]) - g_str_has_suffix(words[i], "*"));

        if (!words[i][0])
            continue;
        if (secret ? !pb_environment_is_secret(words[i], (const char *const[]){marked, NULL})
                   : !pb_environment_is_name(stem))
            return FALSE;
        g_strv_builder_add(names, marked);
    }
    g_strfreev(config->environment);
    config->environment = g_strv_builder_end(names);
    return TRUE;
}

static char *read_environment(const Key *key, const char *value, PbConfig *config)
{
    return read_names(value, FALSE, config)
               ? NULL
               : g_strdup("names of variables, such as \"http_proxy APP_*\"");
}

static char *read_secrets(const Key *key, const char *value, PbConfig *config)
{
    return read_names(value, TRUE, config)
               ? NULL
               : g_strdup("whole names of variables that steer no program, such as \"APP_TOKEN\"");
}

static char *read_audit_text(const Key *key, const char *value, PbConfig *config)
{
    config->audit_text = g_ascii_strcasecmp(value, "true") == 0;
    return config->audit_text || g_ascii_strcasecmp(value, "false") == 0
               ? NULL
               : g_strdup("true or false");
}

#define NUMBER(member) read_number, offsetof(PbConfig, member)
#define SIZE(member) read_size, offsetof(PbConfig, member)

static const Key KEYS[] = {
    {"Escalator", "auto", read_escalator},
    {"Path", PB_DEFAULT_PATH, read_path},
    {"AllowEnvironment", "", read_environment},
    {"SecretEnvironment", "", read_secrets},
    {"AuditText", "false", read_audit_text},
    {"ApprovalTimeout", "300", NUMBER(approval_timeout), 1, PB_MAX_TIMEOUT_SECONDS},
    {"SessionIdleSeconds", "900", NUMBER(session_idle_seconds), 1, MOST_SESSION_SECONDS},
    {"MaxSessionSeconds", "28800", NUMBER(session_seconds), 0, MOST_SESSION_SECONDS},
    {"MaxGrantSeconds", "28800", NUMBER(grant_seconds), 0, PB_MAX_GRANT_SECONDS},
    {"GrantGraceSeconds", "3600", NUMBER(grace_seconds), 0, PB_DEFAULT_TIMEOUT_SECONDS},
    {"IdleTimeout", "60", NUMBER(idle_timeout), 1, PB_MAX_TIMEOUT_SECONDS},
    {"MaxJobsPerUser", "64", NUMBER(jobs_per_user), 1, MOST_COUNT},
    {"MaxPendingPerUser", "8", NUMBER(pending_per_user), 1, MOST_COUNT},
    {"MaxJobs", "512", NUMBER(jobs), 1, MOST_COUNT},
    {"MaxOutputBytes", "64M", SIZE(output_bytes), 1024, MOST_BYTES},
    {"MaxCopyBytes", "64M", SIZE(copy_bytes), 0, GIBIBYTE},
    {"KeepSeconds", "86400", NUMBER(keep_seconds), 1, G_MAXINT32},
    {"MaxKeptJobsPerUser", "1000", NUMBER(kept_jobs_per_user), 1, MOST_COUNT},
    {"MaxKeptIdsPerUser", "10000", NUMBER(kept_ids_per_user), 1, MOST_COUNT},
    {"MaxKeptBytesPerUser", "1G", SIZE(kept_bytes_per_user), 65536, MOST_BYTES},
    {"MaxAuditBytesPerMinute", "4M", SIZE(audit_bytes_per_minute), 1024, MOST_BYTES},
    {"SandboxMemory", "2G", SIZE(sandbox_limits.memory), 0, MOST_BYTES},
    {"SandboxTasks", "512", NUMBER(sandbox_limits.tasks), 0, MOST_COUNT},
    {"SandboxCpuPercent", "0", NUMBER(sandbox_limits.cpu_percent), 0, MOST_COUNT},
};

static gboolean read_setting(GKeyFile *file, const char *name, PbConfig *config, guint *seen,
                             GError **error)
{
    g_autofree char *value = g_key_file_get_value(file, GROUP, name, NULL);

    for (guint i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        if (!g_str_equal(name, KEYS[i].name))
            continue;
        if (*seen & (1U << i))
            return pb_fail(error, PB_ERROR_FAILED, "%s is set twice; keep one", name);
        *seen |= 1U << i;

        g_autofree char *wanted = KEYS[i].read(&KEYS[i], g_strstrip(value), config);
        g_autofree char *given = pb_text_excerpt(value);
        return !wanted ||
               pb_fail(error, PB_ERROR_FAILED, "%s must be %s, not %s%s", name, wanted, given,
                       strchr(value, '#') ? "; put a comment on a line of its own" : "");
    }

    g_autofree char *shown = pb_text_excerpt(name);
    return pb_fail(error, PB_ERROR_FAILED, "unknown key %s; planbroker.conf(5) lists the keys",
                   shown);
}

/* The excerpt spells out what an editor would not show. */
static gboolean refuse_line(const char *line, const char *wanted, GError **error)
{
    g_autofree char *shown = pb_text_excerpt(line);

    return pb_fail(error, PB_ERROR_FAILED, "%s; found %s", wanted, shown);
}

/* GKeyFile does not say which line a key came from, so it gets one line at a time. */
static gboolean read_line(const char *line, PbConfig *config, guint *seen, GError **error)
{
    g_autofree char *text = g_strdup_printf("[" GROUP "]\n%s\n", line);
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_auto(GStrv) names = NULL;

    if (!g_utf8_validate(line, -1, NULL))
        return pb_fail(error, PB_ERROR_FAILED, "this is not UTF-8; save the file as UTF-8");
    if (g_key_file_load_from_data(file, text, strlen(text), G_KEY_FILE_KEEP_TRANSLATIONS, NULL))
        names = g_key_file_get_keys(file, GROUP, NULL, NULL);
    if (!names || !names[0])
        return refuse_line(line, "expected Key=value, or the group [" GROUP "]", error);
    return read_setting(file, names[0], config, seen, error);
}

/* A lone CR ends a line too; otherwise the first comment would swallow every setting. */
static char **split_lines(const char *text)
{
    g_autoptr(GString) plain =
        g_string_new(g_str_has_prefix(text, "\xEF\xBB\xBF") ? text + 3 : text);

    g_string_replace(plain, "\r\n", "\n", 0);
    return g_strsplit_set(plain->str, "\r\n", -1);
}

PbConfig *pb_config_parse(const char *text, GError **error)
{
    g_autoptr(PbConfig) config = g_new0(PbConfig, 1);
    g_auto(GStrv) lines = split_lines(text);
    gboolean in_group = FALSE;
    guint seen = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(KEYS); i++)
        g_free(KEYS[i].read(&KEYS[i], KEYS[i].standard, config));
    for (guint i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]);

        if (g_str_equal(line, "[" GROUP "]"))
            in_group = TRUE;
        else if (line[0] != '\0' && line[0] != '#' &&
                 !(in_group ? read_line(line, config, &seen, error)
                            : refuse_line(line, "settings belong under [" GROUP "]", error))) {
            g_prefix_error(error, "line %u: ", i + 1);
            return NULL;
        }
    }
    return g_steal_pointer(&config);
}

PbConfig *pb_config_load(const char *path, GError **error)
{
    PbWalk walk = {.identity = 0, .links = PB_LINKS_ALL};
    pb_autofd int file = pb_walk_path(&walk, path);
    g_autofree char *text = NULL;
    g_autoptr(GError) cause = NULL;
    PbConfig *config = NULL;
    gsize length = 0;

    if (file < 0 && errno == ENOENT && !walk.changeable)
        return pb_config_parse("", error);
    if (walk.changeable)
        pb_fail(error, PB_ERROR_FAILED,
                "somebody other than root can change it or a directory above it; mend the owner "
                "and mode");
    else if (!g_file_get_contents(path, &text, &length, NULL))
        pb_fail(error, PB_ERROR_FAILED, "cannot be read; make it a file of mode 0644");
    else if (!pb_scan_text(text, length, &cause))
        pb_fail(error, PB_ERROR_FAILED, "%s", cause->message);
    else
        config = pb_config_parse(text, error);
    g_prefix_error(error, "%s: ", path);
    return config;
}

void pb_config_free(PbConfig *config)
{
    g_free(config->path);
    g_strfreev(config->environment);
    g_free(config);
}
