/* What planctl reads from another host or from an agent. The first line names the parser. No
 * control character gets through to what is printed, and what is accepted reads back the same. */
#include "agent-client/connection/relay.h"
#include "agent-client/request/grant.h"
#include "agent-client/request/pack.h"
#include "agent-client/setup/hook.h"
#include "agent-client/shell/syntax/sudo-options.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/rule.h"
#include "agent-client/terminal/verdicts.h"
#include "base/lookup.h"
#include "base/scan.h"
#include "plan/language/bounds.h"
#include "tests/fuzz/choice.h"
#include "tests/unit/plans.h"

#include <string.h>

enum {
    COLUMNS = 40,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void assert_view(PbView *view)
{
    const GPtrArray *lines = pb_view_get_lines(view);

    for (guint i = 0; i < lines->len; i++) {
        pbt_assert_printable(lines->pdata[i], FALSE);
        g_assert_cmpint(g_utf8_strlen(lines->pdata[i], -1), <=, COLUMNS);
    }
}

/* As --json prints it. */
static void assert_json(JsonObject *object)
{
    g_autofree char *text = pb_json_object_to_text(object);

    pbt_assert_printable(text, FALSE);
}

static void check_result(char *text, gsize length)
{
    g_autoptr(PbSnapshot) result = pb_snapshot_parse(text, NULL);
    g_autoptr(PbView) view = pb_view_new(COLUMNS, FALSE);
    g_autoptr(GPtrArray) grants = g_ptr_array_new();

    if (!result)
        return;

    g_auto(GStrv) problems = pb_report_problems(result, PB_AUDIENCE_TOOL);
    g_autofree char *created = pb_report_time(result->created, "%F %T");
    for (gsize i = 0; problems[i]; i++)
        pb_view_add_line(view, PB_STYLE_PLAIN, "%s %s", created, problems[i]);
    g_ptr_array_add(grants, result);
    pb_verdicts_add_grants(view, grants);
    assert_view(view);
    assert_json(result->json);
}

/* Outside its comments and strings, a rule has only planctl's own words, and its braces match. */
static void assert_rule(const char *rule)
{
    g_autofree char *code = NULL;
    static GRegex *inert;
    int depth = 0;

    if (!inert)
        inert = g_regex_new("^//.*|\"(?:[^\"\\\\\\n]++|\\\\.)*+\"", G_REGEX_MULTILINE, 0, NULL);
    g_assert_true(g_str_is_ascii(rule));
    pbt_assert_printable(rule, TRUE);
    code = g_regex_replace_literal(inert, rule, -1, 0, "", 0, NULL);
    g_assert_null(strpbrk(code, "\"'\\/"));
    for (const char *at = code; *at; at++)
        depth += (*at == '{') - (*at == '}');
    g_assert_cmpint(depth, ==, 0);
    g_assert_null(strstr(code, "details: {\n}")); /* which would match any step */
}

static void assert_rows(const PbRows *rows)
{
    g_autofree char *json = pb_rows_to_json(rows, G_MAXSIZE);
    g_autofree char *wrapped = g_strdup_printf("{\"rows\":%s}", json);
    g_autoptr(PbPreview) again = pb_preview_parse(wrapped, NULL);
    g_autofree char *text = pb_rows_to_text(rows);
    g_autofree char *text_again = pb_rows_to_text(again->rows);

    g_assert_cmpstr(text_again, ==, text);
}

static void check_preview(char *text, gsize length)
{
    g_autoptr(PbPreview) preview = pb_preview_parse(text, NULL);
    g_autoptr(PbView) view = pb_view_new(COLUMNS, FALSE);
    g_autoptr(PbView) coloured = pb_view_new(0, TRUE);

    if (!preview)
        return;

    g_autofree char *needs = pb_verdicts_tell_needs(preview);
    g_autofree char *rule = pb_rule_write(preview, "abcdefgh");
    g_auto(GStrv) gaps = pb_rule_list_gaps(preview);
    pb_view_add_preview(view, preview);
    pb_view_add_preview(coloured, preview);
    assert_view(view);
    assert_json(preview->json);
    assert_rows(preview->rows);
    pbt_assert_printable(needs ? needs : "", FALSE);
    for (gsize i = 0; gaps[i]; i++)
        pbt_assert_printable(gaps[i], FALSE);
    if (rule)
        assert_rule(rule);
}

static void check_words(char *text, gsize length)
{
    g_auto(GStrv) words = pb_relay_unpack_words(text);
    g_autofree char *packed = words ? pb_relay_pack_words((const char *const *)words) : NULL;
    g_auto(GStrv) again = packed ? pb_relay_unpack_words(packed) : NULL;

    for (const char *at = packed; at && *at; at++)
        g_assert_true(g_ascii_isalnum(*at) || strchr("-,%", *at));
    g_assert_cmpstrv(again, words);
}

/* The bytes of an a{sv}. */
static void check_input(char *bytes, gsize length)
{
    g_autoptr(GVariant) raw = g_variant_ref_sink(
        g_variant_new_from_data(G_VARIANT_TYPE_VARDICT, bytes, length, FALSE, NULL, NULL));
    g_autoptr(GVariant) sent = g_variant_get_normal_form(raw); /* as GDBus gives it */
    g_auto(PbInput) input = {0};
    g_auto(PbInput) again = {0};

    if (!pb_unpack_input(sent, &input, NULL))
        return;

    g_autoptr(GVariant) packed = g_variant_ref_sink(pb_pack_input(&input));
    g_assert_true(pb_unpack_input(packed, &again, NULL));

    g_autofree char *hash = pb_pack_hash_input(&input);
    g_autofree char *hash_again = pb_pack_hash_input(&again);
    g_assert_cmpstr(hash_again, ==, hash);
}

/* An answer allows nothing, and a command that it rewrites still ends in the agent's own. */
static void assert_answer(const char *text, JsonObject *event)
{
    g_autoptr(JsonNode) node = pb_scan_json(text, strlen(text), NULL);

    g_assert_nonnull(node);
    pbt_assert_printable(text, TRUE);

    JsonObject *answer = json_node_get_object(node);
    JsonObject *specific = pb_lookup_object(answer, "hookSpecificOutput");
    JsonObject *rewritten = pb_lookup_object(specific, "tool_input");
    g_assert_false(pb_lookup_is(answer, "permission", "allow"));
    g_assert_false(pb_lookup_is(specific, "permissionDecision", "allow"));
    g_assert_true(
        !rewritten ||
        g_str_has_suffix(pb_lookup_string(rewritten, "command"),
                         pb_lookup_string(pb_lookup_object(event, "tool_input"), "command")));
}

static void check_hook(char *text, gsize length)
{
    g_autoptr(JsonNode) node = pb_scan_json(text, length, NULL);
    JsonObject *event = node && JSON_NODE_HOLDS_OBJECT(node) ? json_node_get_object(node) : NULL;

    /* With this, or with an agent's sandbox setting, the hook would open files. */
    g_unsetenv("CLAUDE_ENV_FILE");
    for (const PbAgent *row = PB_AGENTS; node && row->name; row++) {
        PbAgent agent = *row;

        agent.sandbox = NULL;

        g_autofree char *answer = pb_hook_answer(&agent, event, NULL);
        if (*answer)
            assert_answer(answer, event);
    }
}

/* One argument on each line. The command is the rest of them, and the identity has no more in it
 * than the user and the group. */
static void check_sudo(char *text, gsize length)
{
    g_auto(GStrv) words = g_strsplit(text, "\n", -1);
    const char *const *arguments = (const char *const *)words;
    g_autoptr(GError) error = NULL;
    g_autoptr(PbSudoOptions) options = pb_sudo_options_parse(arguments, &error);

    if (!options) {
        pbt_assert_printable(error->message, FALSE);
        return;
    }
    g_assert_true(options->command >= arguments &&
                  options->command <= arguments + g_strv_length(words));
    g_assert_true(options->action != PB_SUDO_RUN || *options->command || options->shell);
    g_assert_true(!pb_sudo_options_is_probe(options) ||
                  g_strv_length((GStrv)options->command) <= 1);

    g_auto(GStrv) parts = g_strsplit(options->identity, ":", -1);
    g_assert_cmpstr(parts[0], ==, options->user ? options->user : options->group ? "" : "root");
    g_assert_cmpstr(parts[1], ==, options->group);
}

static void check_time(char *text, gsize length)
{
    g_autoptr(GError) error = NULL;
    guint seconds = 0;
    guint again = 0;

    if (!pb_grant_parse_time(text, &seconds, &error)) {
        pbt_assert_printable(error->message, FALSE);
        return;
    }

    g_autofree char *shown = pb_view_format_seconds(seconds);
    g_assert_true(seconds > 0 && seconds <= PB_MAX_GRANT_SECONDS);
    if (strchr(shown, 'd')) /* which is no unit for a grant */
        return;
    g_assert_true(pb_grant_parse_time(shown, &again, NULL));
    g_assert_cmpuint(again, ==, seconds);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const PbtChoice CHOICES[] = {
        {"hook", check_hook},       {"input", check_input},
        {"preview", check_preview}, {"result", check_result},
        {"sudo", check_sudo},       {"time", check_time},
        {"words", check_words},     {NULL},
    };

    return pbt_choice_run(CHOICES, data, size);
}
