#include "agent-client/shell/compile/spelling.h"

#include "agent-client/shell/syntax/vocabulary.h"
#include "base/lookup.h"
#include "plan/language/tree.h"

#include <glib/gi18n.h>
#include <string.h>

enum {
    MAX_HINT_BYTES = 48,
};

typedef struct {
    const PbScope *scope; /* of the node at hand */
    GHashTable *names;
} Speller;

static const char *name_cell(const Speller *speller, PbCell *cell)
{
    PbArena *arena = speller->scope->compiler->arena;
    const char *hint = g_str_equal(cell->hint, PB_ARGUMENTS)
                           ? "arguments"
                           : cell->hint + strspn(cell->hint, "?*#" G_CSET_DIGITS);
    g_autofree char *base = g_strcanon(g_strndup(*hint ? hint : "value", MAX_HINT_BYTES),
                                       G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');

    for (guint number = 1; !cell->name; number++) {
        char *name = number > 1 ? pb_arena_printf(arena, "%s.%u", base, number)
                                : pb_arena_printf(arena, "%s", base);

        if (pb_compiler_charge(speller->scope, 0, MAX_HINT_BYTES) &&
            g_hash_table_contains(speller->names, name))
            continue;
        g_hash_table_add(speller->names, name);
        cell->name = name;
    }
    return cell->name;
}

static JsonNode *spell_term(const Speller *speller, const PbTerm *term);

static JsonArray *spell_terms(const Speller *speller, const GPtrArray *terms)
{
    JsonArray *array = json_array_new();

    for (guint i = 0; i < terms->len; i++)
        json_array_add_element(array, spell_term(speller, terms->pdata[i]));
    return array;
}

static JsonNode *spell_term(const Speller *speller, const PbTerm *term)
{
    const PbScope *scope = speller->scope;
    const char *text = pb_term_get_text(term);
    g_autoptr(JsonObject) object = json_object_new();

    if (text && !g_utf8_validate(text, -1, NULL))
        pb_compiler_fail(scope, scope->offset, _("this text is not UTF-8: read it from a file"));
    if (!pb_compiler_charge(scope, 0, text ? strlen(text) : sizeof *term) || text)
        return json_node_init_string(json_node_alloc(), scope->compiler->error ? "" : text);
    if (term->store)
        json_object_set_string_member(object, "value", name_cell(speller, term->store->cell));
    else
        json_object_set_array_member(object, term->expression.function->name,
                                     spell_terms(speller, term->expression.arguments));
    return json_node_init_object(json_node_alloc(), object);
}

static void spell_names(const Speller *speller, JsonObject *node, const GPtrArray *cells)
{
    JsonArray *names;

    if (!json_object_has_member(node, "names")) {
        json_object_set_string_member(node,
                                      json_object_has_member(node, "label") ? "label" : "name",
                                      name_cell(speller, cells->pdata[0]));
        return;
    }
    names = json_array_new();
    for (guint i = 0; i < cells->len; i++)
        json_array_add_string_element(names, name_cell(speller, cells->pdata[i]));
    json_object_set_array_member(node, "names", names);
}

static void spell_node(Speller speller, JsonObject *node)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    const PbMark *mark = pb_mark_get(speller.scope->compiler, node);
    JsonObject *target = pb_lookup_object(node, "target");

    speller.scope = mark ? &mark->scope : speller.scope;
    if (mark && mark->cells)
        spell_names(&speller, node, mark->cells);
    if (mark && mark->term && PB_IS_ONE_OF(mark->member, "argv", "words"))
        json_object_set_array_member(
            node, mark->member,
            spell_terms(&speller, pb_term_get_items(speller.scope, mark->term)));
    else if (mark && mark->term)
        json_object_set_member(target ? target : node, mark->member,
                               spell_term(&speller, mark->term));
    for (guint i = 0; i < children->len; i++)
        spell_node(speller, children->pdata[i]);
}

void pb_spell_plan(const PbScope *scope, JsonObject *plan)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    spell_node((Speller){scope, names}, plan);
}
