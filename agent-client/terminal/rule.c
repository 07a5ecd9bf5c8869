#include "agent-client/terminal/rule.h"

#include "base/lookup.h"
#include "base/text.h"

#include <glib/gi18n.h>
#include <string.h>

#define MATCHING                                                                                   \
    "    ];\n\n"                                                                                   \
    "    function matches(step) {\n"                                                               \
    "        return step.actions.indexOf(action.id) >= 0 &&\n"                                     \
    "            Object.keys(step.details).every(function (name) {\n"                              \
    "                return action.lookup(name) === step.details[name];\n"                         \
    "            });\n"                                                                            \
    "    }\n\n"

enum {
    FIRST_ASTRAL = 0x10000,
};

static gboolean has_flag(JsonObject *step, const char *flag)
{
    g_auto(GStrv) flags = pb_lookup_strings(step, "flags");

    return g_strv_contains((const char *const *)flags, flag);
}

/* polkit's interpreter never finds such a character in a detail equal to one in a rule. */
static gboolean has_astral(const char *text)
{
    while (*text && g_utf8_get_char(text) < FIRST_ASTRAL)
        text = g_utf8_next_char(text);
    return *text != '\0';
}

static const char *find_unfit_detail(JsonObject *details)
{
    g_autoptr(GList) names = json_object_get_members(details);

    for (const GList *name = names; name; name = name->next) {
        if (g_str_has_prefix(name->data, "env.") && pb_lookup_is(details, name->data, "(secret)"))
            return _("a rule cannot see the value of a secret variable");
        if (has_astral(pb_lookup_string(details, name->data)))
            return _("polkit cannot compare one of its characters");
    }
    return NULL;
}

static const char *find_gap_in_input(JsonObject *details)
{
    if (pb_lookup_is(details, "class", "inspect") || !*pb_lookup_string(details, "command_line") ||
        pb_lookup_is(details, "stdin", "none"))
        return NULL;
    return pb_lookup_is(details, "stdin", "requester")
               ? _("a rule cannot see its input; if it needs none, run it with </dev/null")
               : _("a rule cannot see its input");
}

/* Why no rule can cover the step, or NULL. */
static const char *find_gap(JsonObject *step)
{
    JsonObject *details = pb_lookup_object(step, "details");
    const char *unfit = details ? find_unfit_detail(details) : NULL;

    /* An entry without details would match every step. */
    if (!details || json_object_get_size(details) == 0)
        return _("the broker did not keep its details: the plan is too large, or older");
    if (pb_lookup_is(step, "decision", "deny"))
        return _("an earlier rule denies it");
    if (json_object_has_member(step, "template"))
        return _("it holds a value that is known only as it runs");
    if (has_flag(step, "opaque"))
        return _("it is opaque, so its words do not tell what runs");
    if (has_flag(step, "changeable"))
        return _("it is changeable, so somebody else decides what runs");
    if (has_flag(step, "late"))
        return _("its program was not there yet; make the rule from a later job");
    if (has_flag(step, "sandboxed"))
        return _("a rule cannot see what its workspace holds");
    if (json_object_has_member(step, "operation") && !pb_lookup_is(step, "operation", "glob"))
        return _("a rule cannot see the text or the items of a file operation");
    return unfit ? unfit : find_gap_in_input(details);
}

/* polkit is asked about all of these together, as the plan's computing. */
static gboolean computes(JsonObject *step, const PbPreview *preview)
{
    return pb_lookup_is(step, "operation", "print") ||
           pb_lookup_is(step, "operation", "read-line") ||
           (pb_lookup_is(step, "operation", "glob") && !has_flag(step, "sandboxed") &&
            pb_lookup_is(step, "user", preview->requester));
}

static gboolean may_cover_computing(JsonObject *computing)
{
    return pb_lookup_is(pb_lookup_object(computing, "details"), "class", "inspect");
}

GStrv pb_rule_list_gaps(const PbPreview *preview)
{
    g_autoptr(GPtrArray) steps = pb_lookup_objects(preview->json, "steps");
    g_autoptr(GPtrArray) files = pb_lookup_objects(preview->json, "files");
    JsonObject *computing = pb_lookup_object(preview->json, "computing");
    GPtrArray *gaps = g_ptr_array_new_null_terminated(1, NULL, TRUE);

    for (guint i = 0; i < steps->len; i++) {
        const char *gap = computes(steps->pdata[i], preview) ? NULL : find_gap(steps->pdata[i]);

        if (gap)
            g_ptr_array_add(gaps,
                            g_strdup_printf(_("step %d: %s"),
                                            (int)pb_lookup_int(steps->pdata[i], "step", 0), gap));
    }
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *path = pb_text_quote(pb_lookup_string(files->pdata[i], "path"));

        g_ptr_array_add(gaps, g_strdup_printf(_("file %s: a rule cannot see which step reads or "
                                                "writes it"),
                                              path));
    }
    if (json_object_has_member(preview->json, "restores"))
        g_ptr_array_add(
            gaps,
            g_strdup(_("keeping and restoring files: a rule cannot see what would be put back")));
    if (computing && !may_cover_computing(computing))
        g_ptr_array_add(gaps, g_strdup(_("printing and values: a rule cannot see which file names "
                                         "they match")));
    return (GStrv)g_ptr_array_free(gaps, FALSE);
}

/* Printable ASCII stays, but for the characters in `special`. */
static void append_ascii(GString *out, const char *text, const char *special)
{
    for (; *text; text = g_utf8_next_char(text)) {
        if (!g_ascii_isprint(*text))
            g_string_append_printf(out, "\\u%04x", g_utf8_get_char(text));
        else
            g_string_append_printf(out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

static void append_string(GString *out, const char *text)
{
    append_ascii(g_string_append_c(out, '"'), text, "\"\\");
    g_string_append_c(out, '"');
}

/* Takes `line`. */
static void add_comment(GString *out, char *line)
{
    append_ascii(g_string_append(out, *line ? "// " : "//"), line, "");
    g_string_append_c(out, '\n');
    g_free(line);
}

static void add_entry(GString *out, JsonObject *checked)
{
    JsonObject *details = pb_lookup_object(checked, "details");
    g_autoptr(GList) names = g_list_sort(json_object_get_members(details), (GCompareFunc)strcmp);
    g_auto(GStrv) actions = pb_lookup_strings(checked, "actions");

    g_string_append(out, "        {actions: [");
    for (gsize i = 0; actions[i]; i++)
        append_string(g_string_append(out, i > 0 ? ", " : ""), actions[i]);
    g_string_append(out, "], details: {\n");
    for (const GList *name = names; name; name = name->next) {
        append_string(g_string_append(out, "            "), name->data);
        append_string(g_string_append(out, ": "), pb_lookup_string(details, name->data));
        g_string_append(out, name->next ? ",\n" : "}},\n");
    }
}

static char *describe_step(JsonObject *step)
{
    JsonObject *details = pb_lookup_object(step, "details");
    g_autofree char *directory = pb_text_quote(pb_lookup_string(details, "cwd"));
    const gboolean is_glob = pb_lookup_is(step, "operation", "glob");

    return g_strdup_printf("  %d. as %s in %s: %s%s", (int)pb_lookup_int(step, "step", 0),
                           pb_lookup_string(step, "user"), directory, is_glob ? "{glob} " : "",
                           pb_lookup_string(details, is_glob ? "patterns" : "command_line"));
}

static void add_advice(GString *out, const PbPreview *preview, const char *job)
{
    g_auto(GStrv) gaps = pb_rule_list_gaps(preview);
    g_autofree char *path = pb_rule_make_path(job);

    add_comment(out, g_strdup(""));
    add_comment(out, g_strdup(_("Each is allowed by itself, at any time, and its output goes to "
                                "that user.")));
    add_comment(out, g_strdup(_("Whoever can change a file that one of them reads can steer it.")));
    for (gsize i = 0; gaps[i]; i++)
        add_comment(out, g_strdup_printf(_("Not covered: %s."), gaps[i]));
    add_comment(out, g_strdup(""));
    add_comment(out,
                g_strdup_printf(_("Install it as %s, so that your own rules come first."), path));
}

char *pb_rule_write(const PbPreview *preview, const char *job)
{
    g_autoptr(GPtrArray) steps = pb_lookup_objects(preview->json, "steps");
    JsonObject *computing = pb_lookup_object(preview->json, "computing");
    g_autoptr(GString) entries = g_string_new(NULL);
    g_autoptr(GString) out = g_string_new(NULL);

    add_comment(out, g_strdup_printf(_("Lets %s run these steps of job %s without a question:"),
                                     preview->requester, job));
    for (guint i = 0; i < steps->len; i++) {
        if (computes(steps->pdata[i], preview) || find_gap(steps->pdata[i]))
            continue;
        add_comment(out, describe_step(steps->pdata[i]));
        add_entry(entries, steps->pdata[i]);
    }
    if (entries->len == 0)
        return NULL;
    if (may_cover_computing(computing)) {
        add_comment(out, g_strconcat("  ", _("and print any text, and work out values."), NULL));
        add_entry(entries, computing);
    }
    add_advice(out, preview, job);
    g_string_append_printf(out,
                           "polkit.addRule(function (action, subject) {\n    var steps = [\n%s%s",
                           entries->str, MATCHING);
    append_string(g_string_append(out, "    return subject.user === "), preview->requester);
    g_string_append(out, " && steps.some(matches) ?\n"
                         "        polkit.Result.YES : polkit.Result.NOT_HANDLED;\n});\n");
    return g_string_free(g_steal_pointer(&out), FALSE);
}

char *pb_rule_make_path(const char *job)
{
    return g_strdup_printf("/etc/polkit-1/rules.d/zz-planbroker-%s.rules", job);
}
