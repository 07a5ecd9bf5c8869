# "ninja planbroker-pot" writes the template. A translation is LANGUAGE.po and a line in LINGUAS.
import('i18n').gettext('planbroker', preset: 'glib')
