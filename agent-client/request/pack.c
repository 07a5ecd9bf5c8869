#include "agent-client/request/pack.h"

#include "base/error.h"

#include <glib/gi18n.h>

typedef enum {
    KIND_TEXT,
    KIND_WORDS,
    KIND_NUMBER, /* a gboolean too */
} Kind;

/* Text travels as bytes, so that the other side is the one place that judges it. */
static const char *const TYPES[] = {[KIND_TEXT] = "ay", [KIND_WORDS] = "aay", [KIND_NUMBER] = "i"};

#define FIELD(member, kind) G_STRINGIFY(member), kind, G_STRUCT_OFFSET(PbInput, member)

typedef struct {
    const char *name;
    Kind kind;
    glong offset;
} Field;

static const Field FIELDS[] = {
    {FIELD(json, KIND_TEXT)},
    {FIELD(argv, KIND_WORDS)},
    {FIELD(script, KIND_TEXT)},
    {FIELD(allow_opaque, KIND_NUMBER)},
    {FIELD(user, KIND_TEXT)},
    {FIELD(cwd, KIND_TEXT)},
    {FIELD(reason, KIND_TEXT)},
    {FIELD(label, KIND_TEXT)},
    {FIELD(id, KIND_TEXT)},
    {FIELD(fallback_id, KIND_TEXT)},
    {FIELD(timeout, KIND_NUMBER)},
    {FIELD(no_ask, KIND_NUMBER)},
    {FIELD(forward_stdin, KIND_NUMBER)},
    {FIELD(allow_background, KIND_NUMBER)},
    {FIELD(sandbox, KIND_TEXT)},
    {FIELD(network, KIND_NUMBER)},
    {FIELD(memory, KIND_TEXT)},
    {FIELD(cpu_percent, KIND_NUMBER)},
    {FIELD(tasks, KIND_NUMBER)},
    {FIELD(keep, KIND_WORDS)},
    {FIELD(atomic, KIND_NUMBER)},
    {FIELD(after_undo, KIND_TEXT)},
    {FIELD(confirm, KIND_NUMBER)},
    {FIELD(terminal, KIND_TEXT)},
    {FIELD(reads_profiles, KIND_NUMBER)},
};

/* NULL for a field that is not set. */
static GVariant *pack_field(const Field *field, const void *member)
{
    const char *const *text = member;
    const char *const *const *words = member;
    const int *number = member;

    switch (field->kind) {
    case KIND_TEXT:
        return *text ? g_variant_new_bytestring(*text) : NULL;
    case KIND_WORDS:
        return *words ? g_variant_new_bytestring_array(*words, -1) : NULL;
    case KIND_NUMBER:
        return *number ? g_variant_new_int32(*number) : NULL;
    }
    return NULL;
}

GVariant *pb_pack_input(const PbInput *input)
{
    GVariantBuilder packed = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);

    for (gsize i = 0; i < G_N_ELEMENTS(FIELDS); i++) {
        GVariant *value = pack_field(&FIELDS[i], (const char *)input + FIELDS[i].offset);

        if (value)
            g_variant_builder_add(&packed, "{sv}", FIELDS[i].name, value);
    }
    return g_variant_builder_end(&packed);
}

static void hash_word(GChecksum *sum, const char *name, const char *word)
{
    g_checksum_update(sum, (const guchar *)name, (gssize)strlen(name) + 1);
    g_checksum_update(sum, (const guchar *)word, (gssize)strlen(word) + 1);
}

static void hash_field(GChecksum *sum, const Field *field, const void *member)
{
    const char *const *text = member;
    const char *const *const *words = member;
    const int *number = member;
    g_autofree char *digits = NULL;

    switch (field->kind) {
    case KIND_TEXT:
        if (*text)
            hash_word(sum, field->name, *text);
        break;
    case KIND_WORDS:
        for (gsize i = 0; *words && (*words)[i]; i++)
            hash_word(sum, field->name, (*words)[i]);
        break;
    case KIND_NUMBER:
        digits = g_strdup_printf("%d", *number);
        if (*number)
            hash_word(sum, field->name, digits);
        break;
    }
}

char *pb_pack_hash_input(const PbInput *input)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

    for (gsize i = 0; i < G_N_ELEMENTS(FIELDS); i++)
        hash_field(sum, &FIELDS[i], (const char *)input + FIELDS[i].offset);
    return g_strdup(g_checksum_get_string(sum));
}

static void unpack_field(const Field *field, GVariant *value, void *member)
{
    switch (field->kind) {
    case KIND_TEXT:
        *(char **)member = g_variant_dup_bytestring(value, NULL);
        break;
    case KIND_WORDS:
        *(GStrv *)member = g_variant_dup_bytestring_array(value, NULL);
        break;
    case KIND_NUMBER:
        *(int *)member = g_variant_get_int32(value);
        break;
    }
}

gboolean pb_unpack_input(GVariant *packed, PbInput *input, GError **error)
{
    gsize known = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(FIELDS); i++) {
        g_autoptr(GVariant) value =
            g_variant_lookup_value(packed, FIELDS[i].name, G_VARIANT_TYPE(TYPES[FIELDS[i].kind]));

        if (value) {
            unpack_field(&FIELDS[i], value, (char *)input + FIELDS[i].offset);
            known++;
        }
    }
    return known == g_variant_n_children(packed) ||
           pb_fail(error, PB_ERROR_INVALID_REQUEST,
                   _("planctl on the other host does not know one of the options; upgrade it"));
}
