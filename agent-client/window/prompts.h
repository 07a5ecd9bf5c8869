/* The dialogs that come before a deed. None of them approves on Enter, and none reads markup. */
#pragma once

#include "agent-client/window/answers.h"

#include <adwaita.h>

/* Gets the kind, the seconds and the sentence, if the person goes on. */
typedef void (*PbPromptFunc)(GtkWidget *parent, PbDeed deed);

/* Each presents its dialog, and returns it. */
AdwDialog *pb_prompts_deny(GtkWidget *parent, const PbSnapshot *job, PbPromptFunc chosen);
AdwDialog *pb_prompts_grant(GtkWidget *parent, const PbPreview *preview, PbPromptFunc chosen);
AdwDialog *pb_prompts_cancel(GtkWidget *parent, const PbSnapshot *job, PbPromptFunc chosen);
AdwDialog *pb_prompts_undo(GtkWidget *parent, const PbPreview *undo, PbPromptFunc chosen);
