/* A local server that plays a model's replies to a real agent, in the protocols of Anthropic,
 * OpenAI and Google. It answers each turn of the conversation with the next call, and then with
 * "done". */
#pragma once

#include <glib.h>

typedef struct {
    const char *tool; /* "shell" for the agent's own, or one of planbroker's; NULL ends a script */
    const char *command;
} Call;

typedef struct ScriptedModel ScriptedModel;

ScriptedModel *scripted_model_start(const Call *script);
void scripted_model_free(ScriptedModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScriptedModel, scripted_model_free)

char *scripted_model_get_url(const ScriptedModel *model);

/* The agent's request of that turn, from 0. That of turn N + 1 has the outcome of call N. */
const char *scripted_model_get_request(ScriptedModel *model, guint turn);
