/* Guesses what the values will be at each node, by walking a plan in its order without running it.
 * A name that a table lacks is unknown. Its work is bounded, and it then stops guessing.
 *
 * Nothing relies on a guess being right. It only says what a person is shown ahead of time; a run
 * compares that with the real values. */
#pragma once

#include "plan/language/evaluate.h"
#include "plan/language/node.h"

/* Fills in each node that expected values decide, and marks it so. Fails only for one that holds no
 * value at all, and comes to what a request may not say. */
gboolean pb_forecast_expect(PbNode *root, GError **error);

/* `evaluation` has the guess, and the work that is left. */
typedef void (*PbForecastVisitor)(const PbNode *node, PbEvaluation *evaluation, gpointer data);

/* Visits `start` and the nodes that may follow it, once for each round of a `for` that is known.
 * It changes `values`, which are those of the run at `start`. */
void pb_forecast_look_ahead(const PbNode *start, PbValues *values, PbForecastVisitor visitor,
                            gpointer data);

/* The names under which a run keeps the words of a `for`, and how many of them it has begun. */
char *pb_forecast_name_words(const PbNode *loop);
char *pb_forecast_name_round(const PbNode *loop);
