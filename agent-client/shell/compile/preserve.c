#include "agent-client/shell/compile/preserve.h"

#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "base/text.h"
#include "plan/language/environment.h"

#include <string.h>

enum {
    MAX_PLAIN_BYTES = 200,
};

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* As it is shipped, sudo lets the locale and the terminal's type through, and nothing else. */
static gboolean survives_sudo(const char *name)
{
    return g_str_has_prefix(name, "LC_") || PB_IS_ONE_OF(name, "LANG", "LANGUAGE", "TERM", "TZ");
}

static gboolean is_of_session(const char *name)
{
    return matches("^((SSH|XDG|DBUS|SUDO|PLANBROKER|GPG|GNOME|KDE|VTE|TMUX|WAYLAND|SYSTEMD|JOURNAL|"
                   "LESS|HIST)[A-Z_]*|"
                   "USER|LOGNAME|SHELL|MAIL|DISPLAY|XAUTHORITY|LS_COLORS|COLORTERM|MOTD_SHOWN|"
                   "INVOCATION_ID|PS[0-3])$",
                   name);
}

/* By its name, by a password in a URL, or by a long run of letters and digits. */
static gboolean looks_secret(const char *name, const char *value)
{
    return matches("KEY|TOKEN|SECRET|PASS|PWD|(^|_)(PW|PAT|PIN|DSN)($|_)|CRED|AUTH|COOKIE|PRIVATE|"
                   "SESSION|SALT|WEBHOOK",
                   name) ||
           strlen(value) > MAX_PLAIN_BYTES ||
           matches("://[^/]*@|pass(wor)?d=|(?=[a-z]*[0-9])[a-z0-9]{20}", value);
}

static gboolean is_safe(const PbScope *scope, const PbVariable *variable)
{
    const char *value = variable->value;

    if (!value || !g_utf8_validate(value, -1, NULL) || pb_text_find_refused(value))
        return FALSE;
    if (pb_environment_is_secret(variable->name, scope->compiler->secrets))
        return TRUE;
    return !pb_environment_loads_code(variable->name) && !is_of_session(variable->name) &&
           !looks_secret(variable->name, value);
}

void pb_preserve_variables(const PbScope *scope, const PbState *environment,
                           const PbSudoOptions *options, PbState *inner)
{
    const GPtrArray *variables = pb_state_list(scope, environment);

    for (guint i = 0; i < variables->len && !scope->compiler->error; i++) {
        const PbVariable *variable = variables->pdata[i];
        const char *name = variable->name;
        const PbVariable *given = pb_state_find(inner, name);
        const gboolean named =
            g_ptr_array_find_with_equal_func(options->preserved, name, g_str_equal, NULL);

        /* sudo's secure_path wins over all of these. */
        if (!variable->exported || g_str_equal(name, "PATH") ||
            (variable->attributes & PB_ATTRIBUTE_ARRAY) ||
            (options->sets_home && !named && g_str_equal(name, "HOME")))
            continue;
        if (variable->inherited && given && g_strcmp0(given->value, variable->value) == 0)
            continue;
        if (named || (variable->inherited ? options->preserve_all && is_safe(scope, variable)
                                          : options->preserve_all || survives_sudo(name)))
            pb_state_put(scope, inner,
                         (PbVariable){name, NULL, TRUE, FALSE,
                                      variable->unsure || variable->may_be_outer,
                                      .term = variable->term});
    }
}
