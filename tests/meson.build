subdir('unit')
subdir('system')
