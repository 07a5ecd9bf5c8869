#include "plan/language/environment.h"

#include <string.h>

static const char *const BUILTIN[] = {
    "LANG", "LANGUAGE", "LC_*", "TZ", "TERM", "NO_COLOR", "DEBIAN_FRONTEND", "NEEDRESTART_MODE",
    NULL,
};

/* Each is a password or a token, and neither names a file nor makes a program run anything. */
static const char *const SECRETS[] = {
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AZURE_CLIENT_SECRET",
    "B2_ACCOUNT_KEY",
    "BORG_NEW_PASSPHRASE",
    "BORG_PASSPHRASE",
    "CONSUL_HTTP_TOKEN",
    "ETCDCTL_PASSWORD",
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GITLAB_TOKEN",
    "INFLUX_TOKEN",
    "IPMI_PASSWORD",
    "K3S_TOKEN",
    "MYSQL_PWD",
    "NPM_TOKEN",
    "PASSPHRASE",
    "PASSWD",
    "PGPASSWORD",
    "RCLONE_CONFIG_PASS",
    "REDISCLI_AUTH",
    "RESTIC_PASSWORD",
    "SQLCMDPASSWORD",
    "SSHPASS",
    "VAULT_TOKEN",
    NULL,
};

/* The broker vouches for these, so no configuration hands them to a plan. */
static const char *const RESERVED[] = {"PLANBROKER_*", "SUDO_USER", "SUDO_UID", "SUDO_GID", NULL};

static const char *const LOADS_CODE[] = {
    "LD_*",
    "GCONV_PATH",
    "GLIBC_TUNABLES",
    "LOCPATH",
    "BASH_ENV",
    "BASH_FUNC_*",
    "ENV",
    "SHELLOPTS",
    "PS4",
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONSTARTUP",
    "PYTHONINSPECT",
    "PYTHONUSERBASE",
    "PYTHONWARNINGS",
    "PERL5*",
    "PERLLIB",
    "RUBYOPT",
    "RUBYLIB",
    "NODE_OPTIONS",
    "NODE_PATH",
    "LUA_*",
    "PHPRC",
    "PHP_INI_SCAN_DIR",
    "JAVA_TOOL_OPTIONS",
    "_JAVA_OPTIONS",
    "CLASSPATH",
    "GIO_EXTRA_MODULES",
    "GIO_MODULE_DIR",
    "GTK_MODULES",
    "OPENSSL_CONF",
    "OPENSSL_MODULES",
    "GIT_SSH*",
    "GIT_CONFIG*",
    "GIT_EXEC_PATH",
    "GIT_EXTERNAL_DIFF",
    "GIT_EDITOR",
    "GIT_PAGER",
    "GIT_ASKPASS",
    "APT_CONFIG",
    "TAR_OPTIONS",
    "RSYNC_RSH",
    "EDITOR",
    "VISUAL",
    "PAGER",
    "SYSTEMD_EDITOR",
    "SYSTEMD_PAGER",
    "LESSOPEN",
    NULL,
};

/* Each makes only one program run code, so these are harmless around a sandbox. */
static const char *const STEERS_A_PROGRAM[] = {
    "LESSCLOSE",
    "MANPAGER",
    "MANOPT",
    "SYSTEMD_LESS",
    "SUDO_EDITOR",
    "SUDO_ASKPASS",
    "SSH_ASKPASS",
    "GIT_SEQUENCE_EDITOR",
    "GIT_PROXY_COMMAND",
    "GIT_TEMPLATE_DIR",
    "GIT_ALLOW_PROTOCOL",
    "RSYNC_CONNECT_PROG",
    "BORG_RSH",
    "BORG_PASSCOMMAND",
    "RESTIC_PASSWORD_COMMAND",
    "ZIPOPT",
    "PSQLRC",
    "WGETRC",
    "JDK_JAVA_OPTIONS",
    "RUSTC_WRAPPER",
    "PIP_CONFIG_FILE",
    "ANSIBLE_CONFIG",
    "MODPROBE_OPTIONS",
    NULL,
};

static gboolean matches(const char *key, gsize length, const char *const *patterns)
{
    for (gsize i = 0; patterns && patterns[i]; i++) {
        const gsize fixed = strcspn(patterns[i], "*");

        if ((patterns[i][fixed] ? length >= fixed : length == fixed) &&
            strncmp(key, patterns[i], fixed) == 0)
            return TRUE;
    }
    return FALSE;
}

gboolean pb_environment_is_name(const char *key)
{
    for (const char *at = key; *at; at++) {
        if (!g_ascii_isalnum(*at) && *at != '_')
            return FALSE;
    }
    return key[0] != '\0' && !g_ascii_isdigit(key[0]);
}

/* libc, terminfo and debconf all join such values to a directory of their own. */
static gboolean names_a_file(const char *key, const char *value)
{
    if (strstr(value, ".."))
        return TRUE;
    if (!g_str_equal(key, "TZ"))
        return strchr(value, '/') != NULL;
    return value[strspn(value, ":")] == '/' || value[strspn(value, ":")] == '.';
}

gboolean pb_environment_is_builtin(const char *key, const char *value)
{
    return !g_str_equal(key, "PATH") && !pb_environment_check(key, value, NULL);
}

const char *pb_environment_check(const char *key, const char *value, const char *const *additions)
{
    const gsize length = strlen(key);

    if (!pb_environment_is_name(key))
        return "is not a variable's name; use letters, digits and \"_\"";
    if (matches(key, length, RESERVED))
        return "is set by the broker; remove it";
    if (matches(key, length, BUILTIN))
        return names_a_file(key, value) ? "may not name a file; give a plain value" : NULL;
    if (g_str_equal(key, "PATH") || matches(key, length, additions))
        return NULL;
    return "may not be set by a plan; run \"env KEY=value PROGRAM\" instead, or ask an "
           "administrator to add it to AllowEnvironment";
}

/* Calling a variable a secret must not hide what it makes a program do. */
gboolean pb_environment_is_secret(const char *key, const char *const *additions)
{
    g_autofree char *marked = g_strconcat(PB_SECRET_MARK, key, NULL);
    const gsize length = strlen(key);

    return pb_environment_is_name(key) && !g_str_equal(key, "PATH") &&
           !matches(key, length, RESERVED) && !matches(key, length, BUILTIN) &&
           !pb_environment_loads_code(key) &&
           (matches(key, length, SECRETS) || (additions && g_strv_contains(additions, marked)));
}

gboolean pb_environment_fits_sandbox(const char *assignment)
{
    return !matches(assignment, strcspn(assignment, "="), LOADS_CODE);
}

gboolean pb_environment_loads_code(const char *assignment)
{
    return !pb_environment_fits_sandbox(assignment) ||
           matches(assignment, strcspn(assignment, "="), STEERS_A_PROGRAM);
}
