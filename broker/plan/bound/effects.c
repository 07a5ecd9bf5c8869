#include "plan/bound/effects.h"

static void spot_free(gpointer data)
{
    PbSpot *spot = data;

    g_free(spot->path);
    g_free(spot->inside);
    g_free(spot);
}

static void reversal_free(gpointer data)
{
    PbReversal *reversal = data;

    g_free(reversal->path);
    g_free(reversal->summary);
    g_free(reversal->hunks);
    g_free(reversal);
}

PbEffects *pb_effects_new(void)
{
    const PbEffects effects = {g_ptr_array_new_with_free_func(spot_free), FALSE, pb_diffs_new(),
                               g_ptr_array_new_with_free_func(reversal_free),
                               g_ptr_array_new_with_free_func(g_free)};

    return g_memdup2(&effects, sizeof effects);
}

void pb_effects_free(PbEffects *effects)
{
    g_ptr_array_unref(effects->spots);
    g_ptr_array_unref(effects->diffs);
    g_ptr_array_unref(effects->reversals);
    g_ptr_array_unref(effects->caveats);
    g_free(effects);
}

void pb_effects_add_spot(PbEffects *effects, const char *path, const char *inside,
                         PbImageFlags manner)
{
    const PbSpot spot = {g_strdup(path), g_strdup(inside), manner};

    g_ptr_array_add(effects->spots, g_memdup2(&spot, sizeof spot));
}

PbDiff *pb_diff_new(const char *path, const char *text, gboolean appends)
{
    PbDiff diff = {g_strdup(path), g_strdup(text), appends, g_ptr_array_new()};

    return g_atomic_rc_box_dup(sizeof diff, &diff);
}

PbDiff *pb_diff_ref(PbDiff *diff)
{
    return g_atomic_rc_box_acquire(diff);
}

static void diff_clear(gpointer data)
{
    PbDiff *diff = data;

    g_free(diff->path);
    g_free(diff->text);
    g_ptr_array_unref(diff->sources);
    g_free(diff->base);
    g_free(diff->hunks);
}

void pb_diff_unref(PbDiff *diff)
{
    g_atomic_rc_box_release_full(diff, diff_clear);
}

GPtrArray *pb_diffs_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)pb_diff_unref);
}
