/* The configuration reader. */
#include "base/setting.h"
#include "config/config.h"
#include "plan/language/environment.h"
#include "tests/unit/plans.h"
#include "tests/unit/private-root.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SETTINGS(end)                                                                              \
    "# caf\xE9" end "[Broker]" end end "Escalator=pkexec" end " Path = /opt/my tools:/bin " end    \
    "AllowEnvironment=http_proxy,\tAPP_*; B" end "AuditText=True" end "MaxOutputBytes=16M"

static void assert_refused(const char *text, const char *message)
{
    g_autoptr(GError) error = NULL;

    g_assert_null(pb_config_parse(text, &error));
    pbt_assert_error(error, PB_ERROR_FAILED, message);
}

static void assert_same(const PbConfig *a, const PbConfig *b)
{
    const gsize numbers = offsetof(PbConfig, approval_timeout);

    g_assert_true(a->escalator == b->escalator && a->audit_text == b->audit_text);
    g_assert_cmpstr(a->path, ==, b->path);
    g_assert_cmpstrv(a->environment, b->environment);
    g_assert_cmpmem(&a->approval_timeout, sizeof *a - numbers, &b->approval_timeout,
                    sizeof *b - numbers);
}

static void test_the_shipped_file_shows_the_defaults(void)
{
    g_autofree char *path = g_test_build_filename(G_TEST_DIST, "../../data/planbroker.conf", NULL);
    g_autoptr(GRegex) commented = g_regex_new("^#(?=\\w+=)", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(PbConfig) defaults = pb_config_parse("", NULL);
    g_autofree char *text = NULL;

    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));

    g_autofree char *uncommented = g_regex_replace(commented, text, -1, 0, "", 0, NULL);
    g_autoptr(PbConfig) shown = pb_config_parse(uncommented, NULL);
    g_assert_nonnull(strstr(uncommented, "\nMaxJobs="));
    g_assert_nonnull(shown);
    assert_same(shown, defaults);
    g_assert_true(defaults->escalator == PB_ESCALATOR_AUTO && !defaults->audit_text);
    g_assert_true(defaults->approval_timeout == 300 && defaults->output_bytes == 64 << 20);
}

static void test_settings_read_alike_from_any_editor(void)
{
    static const char *const TEXTS[] = {SETTINGS("\n"), SETTINGS("\r\n") "\r\n", SETTINGS("\r"),
                                        "\ufeff" SETTINGS(" \t\n")};

    for (gsize i = 0; i < G_N_ELEMENTS(TEXTS); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(PbConfig) config = pb_config_parse(TEXTS[i], &error);

        g_assert_no_error(error);
        g_assert_true(config->escalator == PB_ESCALATOR_PKEXEC && config->audit_text);
        g_assert_cmpstr(config->path, ==, "/opt/my tools:/bin");
        g_assert_cmpstrv(config->environment, ((const char *[]){"http_proxy", "APP_*", "B", NULL}));
        g_assert_cmpuint(config->output_bytes, ==, 16 << 20);
        g_assert_cmpuint(config->jobs, ==, 512);
    }
}

static void test_each_number_reaches_its_own_field(void)
{
    g_autoptr(PbConfig) config = pb_config_parse(
        "[Broker]\nApprovalTimeout=1\nIdleTimeout=2\nMaxJobsPerUser=3\nMaxPendingPerUser=4\n"
        "MaxJobs=1000000\nMaxOutputBytes=1024\nKeepSeconds=7\nMaxKeptJobsPerUser=8\n"
        "MaxKeptIdsPerUser=9\nMaxKeptBytesPerUser=1T\nMaxAuditBytesPerMinute=2K\nSandboxMemory=0\n"
        "SandboxTasks=13\nSandboxCpuPercent=14\n",
        NULL);

    g_assert_true(config->approval_timeout == 1 && config->idle_timeout == 2);
    g_assert_true(config->jobs_per_user == 3 && config->pending_per_user == 4);
    g_assert_true(config->jobs == 1000000 && config->output_bytes == 1024);
    g_assert_true(config->keep_seconds == 7 && config->kept_jobs_per_user == 8);
    g_assert_true(config->kept_ids_per_user == 9 && config->kept_bytes_per_user == 1ULL << 40);
    g_assert_true(config->audit_bytes_per_minute == 2048 && config->sandbox_limits.memory == 0);
    g_assert_true(config->sandbox_limits.tasks == 13 && config->sandbox_limits.cpu_percent == 14);
}

static void test_a_bad_value_is_named_with_its_line(void)
{
    static const char *const LINES[] = {
        "Escalator=doas",
        "Escalator=",
        "Escalator=\"sudo\"",
        "AuditText=yes",
        "Path=",
        "Path=bin",
        "Path=/bin:",
        "Path=/bin::/sbin",
        "Path=/bin;/sbin",
        "Path=/bin /sbin",
        "Path=/bin # ours",
        "AllowEnvironment=*",
        "AllowEnvironment=A*B",
        "AllowEnvironment=A=1",
        "SecretEnvironment=APP_*",
        "SecretEnvironment=LD_PRELOAD",
        "SecretEnvironment=PATH",
        "MaxJobs=0",
        "MaxJobs=-1",
        "MaxJobs=1000001",
        "MaxJobs=1K",
        "MaxJobs=1,000",
        "MaxJobs=0x10",
        "MaxJobs=18446744073709551617",
        "ApprovalTimeout=5m",
        "ApprovalTimeout=2592001",
        "MaxOutputBytes=1023",
        "MaxOutputBytes=1.5M",
        "MaxOutputBytes=M",
        "MaxOutputBytes=64MB",
        "MaxOutputBytes=16777217T",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(LINES); i++) {
        g_autofree char *text = g_strconcat("[Broker]\r\n\r\n", LINES[i], NULL);
        g_autofree char *message = g_strdup_printf("line 3: %.*s must be *, not \"*",
                                                   (int)strcspn(LINES[i], "="), LINES[i]);

        assert_refused(text, message);
    }
}

static void test_a_line_that_is_not_understood_is_an_error(void)
{
    assert_refused("MaxJobs=1", "line 1: settings belong under [Broker]; found \"MaxJobs=1\"");
    assert_refused("[broker]\nMaxJobs=1", "line 1: settings belong under [Broker]*");
    assert_refused("[Broker]\r\nMaxJobs=1\r\n\032", "line 3: *; found \"\\x1a\"");
    assert_refused("# ours\n\ufeff[Broker]", "line 2: *; found \"\\ufeff[Broker]\"");
    assert_refused("[Broker]\n[Other]", "line 2: expected Key=value*");
    assert_refused("[Broker]\nMaxJobs 1", "line 2: expected Key=value*");
    assert_refused("[Broker]\nmaxjobs=1", "line 2: unknown key \"maxjobs\"*");
    assert_refused("[Broker]\nPath[de]=/bin", "line 2: unknown key \"Path[de]\"*");
    assert_refused("[Broker]\nMaxJobs=1\n[Broker]\nMaxJobs=1", "line 4: MaxJobs is set twice*");
    assert_refused("[Broker]\nMaxJobs=1 # few", "line 2: *comment on a line of its own");
    assert_refused("[Broker]\nPath=/caf\xE9", "line 2: this is not UTF-8*");
}

static void assert_load_fails(const char *path, const char *message)
{
    g_autoptr(GError) error = NULL;

    g_assert_null(pb_config_load(path, &error));
    pbt_assert_error(error, PB_ERROR_FAILED, message);
}

static void assert_loads(const char *path, guint64 jobs)
{
    g_autoptr(PbConfig) config = pb_config_load(path, NULL);

    g_assert_nonnull(config);
    g_assert_cmpuint(config->jobs, ==, jobs);
}

static void load_files(void)
{
    pbt_scratch_write("/", "etc/a.conf", "[Broker]\nMaxJobs=3\n", -1);
    pbt_scratch_write("/", "etc/wide.conf", "#\0\n\0[\0", 6);
    pbt_scratch_write("/", "etc/padded.conf", "[Broker]\n\0\0", 11);
    assert_loads("/etc/a.conf", 3);
    assert_load_fails("/etc/padded.conf", "*: line 2, column 1: a NUL byte; remove it");
    assert_loads("/etc/absent.conf", 512);
    assert_load_fails("/etc/wide.conf", "/etc/wide.conf: *UTF-16*");
    assert_load_fails("/etc", "/etc: cannot be read*");
    g_assert_no_errno(chmod("/etc/a.conf", 0664));
    assert_load_fails("/etc/a.conf", "/etc/a.conf: somebody other than root can change it*");
    g_assert_no_errno(chmod("/etc/a.conf", 0644));
    g_assert_no_errno(chmod("/etc", 0777));
    assert_load_fails("/etc/a.conf", "*somebody other than root*");
    assert_load_fails("/etc/absent.conf", "*somebody other than root*");
}

static void test_only_a_file_that_root_alone_can_change_is_loaded(void)
{
    pbt_in_private_root(0, load_files);
}

static void test_a_client_sees_the_path_that_the_broker_uses(void)
{
    static const char *const texts[] = {SETTINGS("\n"), SETTINGS("\r"),
                                        "\xEF\xBB\xBF" SETTINGS("\r\n")};
    g_autofree char *file = NULL;

    close(g_file_open_tmp(NULL, &file, NULL));
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(PbConfig) config = pb_config_parse(texts[i], NULL);
        g_autofree char *path = NULL;

        g_assert_true(g_file_set_contents(file, texts[i], -1, NULL));
        path = pb_setting_peek(file, "Path");
        g_assert_cmpstr(path, ==, config->path);
    }
    g_assert_true(g_file_set_contents(file, "[Broker]\n#Path=/bin\n", -1, NULL));
    g_assert_null(pb_setting_peek(file, "Path"));
    unlink(file);
    g_assert_null(pb_setting_peek(file, "Path"));
}

static gboolean can_be_secret(const char *key)
{
    g_autofree char *marked = g_strconcat(PB_SECRET_MARK, key, NULL);

    return pb_environment_is_secret(key, (const char *const[]){marked, NULL});
}

static void test_no_variable_that_loads_code_can_be_a_secret(void)
{
    static const char *const KEYS[] = {
        "LD_PRELOAD",
        "LD_LIBRARY_PATH",
        "LD_AUDIT",
        "GCONV_PATH",
        "BASH_ENV",
        "ENV",
        "PATH",
        "PYTHONPATH",
        "PERL5OPT",
        "RUBYOPT",
        "NODE_OPTIONS",
        "JAVA_TOOL_OPTIONS",
        "GIT_SSH_COMMAND",
        "EDITOR",
        "SSH_ASKPASS",
        "BORG_PASSCOMMAND",
        "RESTIC_PASSWORD_COMMAND",
    };

    g_assert_true(can_be_secret("SITE_TOKEN"));
    for (gsize i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        if (can_be_secret(KEYS[i]))
            g_test_fail_printf("%s can be a secret", KEYS[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/config/the-shipped-file-shows-the-defaults",
                    test_the_shipped_file_shows_the_defaults);
    g_test_add_func("/config/settings-read-alike-from-any-editor",
                    test_settings_read_alike_from_any_editor);
    g_test_add_func("/config/a-client-sees-the-path-that-the-broker-uses",
                    test_a_client_sees_the_path_that_the_broker_uses);
    g_test_add_func("/config/each-number-reaches-its-own-field",
                    test_each_number_reaches_its_own_field);
    g_test_add_func("/config/a-bad-value-is-named-with-its-line",
                    test_a_bad_value_is_named_with_its_line);
    g_test_add_func("/config/a-line-that-is-not-understood-is-an-error",
                    test_a_line_that_is_not_understood_is_an_error);
    g_test_add_func("/config/only-a-file-that-root-alone-can-change-is-loaded",
                    test_only_a_file_that_root_alone_can_change_is_loaded);
    g_test_add_func("/config/no-variable-that-loads-code-can-be-a-secret",
                    test_no_variable_that_loads_code_can_be_a_secret);
    return g_test_run();
}
