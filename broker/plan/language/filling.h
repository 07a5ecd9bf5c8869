/* A template as one moment's values fill it in: a copy of a step, file or text beneath copies of
 * the settings around it. Fillings become a request of their own, so each is validated, flagged,
 * shown and authorized like any step. It trusts no value, and borrows the plan's nodes. */
#pragma once

#include "plan/language/evaluate.h"
#include "plan/language/request.h"

typedef struct {
    const PbFlow *flow; /* the template: a step, a redirect or an input */
    PbNode *tree;       /* the outermost copy */
    const PbNode *leaf;
    char *key;   /* equal for two that are filled in alike */
    gsize bytes; /* roughly, what a request takes for it */

    gboolean differs;   /* some part was shown as expected, and is not */
    GPtrArray *renewed; /* for one that is no template: the new diffs that it is asked about for */
} PbFilling;

/* NULL after an error. A filling is shared, and never changes. */
PbFilling *pb_filling_new(const PbCompiled *compiled, const PbFlow *flow, PbEvaluation *evaluation);
PbFilling *pb_filling_ref(PbFilling *filling);
void pb_filling_unref(PbFilling *filling);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbFilling, pb_filling_unref)

/* An empty list that holds a reference to each. */
GPtrArray *pb_fillings_new(void);

/* Whether nobody needs to check it: it is as it was shown, or only text that was not. */
gboolean pb_filling_is_settled(const PbFilling *filling);

/* A guess at those that a run at `start` will come to, within `scope`: each once, none that is
 * settled, and no more than one question takes. */
GPtrArray *pb_fillings_foresee(const PbCompiled *compiled, const PbFlow *start, const PbFlow *scope,
                               const PbValues *values);

/* Those that `flow` starts with, in each stage of a pipe: what a run comes to before any value can
 * change. One that cannot be made is left out. */
GPtrArray *pb_fillings_lead(const PbCompiled *compiled, const PbFlow *flow,
                            PbEvaluation *evaluation);

/* Its steps, and its files, are in the order of `fillings`. An input's text becomes a step that
 * prints it. */
PbRequest *pb_fillings_to_request(const GPtrArray *fillings, const PbRequest *whole,
                                  GError **error);
