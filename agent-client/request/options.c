#include "agent-client/request/options.h"

#include "base/error.h"
#include "base/text.h"
#include "build-config.h"

#include <glib/gi18n.h>

static GOptionContext *new_context(PbOptions *options)
{
    const GOptionEntry host[] = {
        {"host", 0, 0, PB_OPTION_TEXT, &options->host, N_("Do it on another host, over OpenSSH"),
         N_("[USER@]HOST")},
        {NULL},
    };
    const GOptionEntry json[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, N_("Print JSON"), NULL},
        {NULL},
    };
    GOptionContext *context = g_option_context_new(options->operands);
    g_autofree char *examples = g_strconcat(_("Examples:"), "\n", _(options->examples), NULL);

    g_option_context_set_summary(context, _(options->summary));
    g_option_context_set_description(context, examples);
    g_option_context_set_main_group(context,
                                    g_option_group_new(NULL, NULL, NULL, options->data, NULL));
    if (options->shared)
        g_option_context_add_main_entries(context, options->shared, GETTEXT_PACKAGE);
    if (options->entries)
        g_option_context_add_main_entries(context, options->entries, GETTEXT_PACKAGE);
    if (options->has_json)
        g_option_context_add_main_entries(context, json, GETTEXT_PACKAGE);
    g_option_context_add_main_entries(context, host, GETTEXT_PACKAGE);
    return context;
}

/* GOption takes the next word as the value of "--name", and of a letter in a group such as "-ab".
 */
static gboolean takes_value(const GOptionEntry *entries, const char *word)
{
    for (const GOptionEntry *entry = entries; entry && entry->long_name && *word == '-'; entry++) {
        if (entry->arg != G_OPTION_ARG_NONE && !(entry->flags & G_OPTION_FLAG_NO_ARG) &&
            (word[1] == '-' ? g_str_equal(word + 2, entry->long_name)
                            : entry->short_name && strchr(word, entry->short_name)))
            return TRUE;
    }
    return FALSE;
}

int pb_options_find_end(const PbOptions *options, int argc, char **argv)
{
    int at = 1;

    while (at < argc && !g_str_equal(argv[at], "--")) {
        const char *word = argv[at++];

        at += takes_value(options->entries, word) || takes_value(options->shared, word) ||
              g_str_equal(word, "--host");
    }
    return MIN(at, argc);
}

static char *check_operands(const PbOptions *options)
{
    const int count = (int)g_strv_length(options->words);
    g_autofree char *extra = NULL;

    if (count < options->min_operands)
        return g_strdup_printf(_("%s is missing"), options->operands);
    if (count <= options->max_operands)
        return NULL;
    extra = pb_text_excerpt(options->words[options->max_operands]);
    return g_strdup_printf(_("%s is one argument too many"), extra);
}

gboolean pb_options_parse(PbOptions *options, int argc, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = new_context(options);
    g_autofree char **rest = g_memdup2(argv, (argc + 1) * sizeof *argv);
    g_autofree char *name = g_strconcat("planctl ", argv[0], NULL);
    g_autoptr(GError) refusal = NULL;
    g_autofree char *problem = NULL;

    g_set_prgname(name);
    if (g_option_context_parse(context, &argc, &rest, &refusal)) {
        rest[argc] = NULL;
        options->words = g_strdupv(rest + 1);
        problem = check_operands(options);
    } else {
        problem = g_strdup(refusal->message);
    }
    return !problem ||
           pb_fail(error, PB_ERROR_INVALID_REQUEST, _("%s; see \"%s --help\""), problem, name);
}

void pb_options_clear(PbOptions *options)
{
    g_clear_pointer(&options->host, g_free);
    g_clear_pointer(&options->words, g_strfreev);
}
