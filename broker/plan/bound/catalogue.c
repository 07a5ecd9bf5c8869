#include "plan/bound/catalogue.h"

#include <limits.h>
#include <string.h>

#define SERVICE_SCRIPTS "/etc/init.d/"

enum {
    MAX_CLUSTER_LETTERS = 5, /* "-euxc" is options to an unknown program, and "-recursive" is not */
};

const PbCatalogueRow *const PB_CATALOGUE[] = {
    PB_CATALOGUE_WRAPPERS, PB_CATALOGUE_LANGUAGES, PB_CATALOGUE_PACKAGES, PB_CATALOGUE_BUILDING,
    PB_CATALOGUE_FILES,    PB_CATALOGUE_SYSTEM,    PB_CATALOGUE_NETWORK,  NULL,
};

static const char *const PREFIXES[] = {"gnu", "uu-", "uu_", "bsd-", "bsd", NULL};
static const char *const SUFFIXES[] = {
    ".ws",     "-rs",     ".real", ".distrib",          ".orig",
    ".static", "-static", "-dbg",  "-x86_64-linux-gnu", "-aarch64-linux-gnu",
    NULL,
};

static GHashTable *index_rows(void)
{
    GHashTable *rows = g_hash_table_new(g_str_hash, g_str_equal);

    for (const PbCatalogueRow *const *part = PB_CATALOGUE; *part; part++) {
        for (const PbCatalogueRow *row = *part; row->names; row++) {
            g_autofree char **names = g_strsplit(row->names, " ", -1);

            for (gsize i = 0; names[i]; i++)
                g_hash_table_insert(rows, names[i], (gpointer)row);
        }
    }
    return rows;
}

static const PbCatalogueRow *find_exactly(const char *name)
{
    static GHashTable *rows;
    static gsize indexed;

    if (g_once_init_enter(&indexed)) {
        rows = index_rows();
        g_once_init_leave(&indexed, TRUE);
    }
    return g_hash_table_lookup(rows, name);
}

/* Cuts `name` short as it goes. */
static const PbCatalogueRow *find_without_endings(char *name)
{
    const PbCatalogueRow *row = find_exactly(name);

    for (const char *const *suffix = SUFFIXES; !row && *suffix; suffix++) {
        if (g_str_has_suffix(name, *suffix)) {
            name[strlen(name) - strlen(*suffix)] = '\0';
            row = find_exactly(name);
        }
    }
    for (gsize end = strlen(name); !row && end > 0 && strchr("0123456789.-", name[end - 1]);) {
        name[--end] = '\0';
        row = find_exactly(name);
    }
    return row;
}

const PbCatalogueRow *pb_catalogue_find(const char *program)
{
    const char *slash = strrchr(program, '/');
    char name[NAME_MAX + 1];

    if (g_strlcpy(name, slash ? slash + 1 : program, sizeof name) >= sizeof name)
        return NULL;

    const PbCatalogueRow *row = find_without_endings(name);
    for (const char *const *prefix = PREFIXES; !row && *prefix; prefix++) {
        if (g_str_has_prefix(name, *prefix))
            row = find_exactly(name + strlen(*prefix));
    }
    return row;
}

const PbCatalogueRow *pb_catalogue_find_command(const PbCatalogueRow *row, const char *command)
{
    for (row = row->commands; row && row->names; row++) {
        if (pb_catalogue_matches(row->names, command))
            return row;
    }
    return NULL;
}

const PbCatalogueRow *pb_catalogue_find_command_any_case(const PbCatalogueRow *row,
                                                         const char *command)
{
    for (row = row->commands; row && row->names; row++) {
        if (pb_catalogue_matches_any_case(row->names, command))
            return row;
    }
    return NULL;
}

gboolean pb_catalogue_is_service_script(const char *program, const char *real_name)
{
    return g_str_has_prefix(program, SERVICE_SCRIPTS) &&
           g_strcmp0(program + strlen(SERVICE_SCRIPTS), real_name) == 0;
}

/* A bit for each small letter of a word such as "-lc". */
static guint get_letters(const char *word)
{
    const gsize length = word[0] == '-' ? strspn(word + 1, G_CSET_a_2_z G_CSET_A_2_Z) : 0;
    guint letters = 0;

    for (gsize i = 1; i <= length && length <= MAX_CLUSTER_LETTERS; i++)
        letters |= g_ascii_islower(word[i]) ? 1U << (word[i] - 'a') : 0;
    return letters;
}

gboolean pb_catalogue_finds_inline_code(const char *const *arguments)
{
    guint wanted = 0;
    guint given = 0;

    for (; *arguments && !(wanted & given); arguments++) {
        g_auto(GStrv) words = g_strsplit_set(*arguments, " =", -1);

        for (gsize i = 0; words[i]; i++) {
            const PbCatalogueRow *row = pb_catalogue_find(words[i]);

            wanted |= row && row->inline_code ? get_letters(row->inline_code) : 0;
            given |= get_letters(words[i]);
        }
    }
    return (wanted & given) != 0;
}

typedef int (*Compare)(const char *one, const char *other, gsize length);

static gboolean matches(const char *pattern, gsize length, const char *value, gsize size,
                        Compare compare)
{
    const gboolean open_start = pattern[0] == '*';
    const gboolean open_end = length > 1 && pattern[length - 1] == '*';
    const gsize fixed = length - open_start - open_end;

    if (size < fixed)
        return FALSE;

    const gsize last = open_start ? size - fixed : 0;
    for (gsize at = open_end ? 0 : size - fixed; at <= last; at++) {
        if (compare(value + at, pattern + open_start, fixed) == 0)
            return TRUE;
    }
    return FALSE;
}

static gboolean matches_any(const char *patterns, const char *value, Compare compare)
{
    const gsize size = strlen(value);

    while (patterns && *patterns) {
        const gsize length = strcspn(patterns, " ");

        if (matches(patterns, length, value, size, compare))
            return TRUE;
        patterns += length + (patterns[length] == ' ');
    }
    return FALSE;
}

gboolean pb_catalogue_matches(const char *patterns, const char *value)
{
    return matches_any(patterns, value, strncmp);
}

gboolean pb_catalogue_matches_any_case(const char *patterns, const char *value)
{
    return matches_any(patterns, value, g_ascii_strncasecmp);
}
