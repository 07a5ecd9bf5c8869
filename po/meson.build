# "ninja planbroker-pot" writes the template. A translation is LANGUAGE.po and a line in LINGUAS.
import('i18n').gettext(
  'planbroker', preset: 'glib', data_dirs: '.',
  # The marks of broker/base/words.h.
  args: ['--keyword=W_', '--keyword=WN_', '--keyword=WP_:1,2', '--flag=W_:1:pass-c-format',
         '--flag=WP_:1:pass-c-format', '--flag=WP_:2:pass-c-format'],
)
